/* SPDX-License-Identifier: MIT */
/* The benchmark's OpenCL program. It uses the standard API alone, so any platform can run it. */
#ifndef SNUCL_TESTS_BENCH_OPENCL_H
#define SNUCL_TESTS_BENCH_OPENCL_H

#include <CL/cl.h>

#include "subject.h"

#define MAX_DEVICES 256
#define CHECK(call) check_status(call, #call)

struct device {
	cl_command_queue queue;
	/* Adds 1 to the word in @counter, which is then @count. */
	cl_kernel step;
	cl_mem counter;
	cl_uint count;
};

extern struct bench {
	/* The platform's place in the loader's list. */
	cl_uint platform;
	cl_context context;
	cl_program program;
	cl_uint device_count;
	cl_device_id ids[MAX_DEVICES];
	struct device devices[MAX_DEVICES];
} bench;

/*
 * For the arguments "cpu|gpu one|all ROW=AMOUNT...". Rows run on the first
 * device of that type; with "all", the context has its platform's others too.
 */
int serve_opencl_rows(const struct row *rows, int argc, char **argv);
/* The same with the kernels of @text. Nothing is enqueued before the first row. */
int serve_rows_of_source(const char *text, const struct row *rows, int argc, char **argv);

void check_status(cl_int status, const char *what);
cl_command_queue create_queue(cl_uint device);
cl_kernel create_kernel(const char *name);
/* With @contents, it starts as a copy of them. */
cl_mem create_buffer(size_t size, void *contents);
void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void launch(cl_command_queue queue, cl_kernel kernel, size_t items);
void step(struct device *device);
void check_count(struct device *device);

/* opencl_commands.c: the amount is a number of operations. */
double launch_and_finish(size_t count);
double write_launch_read(size_t count);
double queued_launches(size_t count);
double short_lived_buffers(size_t count);
double launches_in_turn(size_t count);
double launches_among_buffers(size_t buffers);

/* opencl_bulk.c: the amount is in MiB. */
double write_bulk(size_t amount);
double read_bulk(size_t amount);
double move_bulk(size_t amount);
double launch_beside_bulk(size_t amount);

/* opencl_backlog.c: the amount is a number of commands. */
double reads_behind_kernel(size_t count);
double reads_behind_event(size_t count);
double barriers_behind_event(size_t count);
double descending_writes(size_t count);
double shuffled_writes(size_t count);

/*
 * opencl_together.c: the amount is in MiB for each device. A transfer goes the way last prepared.
 * Preparing and checking return the number of devices.
 */
double prepare_all_writes(size_t amount);
double prepare_all_reads(size_t amount);
double transfer_from_one_thread(size_t amount);
double transfer_from_threads(size_t amount);
double check_all_transfers(size_t amount);

#endif
