// SPDX-License-Identifier: MIT
/* A program as a person gives it: a file, and no device. */
#include "program.h"

#include <errno.h>

#include "module.h"
#include "predefined.h"

static const struct analysis_target typical_target = {
	.version = "OpenCL 3.0",
	.c_version = "OpenCL C 1.2",
	.extensions = "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
		      "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
		      "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
		      "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
	.features = "__opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes",
	.address_bits = 64,
	.little_endian = true,
	.images = true,
};

static const char *join_options(const char *const *words)
{
	struct scratch_text options = { 0 };

	for (; *words; words++) {
		for (const char *c = *words; *c; c++) {
			scratch_puts(&heap, &options, strchr("\"' ", *c) ? "\\" : "");
			scratch_append(&heap, &options, (struct slice){ c, 1 });
		}
		scratch_puts(&heap, &options, " ");
	}
	return options.bytes ?: "";
}

struct program program_from_file(const char *path, const char *const *options)
{
	struct program program = { .target = typical_target, .report = "", .path = path };
	struct slice source = read_file(path, BUNDLE_MAX_BYTES);
	const char *slash = strrchr(path, '/');
	const char *own_folder[] = {
		"-I", slash ? scratch_string(&heap, slice_between(path, slash + 1)) : ".", NULL
	};
	int error = bundle_create(
		&program.bundle, source.bytes, source.size,
		scratch_format(&heap, "%s%s", join_options(own_folder), join_options(options)),
		NULL, 0);

	if (error)
		fatal("%s: %s", path,
		      error == -E2BIG ? "its headers are too many or too large" : strerror(-error));
	return program;
}

void program_explain(const char *path, const char *const *options)
{
	struct program program = program_from_file(path, options);
	struct slice bitcode = program_compile(&program);

	if (!bitcode.size)
		fatal("every argument in %s counts as a whole buffer: %s", path, program.refusal);
	result_of_module(module_read(bitcode), stdout);
	predefined_explain(&program, stdout);
	bundle_destroy(&program.bundle);
}
