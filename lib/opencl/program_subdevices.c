// SPDX-License-Identifier: MIT
/*
 * A parent's build serves its sub-devices. Each of those has a worker of its
 * own, which loads the parent's binary when it first needs it.
 */
#include "opencl/program.h"

static struct build *find_loaded(const struct program_device *entry, const struct device *running)
{
	struct build **build;

	vector_for_each(build, &entry->inherited)
		if ((*build)->device == running)
			return *build;
	return NULL;
}

static void inherit(struct build *loaded, const struct build *whole)
{
	const void *analysis;
	size_t size;

	recall_arguments(&loaded->kernels, whole->kernels.encoded, whole->kernels.encoded_size);
	if (whole->analysis) {
		analysis = analysis_bytes(whole->analysis, &size);
		loaded->analysis = analysis_load(analysis, size);
	}
}

static cl_int load(struct program_device *entry, struct device *running, const char *options)
{
	struct bytes binary = {};
	struct build *loaded;
	cl_int error = build_get_binary(entry->build, 0, &binary);

	if (error) {
		bytes_free(&binary);
		return refuse(error, "%s gave no binary for its sub-device",
			      device_name(entry->running));
	}
	loaded = build_start(running,
			     &(struct build_input){ BUILD_EXECUTABLE, options, .binary = &binary,
						    .silent = entry->given.silent });
	bytes_free(&binary);
	error = build_wait(loaded);
	if (error)
		error = refuse(error == STATUS_LOST ? error : CL_INVALID_PROGRAM_EXECUTABLE,
			       "the sub-device refused its parent's binary: %s", loaded->log);
	/* Another thread may have been faster. */
	if (error || find_loaded(entry, running)) {
		object_put(&loaded->object);
		return error;
	}
	inherit(loaded, entry->build);
	vector_push(&entry->inherited, loaded);
	return CL_SUCCESS;
}

struct program_device *program_serving(cl_program program, cl_device_id device)
{
	for (; handle_is(device, DEVICE); device = device->parent) {
		struct program_device *entry = program_device(program, device);

		if (entry && program_executable(entry))
			return entry;
	}
	return NULL;
}

cl_int program_build_on(cl_program program, struct program_device *entry, struct device *running,
			struct build **build)
{
	cl_int error = CL_SUCCESS;

	if (entry->running == running) {
		*build = entry->build;
		return CL_SUCCESS;
	}
	/* A linker's options are not a build's. */
	if (!find_loaded(entry, running))
		error = load(entry, running, program->linked ? NULL : entry->options);
	*build = find_loaded(entry, running);
	return error;
}
