/* SPDX-License-Identifier: MIT */
/* The OpenCL set-up that mover and victim share. Any error ends the program. */
#ifndef SNUCL_TESTS_LAB_JOB_H
#define SNUCL_TESTS_LAB_JOB_H

#include <CL/cl.h>

#define JOB_MAX_DEVICES 8
#define CHECK(call) job_check(call, #call)

struct job {
	cl_uint count;
	cl_device_id devices[JOB_MAX_DEVICES];
	cl_command_queue queues[JOB_MAX_DEVICES];
	cl_context context;
	cl_program program;
};

void job_check(cl_int status, const char *what);

/* Makes a context of all visible devices, and a queue for each. */
void job_open(struct job *job);
void job_close(struct job *job);
void job_build(struct job *job);
cl_mem job_buffer(struct job *job, size_t size);

/* Enqueues the inversion of every bit of @buffer, whose size is a multiple of 64 KiB. */
void job_invert(struct job *job, cl_uint device, cl_mem buffer, size_t size);

/* Enqueues a kernel that never ends. */
void job_spin(struct job *job, cl_uint device);

#endif
