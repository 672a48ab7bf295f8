// SPDX-License-Identifier: MIT
#include <string.h>

#include "opencl/program.h"

static bool compile_alike(cl_device_id a, cl_device_id b)
{
	static const cl_device_info deciding[] = {
		CL_DEVICE_VERSION,	 CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_OPENCL_C_FEATURES,
		CL_DEVICE_EXTENSIONS,	 CL_DEVICE_ADDRESS_BITS,     CL_DEVICE_ENDIAN_LITTLE,
		CL_DEVICE_IMAGE_SUPPORT,
	};

	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++) {
		size_t a_size, b_size;
		const void *a_value = driver_answer(a, deciding[i], &a_size);
		const void *b_value = driver_answer(b, deciding[i], &b_size);

		if (a_size != b_size || (a_size && memcmp(a_value, b_value, a_size) != 0))
			return false;
	}
	return true;
}

static struct analysis_run *find_run(const struct analyses *analyses, cl_device_id device)
{
	struct analysis_run *run;

	vector_for_each(run, &analyses->runs)
		if (compile_alike(run->device, device))
			return run;
	return NULL;
}

static struct compiler_run *start(const struct bundle *bundle, cl_device_id device)
{
	struct analysis_target target = {
		.version = driver_text(device, CL_DEVICE_VERSION),
		.c_version = driver_text(device, CL_DEVICE_OPENCL_C_VERSION),
		.extensions = driver_text(device, CL_DEVICE_EXTENSIONS),
		.address_bits = device->limits.address_bits,
		.little_endian = driver_number(device, CL_DEVICE_ENDIAN_LITTLE),
		.images = device->limits.images,
	};
	size_t size;
	const cl_name_version *features = driver_answer(device, CL_DEVICE_OPENCL_C_FEATURES, &size);
	struct compiler_run *run;
	struct bytes names = {};

	for (size_t i = 0; i < size / sizeof(*features); i++)
		bytes_printf(&names, "%.*s ", (int)sizeof(features[i].name), features[i].name);
	target.features = names.data ? names.data : "";
	run = analysis_start(bundle, &target);
	bytes_free(&names);
	return run;
}

void analyses_start(struct analyses *analyses, const struct bundle *bundle,
		    const struct entry_list *entries)
{
	struct program_device **entry;

	vector_for_each(entry, entries) {
		cl_device_id device = (*entry)->device;

		if (!find_run(analyses, device))
			vector_push(&analyses->runs,
				    (struct analysis_run){ device, start(bundle, device), NULL });
	}
}

void analyses_wait(struct analyses *analyses)
{
	struct analysis_run *run;

	vector_for_each(run, &analyses->runs)
		run->result = analysis_finish(run->running);
}

struct analysis *analyses_result(const struct analyses *analyses, cl_device_id device)
{
	const struct analysis_run *run = find_run(analyses, device);
	const void *bytes;
	size_t size;

	if (!run || !run->result)
		return NULL;
	bytes = analysis_bytes(run->result, &size);
	return analysis_load(bytes, size);
}

void analyses_free(struct analyses *analyses)
{
	struct analysis_run *run;

	vector_for_each(run, &analyses->runs)
		analysis_free(run->result);
	vector_free(&analyses->runs);
}
