/* SPDX-License-Identifier: MIT */
/* One run of a worker's compiler or linker, and its result, which never changes. */
#ifndef SNUCL_RUNTIME_BUILD_H
#define SNUCL_RUNTIME_BUILD_H

#include "protocol/kernels.h"
#include "runtime/analysis.h"
#include "runtime/object.h"

struct build {
	struct object object;
	struct remote *remote;
	struct request request;

	cl_program_binary_type type;
	size_t globals_size;
	char *log;
	struct kernel_list kernels;
	struct analysis *analysis;
};

struct build_input {
	enum build_step step;
	const char *options;
	/* Source with its headers, a driver's binary, or builds to link. */
	const struct bundle *bundle;
	const struct bytes *binary;
	struct build *const *inputs;
	size_t input_count;
};

/* Builds on several workers run side by side until each is waited for, which it must be. */
struct build *build_start(struct remote *remote, const struct build_input *input);
cl_int build_wait(struct build *build);

/* Each is a round trip. */
cl_int build_get_binary(struct build *build, struct bytes *binary);
cl_int build_get_sub_group_info(struct build *build, struct msg_sub_group_info *query,
				const void *input, size_t input_size, struct bytes *value);

#endif
