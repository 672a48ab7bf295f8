// SPDX-License-Identifier: MIT
/*
 * The versions that a device reports. OpenCL 2.x and OpenCL C 2.0 promise pipes
 * and device-side queues, which we lack, and our dispatch table ends with 3.0.
 */
#include <stdlib.h>
#include <string.h>

#include "opencl/targets.h"
#include "program/binary.h"

#define VERSION_1_2 CL_MAKE_VERSION(1, 2, 0)
#define VERSION_3_0 CL_MAKE_VERSION(3, 0, 0)

static cl_version true_version(cl_version drivers)
{
	if (drivers >= VERSION_3_0)
		return VERSION_3_0;
	return min_u64(drivers, VERSION_1_2);
}

/* The highest that has all of the earlier ones in it, which 3.0 has only with all of 2.0. */
static cl_version true_c_version(cl_version drivers)
{
	return min_u64(drivers, VERSION_1_2);
}

/* The driver's text is words, "MAJOR.MINOR", and whatever its vendor adds. */
static cl_int answer_text(const struct query *query, const char *drivers,
			  cl_version (*correct)(cl_version drivers))
{
	int start = (int)strcspn(drivers, "0123456789");
	unsigned long major, minor;
	struct bytes text = {};
	cl_version version;
	cl_int error;
	char *rest;

	major = strtoul(drivers + start, &rest, 10);
	if (*rest != '.')
		return answer_string(query, drivers);
	minor = strtoul(rest + 1, &rest, 10);
	version = correct(CL_MAKE_VERSION(major, minor, 0));
	bytes_printf(&text, "%.*s%u.%u%s", start, drivers, CL_VERSION_MAJOR(version),
		     CL_VERSION_MINOR(version), rest);
	error = answer_string(query, text.data);
	bytes_free(&text);
	return error;
}

static cl_int answer_c_versions(const struct query *query, const cl_name_version *drivers,
				size_t count)
{
	vector(cl_name_version) kept = {};
	cl_int error;

	for (size_t i = 0; i < count; i++)
		if (true_version(drivers[i].version) == drivers[i].version)
			vector_push(&kept, drivers[i]);
	error = answer(query, kept.items, kept.count * sizeof(*kept.items));
	vector_free(&kept);
	return error;
}

/* Of a joined device: whether its binaries have code for parts, and for which other drivers. */
static void put_joined_mark(struct bytes *text, cl_device_id device)
{
	bytes_printf(text, device_may_split(device) ? " as-one" : " as-one-whole");
	for (size_t kind = 1; kind < device->kinds.count; kind++) {
		struct device_targets targets;

		if (device_first_with_driver(device, kind) != kind)
			continue;
		device_find_targets(device->kinds.items[kind], &targets);
		bytes_printf(text, "+%.8s", targets.driver + strlen(TARGET_DRIVER));
	}
}

/* Programs key their caches of binaries on this, and the bare driver cannot load ours. */
static cl_int answer_driver_version(const struct query *query, cl_device_id device,
				    const char *drivers)
{
	struct bytes text = {};
	cl_int error;

	bytes_printf(&text, "%s SnuCL", drivers);
	if (device_is_joined(device))
		put_joined_mark(&text, device);
	error = answer_string(query, text.data);
	bytes_free(&text);
	return error;
}

cl_int answer_version(const struct query *query, cl_device_id device, cl_device_info name)
{
	size_t size;
	const void *drivers = driver_answer(device, name, &size);

	if (!drivers)
		return refuse(CL_INVALID_VALUE, "the device's driver has no query %#x", name);
	switch (name) {
	case CL_DRIVER_VERSION:
		return answer_driver_version(query, device, drivers);
	case CL_DEVICE_VERSION:
		return answer_text(query, drivers, true_version);
	case CL_DEVICE_OPENCL_C_VERSION:
		return answer_text(query, drivers, true_c_version);
	case CL_DEVICE_NUMERIC_VERSION:
		return answer_as(query, cl_version, true_version(driver_number(device, name)));
	case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
		return answer_as(query, cl_version, true_c_version(driver_number(device, name)));
	default:
		return answer_c_versions(query, drivers, size / sizeof(cl_name_version));
	}
}
