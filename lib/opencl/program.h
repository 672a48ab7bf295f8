/* SPDX-License-Identifier: MIT */
/* Programs and kernels. */
#ifndef SNUCL_OPENCL_PROGRAM_H
#define SNUCL_OPENCL_PROGRAM_H

#include "base/sha256.h"
#include "program/binary.h"
#include "opencl/context.h"
#include "runtime/remote/build.h"

/* With its headers, a program must fit into one message. */
#define MAX_PROGRAM_SIZE (512 * MiB)

DEFINE_VECTOR(build_list, struct build *);

struct program_device {
	/* Held. */
	cl_device_id device;
	struct device *running;
	/* What clCreateProgramWithBinary() was given, or what snuclc made. */
	struct binary given;
	/* The same for a joined device's further kinds of member; if empty, they all get the first. */
	vector(struct binary) given_to_others;
	/* During a step: its build, or blobs of the SPIR-V that it has yet to translate. */
	struct build *pending;
	struct bytes modules;
	/* And its build for parts. If that is missing or fails, this static text, if set, says why. */
	struct build *pending_for_parts;
	const char *why_no_parts;

	/* A call is at work on it, and may drop the lock. */
	bool building;
	cl_build_status status;
	char *options, *log;
	/* We asked for argument information where the driver would have kept none. */
	bool hides_arguments;
	/* The last step that succeeded, and its binary once that is asked for. */
	struct build *build;
	struct bytes saved;
	/* The same executable, as the workers of sub-devices have loaded it. */
	struct build_list inherited;
};

struct _cl_program {
	struct handle handle;
	cl_context context;
	/* NULL unless it was made from source. */
	char *source;
	size_t source_size;
	/* Empty unless it was made from SPIR-V. The second has the constants that were set. */
	struct bytes il, specialized;
	bool linked;
	unsigned int kernel_count;
	cl_uint device_count;
	struct program_device devices[];
};

cl_program program_create(cl_context context, cl_uint device_count, const cl_device_id *devices);
/* The entry of the device, or else of its nearest ancestor, or NULL. */
struct program_device *program_device(cl_program program, cl_device_id device);
/* NULL unless it is built for that device. */
struct build *program_executable(const struct program_device *entry);
/* NULL unless it is built for some device. */
const struct kernel_list *program_kernels(cl_program program);
/* Takes over the build, which may be NULL. */
void program_set_build(struct program_device *entry, struct build *build);

/* program_binary.c: unpacks what the application gave. */
cl_int entry_take_binary(struct program_device *entry, const void *bytes, size_t size);
/* Takes over @binary, for each kind of member in turn. */
void entry_add_binary(struct program_device *entry, size_t kind, const struct binary *binary);
void entry_forget_binary(struct program_device *entry);
/* Starts a build of the given code. */
struct build *entry_start_binary(struct program_device *entry, enum build_step step,
				 const char *options, bool for_parts);
/* Fills @saved. Drops the lock the first time, unless the application gave the binary. */
cl_int entry_save_binary(struct program_device *entry);

/* program_subdevices.c: as program_device(), among the entries that are built. */
struct program_device *program_serving(cl_program program, cl_device_id device);
/*
 * The entry's executable on @running, which is its device or a sub-device. The first
 * use of one drops the lock, so the program must have a kernel, which forbids builds.
 */
cl_int program_build_on(cl_program program, struct program_device *entry, struct device *running,
			struct build **build);

DEFINE_VECTOR(entry_list, struct program_device *);

/* program_analysis.c: snuclc's runs for a call, one for each way in which its devices read it. */

/* An entry's members of one kind. */
struct reader_id {
	const struct program_device *entry;
	unsigned int kind;
};

struct analysis_run {
	vector(struct reader_id) readers;
	struct analysis_input input;
	struct compiler_run *running;
	struct analysis *result;
};

struct analyses {
	vector(struct analysis_run) runs;
};

struct build_call;

void analyses_add_link(struct build_call *call, const struct program_device *entry,
		       struct build *const *inputs, size_t count);
/* These three drop the lock. */
void analyses_add_source(struct build_call *call, const struct bundle *bundle);
void analyses_start(struct build_call *call);
void analyses_wait(struct build_call *call);
/* Gives a build that has succeeded its analysis, or what a later link needs for one. */
void analyses_deliver(const struct build_call *call, const struct program_device *entry,
		      struct build *build);
void analyses_free(struct analyses *analyses);

/* program_build.c: one call that builds, compiles or links. */

struct build_call {
	cl_program program;
	enum build_step step;
	const char *options;
	/* Those to build for. */
	struct entry_list entries;
	bool started;
	struct analyses analyses;
};

/* Each entry is begun by one of these three. The last takes over the build. */
void call_start_given(struct build_call *call, struct program_device *entry, enum build_step step);
void call_start_entry(struct build_call *call, struct program_device *entry,
		      const struct build_input *input);
void call_begin_entry(struct build_call *call, struct program_device *entry, struct build *build);
cl_int call_failure(const struct build_call *call);
/* Some drivers' binaries forget their arguments. @encoded is the kernels as they were first built. */
void recall_arguments(struct kernel_list *list, const void *encoded, size_t size);

/* program_parts.c: a second build of the entry, for parts (program/part.h). */

bool call_wants_parts(const struct program_device *entry);
/* Takes over the build, in place of any earlier one. */
void call_begin_parts(struct program_device *entry, struct build *build);
/* False if there is to be none. Drops the lock. Either way, destroy @for_parts, which starts zeroed. */
bool call_bundle_for_parts(struct build_call *call, const struct bundle *plain,
			   struct bundle *for_parts);
void call_link_parts(struct build_call *call, struct program_device *entry,
		     struct build *const *inputs, size_t count);
/* Waits, and gives it to @plain, which is NULL if that has failed. */
void call_finish_parts(struct build_call *call, struct program_device *entry, struct build *plain);

/* program_reuse.c and program_il.c: these begin every entry, and drop the lock. */
void call_start_bundle(struct build_call *call, const struct bundle *plain,
		       const struct bundle *for_parts);
void call_start_il(struct build_call *call);
/* False if the inputs are the driver's to link. Otherwise call_start_modules() must follow. */
bool call_link_modules(struct build_call *call, struct program_device *entry,
		       struct build *const *inputs, size_t count);
void call_start_modules(struct build_call *call);

struct kernel_argument {
	bool set;
	/* A value's bytes; else the id of an object, or the size of local memory. */
	struct bytes value;
	uint64_t number;
	/* In place of a buffer. It is looked up only at the launch. */
	const void *pointer;
};

/* What the program has said that a kernel reaches through pointers that are not its arguments. */
struct indirect_access {
	/* Each holds pointers. */
	struct bytes svm, usm;
	bool host, device, shared;
};

struct _cl_kernel {
	struct handle handle;
	cl_program program;
	/* As the first device has it. The kinds of arguments are the same on all. */
	const struct kernel_info *info;
	struct kernel_argument *arguments;
	struct indirect_access indirect;
	/* One for each build that it has been launched from. */
	vector(struct kernel) launched;
};

/* The kernel as the queue's device has it. May drop the lock; the result holds until that is next done. */
cl_int kernel_for_queue(cl_kernel kernel, cl_command_queue queue, struct kernel **built);
/* NULL if the build lacks the kernel, or has it with other arguments. */
const struct kernel_info *kernel_in_build(cl_kernel kernel, const struct build *build);
/* With the arguments as they are set now. */
cl_ulong kernel_local_memory(cl_kernel kernel, const struct kernel_info *info);

/*
 * kernel_pointers.c: turns those of @arguments that lie in allocations into addresses, and
 * fills in the blank ones that follow for the inner pointers. It lists what else the launch may
 * reach, and the list holds until the lock is next dropped.
 */
cl_int kernel_resolve_pointers(cl_kernel kernel, const struct kernel *built, cl_device_id device,
			       struct argument *arguments, struct reach_list *reached);

#endif
