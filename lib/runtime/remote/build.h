/* SPDX-License-Identifier: MIT */
/* One run of a device's compiler or linker, on each member, and its result, which never changes. */
#ifndef SNUCL_RUNTIME_REMOTE_BUILD_H
#define SNUCL_RUNTIME_REMOTE_BUILD_H

#include "protocol/build_step.h"
#include "runtime/graph/operation.h"
#include "runtime/plan/device.h"

/* What the driver has said of launches of one kernel with one local size. */
struct verdict {
	const struct kernel_info *kernel;
	uint64_t local[3];
	bool uneven;
	cl_int error;
};

struct build {
	struct object object;
	/* Held; NULL if no worker took part. */
	struct device *device;
	/* One for each member, until it is waited for. */
	struct question *questions;
	cl_int status;

	cl_program_binary_type type;
	size_t globals_size;
	char *log;
	struct kernel_list kernels;
	struct analysis *analysis;
	/* Of a compiled object or a library: what its analysis needs once it is linked, by kind. */
	vector(struct analysis_input) inputs;
	/* Blobs of SPIR-V, which snuclc translates once they are linked. */
	struct bytes modules;
	vector(struct verdict) verdicts;
	/* Held: the same executable, built for parts (program/part.h). Else why there is none. */
	struct build *for_parts;
	const char *why_no_parts;
	/* On a joined device, from the first launch. */
	struct program_history *history;
};

struct build_input {
	enum build_step step;
	const char *options;
	/* Source with its headers, a driver's binary or SPIR-V, or builds to link. */
	const struct bundle *bundle;
	const struct bytes *binary;
	/* @binary is an array, by the kinds of the members (struct hardware). */
	bool binary_for_each_kind;
	struct build *const *inputs;
	size_t input_count;
	/* The binary is known not to call printf, which makes its launches cheaper. */
	bool silent;
};

/*
 * Builds run side by side until each is waited for, which it must be. The result has
 * the kernels that all members have, with the tightest limits. Lost members do not count.
 */
struct build *build_start(struct device *device, const struct build_input *input);
cl_int build_wait(struct build *build);
/* Before its first use: puts the kernels in the order of @order, which has the same ones. */
void build_order_kernels(struct build *build, const struct kernel_list *order);
/* These two are finished at once. The second takes over @modules. */
struct build *build_refused(cl_int status, const char *log);
struct build *build_of_modules(cl_program_binary_type type, struct bytes *modules);

/*
 * Surveys run side by side too, each on one member of that kind. The second frees
 * the run, and appends to @report. @survey must last until then.
 */
struct survey_run *survey_start(struct device *device, unsigned int kind,
				const struct bundle *survey);
cl_int survey_wait(struct survey_run *run, struct bytes *report);

/* Each is a round trip for each kind of member that it asks. */
cl_int build_get_binary(struct build *build, unsigned int kind, struct bytes *binary);
cl_int build_get_sub_group_info(const struct kernel *kernel, cl_kernel_sub_group_info name,
				const void *input, size_t input_size, size_t room,
				struct bytes *value);
/*
 * The error with which some member's driver would refuse the launch's groups. A round trip
 * the first time for a kernel and a local size; it runs nothing and waits for no command.
 */
cl_int build_try_launch(const struct launch *launch);

#endif
