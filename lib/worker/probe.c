// SPDX-License-Identifier: MIT
/* Tells snucld which devices the drivers offer, and all that they say about them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/local.h"
#include "protocol/description.h"
#include "worker/svm/svm.h"

#define MAX_ANSWER_SIZE (16 * KiB)

/* There is no list of a driver's queries, so ask for every number that has a meaning. */
static const struct {
	cl_device_info first, last;
} queries[] = {
	{ CL_DEVICE_TYPE, CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR },
	{ CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV + 0xf },
	{ CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD, CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD },
	{ CL_DEVICE_SPIR_VERSIONS, CL_DEVICE_SPIR_VERSIONS },
	{ CL_DEVICE_SUB_GROUP_SIZES_INTEL, CL_DEVICE_SUB_GROUP_SIZES_INTEL },
	{ CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR },
	/* Then the three of cl_ext_float_atomics. */
	{ CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT,
	  CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT + 3 },
	{ CL_DEVICE_IP_VERSION_INTEL, CL_DEVICE_FEATURE_CAPABILITIES_INTEL },
};

struct probe {
	bool cpu;
	uint8_t environment[SHA256_SIZE];
	FILE *records;
};

static void put_answer(struct bytes *out, uint64_t key, const void *answer, size_t size)
{
	put_u64(out, key);
	put_blob(out, answer, size);
}

static void describe_formats(struct bytes *out, cl_context context)
{
	static const cl_mem_flags accesses[] = { CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY,
						 CL_MEM_READ_ONLY, CL_MEM_KERNEL_READ_AND_WRITE };
	cl_image_format formats[256];
	cl_uint count;

	for (cl_uint type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; type++)
		for (size_t i = 0; i < ARRAY_SIZE(accesses); i++)
			if (!cl->clGetSupportedImageFormats(context, accesses[i], type,
							    ARRAY_SIZE(formats), formats, &count))
				put_answer(out, DESCRIBE_FORMATS(type, accesses[i]), formats,
					   min_u64(count, ARRAY_SIZE(formats)) * sizeof(*formats));
}

/* Intel's driver leaves its stack's bytes after each name, which would tell equal devices apart. */
static void clear_padding(cl_device_info name, char *answer, size_t size)
{
	if (name != CL_DEVICE_OPENCL_C_FEATURES && name != CL_DEVICE_OPENCL_C_ALL_VERSIONS &&
	    name != CL_DEVICE_EXTENSIONS_WITH_VERSION && name != CL_DEVICE_ILS_WITH_VERSION &&
	    name != CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION)
		return;
	for (size_t at = 0; at + sizeof(cl_name_version) <= size; at += sizeof(cl_name_version)) {
		char *text = answer + at + offsetof(cl_name_version, name);
		size_t length = strnlen(text, CL_NAME_VERSION_MAX_NAME_SIZE);

		memset(text + length, 0, CL_NAME_VERSION_MAX_NAME_SIZE - length);
	}
}

static void describe(struct bytes *out, const struct driver_device *found)
{
	static char answer[MAX_ANSWER_SIZE];
	cl_context context;
	size_t size;

	put_u64(out, PROTOCOL_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		for (cl_device_info name = queries[i].first; name <= queries[i].last; name++) {
			size = 0;
			/* Handles mean nothing, and must not be seen, outside this process. */
			if (name != CL_DEVICE_PLATFORM && name != CL_DEVICE_PARENT_DEVICE &&
			    !cl->clGetDeviceInfo(found->device, name, 0, NULL, &size) &&
			    size <= sizeof(answer) &&
			    (!size ||
			     !cl->clGetDeviceInfo(found->device, name, size, answer, NULL))) {
				clear_padding(name, answer, size);
				put_answer(out, name, answer, size);
			}
		}
	}
	for (cl_platform_info name = CL_PLATFORM_VERSION; name <= CL_PLATFORM_VENDOR; name++)
		if (!cl->clGetPlatformInfo(found->platform, name, sizeof(answer), answer, &size))
			put_answer(out, DESCRIBE_PLATFORM(name), answer, size);
	context = cl->clCreateContext(NULL, 1, &found->device, NULL, NULL, NULL);
	if (!context)
		return;
	describe_formats(out, context);
	if (driver_takes_addresses(found->device) ||
	    (steering_suits(found->device) && steering_works(context)))
		put_answer(out, DESCRIBE_SHARED_MEMORY, "", 0);
	cl->clReleaseContext(context);
}

static void summarise(struct snucl_device_desc *desc, const struct bytes *info, cl_device_id device)
{
	size_t size;
	const char *name = description_find(info->data, info->size, CL_DEVICE_NAME, &size);
	const char *vendor = description_find(info->data, info->size, CL_DEVICE_VENDOR, &size);

	snprintf(desc->name, sizeof(desc->name), "%s", name ? name : "");
	snprintf(desc->vendor, sizeof(desc->vendor), "%s", vendor ? vendor : "");
	cl->clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(desc->memory), &desc->memory,
			    NULL);
	cl->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(desc->compute_units),
			    &desc->compute_units, NULL);
	desc->info_size = info->size;
}

static bool visit(const struct driver_device *found, void *context)
{
	struct local_probe_record record = {};
	struct probe *probe = context;
	struct bytes info = {};
	cl_device_type type = 0;

	cl->clGetDeviceInfo(found->device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
	if (probe->cpu != !!(type & CL_DEVICE_TYPE_CPU))
		return true;
	if (probe->cpu)
		record.desc.type = SNUCL_DEVICE_CPU;
	else if (type & CL_DEVICE_TYPE_GPU)
		record.desc.type = SNUCL_DEVICE_GPU;
	else
		record.desc.type = SNUCL_DEVICE_ACCELERATOR;

	describe(&info, found);
	put_answer(&info, DESCRIBE_ENVIRONMENT, probe->environment, SHA256_SIZE);
	summarise(&record.desc, &info, found->device);
	if (info.size > SNUCL_MAX_INFO_SIZE || strlen(found->selector) >= sizeof(record.selector)) {
		fprintf(stderr, "skipping %s: its description or its driver's path is too long\n",
			record.desc.name);
	} else {
		memcpy(record.selector, found->selector, strlen(found->selector));
		fwrite(&record, sizeof(record), 1, probe->records);
		fwrite(info.data, 1, info.size, probe->records);
	}
	bytes_free(&info);
	/* Every CPU driver offers the same cores. */
	return !probe->cpu;
}

int probe_devices(bool cpu)
{
	/* Whatever a driver prints must stay out of the records. */
	struct probe probe = { .cpu = cpu, .records = fdopen(dup(STDOUT_FILENO), "w") };

	if (!probe.records || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return EXIT_FAILURE;
	environment_digest(probe.environment);
	driver_fit_to_affinity();
	if (!driver_enumerate(visit, &probe)) {
		fprintf(stderr,
			"no OpenCL driver in %s: install the GPU vendor's, or pocl-opencl-icd for CPUs\n",
			driver_registry());
		fclose(probe.records);
		return EXIT_FAILURE;
	}
	return fclose(probe.records) ? EXIT_FAILURE : EXIT_SUCCESS;
}
