/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_WORKER_PROGRAM_H
#define SNUCL_WORKER_PROGRAM_H

#include "worker/worker.h"

/* Written by its build's thread, and unchanged once the reply has left. */
struct program {
	struct object object;
	cl_program handle;
	cl_kernel *kernels;
	cl_uint kernel_count;
	/* Its kernels may call printf. */
	bool prints;
	/* Until then it is not found. */
	bool built;
};

struct program *program_find(uint64_t id);
bool on_build(struct link *link, struct reader *body);
bool on_get_binary(struct link *link, struct reader *body);
bool on_sub_group_info(struct link *link, struct reader *body);

/* request.c */

/* A request that may take long, answered by a thread of its own. */
struct request {
	/* Puts the reply's fields into @reply, and returns its status. */
	cl_int (*answer)(struct request *request);
	struct reader body;
	struct bytes reply;
	struct program *program;
	/* cl_program to link. */
	struct bytes inputs;
	struct bytes held;

	uint64_t id;
	cl_int status;
	struct list node;
};

/* Takes the request's id from @body, and keeps a copy of the rest. */
struct request *request_create(struct reader *body, cl_int (*answer)(struct request *request));
void request_start(struct request *request);
void request_free(struct request *request);
/* Sends the replies that are ready. */
void requests_collect(void);

/* headers.c: writes @count headers from @body into a folder, and adds its -I to @options. */
cl_int headers_unpack(struct reader *body, uint32_t count, struct bytes *options);

/* describe.c: adds the kernel to a list of program/kernels.h. */
void describe_kernel(struct bytes *list, cl_kernel kernel);

#endif
