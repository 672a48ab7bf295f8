/* SPDX-License-Identifier: MIT */
/* What the API tests share: a context of all devices, a queue for each, and some kernels. */
#ifndef SNUCL_TESTS_API_RIG_H
#define SNUCL_TESTS_API_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <CL/cl_ext_snucl.h>
#include <cmocka.h>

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
void rig_open_devices(void);
int rig_close(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_open, rig_close)

cl_program build(const char *source, const char *options);
cl_mem buffer_of(size_t size);
/* Word i is @first + i. */
cl_mem counting_buffer(size_t words, cl_uint first);
cl_uint word_at(cl_command_queue queue, cl_mem buffer, size_t index);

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

void finish_all(void);
/* Payload so far, once all queues are finished: of one device, and summed over all. */
cl_ulong bytes_sent(cl_uint device);
cl_ulong bytes_received(cl_uint device);
cl_ulong all_bytes_received(void);

uint64_t next_random(uint64_t *state);

#endif
