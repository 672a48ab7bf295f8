// SPDX-License-Identifier: MIT
#include "opencl/targets.h"

#include <stdio.h>
#include <string.h>

#include "program/binary.h"
#include "protocol/description.h"
#include "program/compiler.h"

static bool platform_is(cl_device_id device, const char *name)
{
	return !strcmp(driver_text(device, DESCRIBE_PLATFORM(CL_PLATFORM_NAME)), name);
}

bool driver_is_pocl(cl_device_id device)
{
	return platform_is(device, "Portable Computing Language");
}

bool driver_takes_spirv(cl_device_id device)
{
	return strstr(driver_text(device, CL_DEVICE_IL_VERSION), "SPIR-V");
}

/* Other drivers that claim cl_khr_spir want the bitcode of LLVM 3.2. */
static const char *target_from_spir(cl_device_id device)
{
	if (device->limits.address_bits != 64 || !driver_number(device, CL_DEVICE_ENDIAN_LITTLE))
		return NULL;
	if (platform_is(device, "NVIDIA CUDA"))
		return TARGET_PTX;
	if (driver_is_pocl(device) && device->limits.type & CL_DEVICE_TYPE_CPU &&
	    driver_has_extension(device, "cl_khr_spir"))
		return TARGET_SPIR;
	return NULL;
}

static void name_driver(cl_device_id device, char name[MAX_TARGET_NAME])
{
	static const uint64_t deciding[] = { DESCRIBE_PLATFORM(CL_PLATFORM_NAME), CL_DRIVER_VERSION,
					     CL_DEVICE_NAME };
	char digest[SHA256_HEX_SIZE];
	struct sha256 hash;

	sha256_init(&hash);
	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++) {
		const char *text = driver_text(device, deciding[i]);

		sha256_add_field(&hash, text, strlen(text));
	}
	sha256_finish_hex(&hash, digest);
	snprintf(name, MAX_TARGET_NAME, TARGET_DRIVER "%.16s", digest);
}

void device_find_targets(cl_device_id device, struct device_targets *targets)
{
	const char *name = driver_text(device, CL_DEVICE_NAME), **next = targets->names;

	*targets = (struct device_targets){};
	name_driver(device, targets->driver);
	*next++ = targets->driver;
	if (target_from_spir(device)) {
		*next++ = target_from_spir(device);
	} else if (platform_is(device, "AMD Accelerated Parallel Processing")) {
		/* As in "gfx90a:sramecc+:xnack-". */
		snprintf(targets->processor, MAX_TARGET_NAME, "%.*s", (int)strcspn(name, ":"),
			 name);
		*next++ = targets->processor;
	}
	if (driver_takes_spirv(device))
		*next = TARGET_SPIRV;
}

size_t device_first_with_driver(cl_device_id device, size_t kind)
{
	char wanted[MAX_TARGET_NAME], name[MAX_TARGET_NAME];

	name_driver(device->kinds.items[kind], wanted);
	for (size_t first = 0; first < kind; first++) {
		name_driver(device->kinds.items[first], name);
		if (!strcmp(name, wanted))
			return first;
	}
	return kind;
}

static const char *own_translation(cl_device_id device)
{
	const char *target = target_from_spir(device);

	if (!target || !compiler_reads_spirv())
		return NULL;
	return strcmp(target, TARGET_PTX) != 0 || compiler_writes_ptx() ? target : NULL;
}

const char *device_translation(cl_device_id device)
{
	const char *target = NULL;
	cl_device_id *kind;

	vector_for_each(kind, &device->kinds) {
		if (driver_takes_spirv(*kind))
			continue;
		target = own_translation(*kind);
		if (!target)
			break;
	}
	return target;
}

cl_int answer_ils(const struct query *query, cl_device_id device, cl_device_info name)
{
	static const cl_name_version translated[] = {
		{ CL_MAKE_VERSION(1, 0, 0), "SPIR-V" },
		{ CL_MAKE_VERSION(1, 1, 0), "SPIR-V" },
		{ CL_MAKE_VERSION(1, 2, 0), "SPIR-V" },
	};
	bool translates = device_translation(device);
	size_t size;
	const void *own = driver_answer(device, name, &size);

	if (own && driver_takes_spirv(device))
		return answer(query, own, size);
	if (name == CL_DEVICE_IL_VERSION)
		return answer_string(query, translates ? "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2" : "");
	return answer(query, translated, translates ? sizeof(translated) : 0);
}
