/* SPDX-License-Identifier: MIT */
/* The platform and its devices. */
#ifndef SNUCL_OPENCL_DEVICE_H
#define SNUCL_OPENCL_DEVICE_H

#include "opencl/api.h"
#include "runtime/remote/connect.h"

struct _cl_platform_id {
	struct handle handle;
};

extern struct _cl_platform_id the_platform;

/* What the checks on hot paths need, read once from the description. */
struct device_limits {
	cl_device_type type;
	cl_command_queue_properties queue_properties;
	cl_ulong max_allocation, local_memory;
	size_t base_alignment;
	size_t work_group_size, work_item_sizes[3];
	cl_uint address_bits;
	bool images, uneven_groups;
};

struct _cl_device_id {
	struct handle handle;
	const struct fabric_device *described;
	struct device_limits limits;
	/* The runtime's side of it, which is started for the first context and kept for later ones. */
	struct device *running;
	/* Others wait until then for a thread, of that process_generation(), that is starting it. */
	uint64_t starting_until;
	unsigned int starter;

	/* A sub-device is a run of the root device's compute units. */
	cl_device_id parent;
	cl_uint first_unit, units;
	struct bytes partition;
};

DEFINE_VECTOR(device_list, cl_device_id);

/* platform.c: the devices that $SNUCL_DEVICES chooses, in its order. */
cl_uint platform_devices(const cl_device_id **devices);
/* Adds those of @type to @found. */
cl_int platform_find_devices(cl_device_type type, struct device_list *found);
bool platform_is_valid(cl_platform_id platform);

/* selection.c: adds to @chosen the devices that @selection names. */
void select_devices(const char *selection, const cl_device_id *devices, size_t count,
		    struct device_list *chosen);

/* device.c */
cl_device_id device_describe(const struct fabric_device *described);
/* The running device, held and not lost, or NULL. Drops the lock to start it. */
struct device *device_connect(cl_device_id device, char reason[SNUCL_REASON_SIZE]);
bool device_can_partition(cl_device_id device);

/* device_info.c: the driver's own answers; zero or empty if it gave none. */
const void *driver_answer(cl_device_id device, uint64_t key, size_t *size);
uint64_t driver_number(cl_device_id device, cl_device_info name);
const char *driver_text(cl_device_id device, uint64_t key);
bool driver_has_extension(cl_device_id device, const char *name);

/* versions.c: any query for a version of OpenCL, of OpenCL C or of the driver. */
cl_int answer_version(const struct query *query, cl_device_id device, cl_device_info name);

/* extensions.c: the device's if it is given, else the platform's. */
cl_int answer_extensions(const struct query *query, cl_device_id device, bool with_versions);

#endif
