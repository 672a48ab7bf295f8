/* SPDX-License-Identifier: MIT */
/* One run of a worker's compiler or linker, and its result, which never changes. */
#ifndef SNUCL_RUNTIME_BUILD_H
#define SNUCL_RUNTIME_BUILD_H

#include "program/kernels.h"
#include "program/analysis/analysis.h"
#include "runtime/object.h"

struct build {
	struct object object;
	/* NULL if no worker took part. */
	struct remote *remote;
	struct request request;
	bool finished;
	cl_int status;

	cl_program_binary_type type;
	size_t globals_size;
	char *log;
	struct kernel_list kernels;
	struct analysis *analysis;
	/* Blobs of SPIR-V, which snuclc translates once they are linked. */
	struct bytes modules;
};

struct build_input {
	enum build_step step;
	const char *options;
	/* Source with its headers, a driver's binary or SPIR-V, or builds to link. */
	const struct bundle *bundle;
	const struct bytes *binary;
	struct build *const *inputs;
	size_t input_count;
	/* The binary is known not to call printf, which makes its launches cheaper. */
	bool silent;
};

/* Builds on several workers run side by side until each is waited for, which it must be. */
struct build *build_start(struct remote *remote, const struct build_input *input);
cl_int build_wait(struct build *build);
/* These two are finished at once. The second takes over @modules. */
struct build *build_refused(cl_int status, const char *log);
struct build *build_of_modules(cl_program_binary_type type, struct bytes *modules);

/* Each is a round trip. */
cl_int build_get_binary(struct build *build, struct bytes *binary);
cl_int build_get_sub_group_info(struct build *build, struct msg_sub_group_info *query,
				const void *input, size_t input_size, struct bytes *value);

#endif
