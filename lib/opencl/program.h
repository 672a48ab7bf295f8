/* SPDX-License-Identifier: MIT */
/* Programs and kernels. */
#ifndef SNUCL_OPENCL_PROGRAM_H
#define SNUCL_OPENCL_PROGRAM_H

#include "program/binary.h"
#include "opencl/context.h"
#include "runtime/remote/build.h"

/* With its headers, a program must fit into one message. */
#define MAX_PROGRAM_SIZE (512 * MiB)

struct program_device {
	cl_device_id device;
	struct device *running;
	/* What clCreateProgramWithBinary() was given, or what snuclc or a like device made. */
	struct binary given;
	/* During a step: its build, or blobs of the SPIR-V that it has yet to translate. */
	struct build *pending;
	struct bytes modules;

	cl_build_status status;
	char *options, *log;
	/* We asked for argument information where the driver would have kept none. */
	bool hides_arguments;
	/* The last step that succeeded, and its binary once that is asked for. */
	struct build *build;
	struct bytes saved;
};

struct _cl_program {
	struct handle handle;
	cl_context context;
	/* NULL unless it was made from source. */
	char *source;
	size_t source_size;
	/* Empty unless it was made from SPIR-V. The second has the constants that were set. */
	struct bytes il, specialized;
	bool linked, building;
	unsigned int kernel_count;
	cl_uint device_count;
	struct program_device devices[];
};

cl_program program_create(cl_context context, cl_uint device_count, const cl_device_id *devices);
struct program_device *program_device(cl_program program, cl_device_id device);
/* NULL unless it is built for that device. */
struct build *program_executable(const struct program_device *entry);
/* NULL unless it is built for some device. */
const struct kernel_list *program_kernels(cl_program program);
/* Takes over the build, which may be NULL. */
void program_set_build(struct program_device *entry, struct build *build);

DEFINE_VECTOR(entry_list, struct program_device *);

/* program_analysis.c: snuclc's runs for a build, one for each kind of device. */

struct analysis_run {
	cl_device_id device;
	struct compiler_run *running;
	struct analysis *result;
};

struct analyses {
	vector(struct analysis_run) runs;
};

/* Both are called without the lock. */
void analyses_start(struct analyses *analyses, const struct bundle *bundle,
		    const struct entry_list *entries);
void analyses_wait(struct analyses *analyses);
/* A copy for the caller, or NULL. */
struct analysis *analyses_result(const struct analyses *analyses, cl_device_id device);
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

/* Each entry is begun by one of these two. The second takes over the build. */
void call_start_entry(struct build_call *call, struct program_device *entry,
		      const struct build_input *input);
void call_begin_entry(struct build_call *call, struct program_device *entry, struct build *build);
cl_int call_failure(const struct build_call *call);

/* program_reuse.c and program_il.c: these begin every entry, and drop the lock. */
void call_start_bundle(struct build_call *call, const struct bundle *bundle);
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
};

struct _cl_kernel {
	struct handle handle;
	cl_program program;
	/* As the first device has it. The kinds of arguments are the same on all. */
	const struct kernel_info *info;
	struct kernel_argument *arguments;
	/* As built for each of its program's devices; all NULL where it was not. */
	struct kernel devices[];
};

/* NULL if the kernel was not built for the device. */
struct kernel *kernel_device(cl_kernel kernel, cl_device_id device);
/* With the arguments as they are set now. */
cl_ulong kernel_local_memory(cl_kernel kernel, const struct kernel_info *info);

#endif
