/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_WORKER_PROGRAM_H
#define SNUCL_WORKER_PROGRAM_H

#include "worker/worker.h"

/* An argument as a message gave it, and what else it takes to tell it from another. */
struct setting {
	uint64_t kind, number, detail;
};

struct kernel {
	cl_kernel handle;
	/* What the driver has for its first arguments, which need not be set again. */
	vector(struct setting) settings;
};

/* Written by its build's thread. From its first use on, only its kernels' settings change. */
struct program {
	struct object object;
	cl_program handle;
	struct kernel *kernels;
	cl_uint kernel_count;
	/* Its kernels may call printf. */
	bool prints;
	/* Until then it is not found. */
	bool built;
};

struct program *program_find(uint64_t id);
bool on_build(struct link *link, struct reader *body);
bool on_order_kernels(struct link *link, struct reader *body);
bool on_get_binary(struct link *link, struct reader *body);
bool on_sub_group_info(struct link *link, struct reader *body);

struct launch {
	cl_kernel kernel;
	cl_uint dimensions;
	size_t offset[3], global[3], local[3];
};

/* execute.c: takes the axes that follow @header. False if it makes no sense. */
bool launch_take(struct reader *body, const struct task_launch *header,
		 const struct program *program, struct launch *launch);
/* @gate, if any, is its wait list. */
cl_int launch_enqueue(const struct launch *launch, cl_command_queue queue, cl_event gate,
		      cl_event *event);

/* trial.c */
bool on_try_launch(struct link *link, struct reader *body);

/* survey.c */
bool on_survey(struct link *link, struct reader *body);
/* Whether the job has commands in the driver. */
void surveys_note_load(bool is_busy);

/* question.c */

/* A question that may take long, answered by a thread of its own. */
struct question {
	/* Puts the reply's fields into @reply, and returns its status. */
	cl_int (*answer)(struct question *question);
	struct reader body;
	struct bytes reply;
	/* NULL for a survey. */
	struct program *program;
	vector(cl_program) inputs;
	struct object_list held;

	uint64_t id;
	cl_int status;
	struct list node;
};

/* Takes the question's id from @body, and keeps a copy of the rest. */
struct question *question_create(struct reader *body, cl_int (*answer)(struct question *question));
void question_start(struct question *question);
void question_free(struct question *question);
/* program.c: starts a question that begins with the id of a built program. */
bool ask_program(struct reader *body, cl_int (*answer)(struct question *question));
/* Sends the replies that are ready. */
void questions_collect(void);

/* headers.c: writes @count headers from @body into a folder, and adds its -I to @options. */
cl_int headers_unpack(struct reader *body, uint32_t count, struct bytes *options);

/* describe.c: the caller frees it. */
char *kernel_name(cl_kernel kernel);
/* Adds the kernel to a list of program/kernels.h. */
void describe_kernel(struct bytes *list, cl_kernel kernel);
/* What that leaves out: any query about sub-groups, and CL_KERNEL_SPILL_MEM_SIZE_INTEL. */
cl_int query_kernel(cl_kernel kernel, cl_uint name, size_t input_size, const void *input,
		    size_t size, void *value, size_t *size_ret);

#endif
