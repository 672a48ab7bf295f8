/* SPDX-License-Identifier: MIT */
/* What the API tests share: a context of all devices, a queue for each, and some kernels. */
#ifndef SNUCL_TESTS_API_RIG_H
#define SNUCL_TESTS_API_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <CL/cl_ext_snucl.h>
#include <cmocka.h>

#include "../../support/random.h"
#include "base/base.h"

#define MAX_DEVICES 32
/* PoCL compiles again for each size of work-group. */
#define GROUP_SIZE 8

#define ok(call) assert_int_equal((cl_int)(call), CL_SUCCESS)
#define refused(error, call) assert_int_equal((cl_int)(call), error)

/* For calls whose last argument takes the error. */
#define made(function, ...)                                               \
	({                                                                \
		cl_int made_error;                                        \
		__auto_type made_it = function(__VA_ARGS__, &made_error); \
		ok(made_error);                                           \
		made_it;                                                  \
	})
#define not_made(error, function, ...)                           \
	do {                                                     \
		cl_int made_error;                               \
		assert_null(function(__VA_ARGS__, &made_error)); \
		refused(error, made_error);                      \
	} while (0)

#define info(type, function, ...)                                           \
	({                                                                  \
		type info_value;                                            \
		ok(function(__VA_ARGS__, sizeof(type), &info_value, NULL)); \
		info_value;                                                 \
	})
#define status_of(event) info(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)

#define release_each(type, function, ...)                               \
	do {                                                            \
		type released[] = { __VA_ARGS__ };                      \
		for (size_t at_ = 0; at_ < ARRAY_SIZE(released); at_++) \
			ok(function(released[at_]));                    \
	} while (0)
#define release_memory(...) release_each(cl_mem, clReleaseMemObject, __VA_ARGS__)
#define release_events(...) release_each(cl_event, clReleaseEvent, __VA_ARGS__)

/* Only turns a hang into a failure. */
#define PATIENCE_SECONDS 120

/* Whether a state that must come did. */
#define eventually(condition)                                                          \
	({                                                                             \
		uint64_t deadline = monotonic_ns() + PATIENCE_SECONDS * 1000000000ULL; \
		bool came;                                                             \
		while (!(came = (condition)) && monotonic_ns() < deadline)             \
			usleep(1000);                                                  \
		came;                                                                  \
	})

extern struct rig {
	cl_platform_id platform;
	cl_uint count;
	cl_device_id devices[MAX_DEVICES];
	cl_command_queue queues[MAX_DEVICES];
	cl_context context;
	cl_program program;
} rig;

/* A cmocka fixture. The tests need three devices. */
int rig_open(void **state);
/* The same, with the first device alone. */
int rig_open_first(void **state);
void rig_open_devices(void);
/* And the program, in a context that is there. */
void rig_open_queues(void);
int rig_close(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_open, rig_close)

/* Runs only the tests that match @pattern, unless it is NULL. */
#define run_matching(pattern, tests, setup, teardown) \
	(cmocka_set_test_filter(pattern), cmocka_run_group_tests(tests, setup, teardown))

cl_program build(const char *source, const char *options);
cl_mem buffer_of(size_t size);
/* Word i is @first + i. */
cl_mem counting_buffer(size_t words, cl_uint first);
cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size);
/* A pixel is a word. */
cl_mem image_of(size_t width, size_t height, cl_mem_flags flags, size_t row_pitch, void *host);
cl_uint word_at(cl_command_queue queue, cl_mem buffer, size_t index);
/* Runs the program's kernel "answer", and returns the word that it writes. */
cl_uint answer_on(cl_program program, cl_command_queue queue);
cl_int try_read(cl_command_queue queue, cl_mem buffer, size_t index);
cl_uint *map_words(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t at,
		   size_t count);
/* These two also wait. */
void unmap(cl_command_queue queue, cl_mem memory, void *pointer);
void migrate(cl_command_queue queue, cl_mem memory);

void count_from(cl_uint first, cl_uint *words, size_t count);
void assert_counts_from(cl_uint first, const cl_uint *words, size_t count);
/* Words @at and on count from @first, for a read, for a kernel and for a map. */
void assert_holds(cl_command_queue queue, cl_mem buffer, size_t at, size_t count, cl_uint first);

/* Who has the bytes of a buffer. */
enum holder {
	THE_HOST,
	FIRST_DEVICE,
	SECOND_DEVICE,
	HOST_AND_SECOND_DEVICE,
	A_QUARTER_EACH,
	HOLDERS
};

/* Word i is i. */
cl_mem buffer_held_by(enum holder holder, size_t words);

/* One launch of a kernel of rig.c, each of which takes (to, from, to_at, from_at, count, value). */
struct work {
	const char *kernel;
	cl_mem to, from;
	cl_uint to_at, from_at, count, value;
	cl_uint wait_count;
	const cl_event *wait_list;
	cl_event *event;
};

cl_kernel kernel_for(const struct work *work);
cl_int try_launch(cl_command_queue queue, const struct work *work);
#define launch(queue, ...) ok(try_launch(queue, &(struct work){ .kernel = __VA_ARGS__ }))

/* Enqueues a kernel that takes the device's worker down. */
void crash(cl_uint device, cl_event *event);
void lose_worker(cl_uint device);

cl_ulong network_waits(void);
void finish_all(void);
/* Payload so far, once all queues are finished: of one device, and summed over all. */
cl_ulong bytes_sent(cl_uint device);
cl_ulong bytes_received(cl_uint device);
cl_ulong all_bytes_sent(void);
cl_ulong all_bytes_received(void);

#endif
