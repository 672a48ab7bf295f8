/* SPDX-License-Identifier: MIT */
/* The platform and its devices. */
#ifndef SNUCL_OPENCL_DEVICE_H
#define SNUCL_OPENCL_DEVICE_H

#include "base/sha256.h"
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
	bool images, uneven_groups, shared_memory;
};

DEFINE_VECTOR(device_list, cl_device_id);

struct _cl_device_id {
	struct handle handle;
	const struct fabric_device *described;
	struct device_limits limits;
	/* A digest of the hardware and the driver, and one that adds the driver's environment. */
	uint8_t model[SHA256_SIZE], identity[SHA256_SIZE];
	/* The runtime's side of it, which is started for the first context and kept for later ones. */
	struct device *running;
	/* Others wait until then for a thread, of that process_generation(), that is starting it. */
	uint64_t starting_until;
	unsigned int starter;

	/* A sub-device is a run of the root device's compute units. */
	cl_device_id parent;
	cl_uint first_unit, units;
	struct bytes partition;

	/* The first member of each kind; an ordinary device is its own. */
	struct device_list kinds;
	/* Of a joined device: ordinary devices that no program sees, the most capable first. */
	struct device_list members;
	/* The compute units of its smallest member, and whether the program was told more. */
	cl_uint member_units;
	bool told_summed_units;
	/* Of a member: its last start failed, which has been said. */
	bool unavailable;
};

static inline bool device_is_joined(cl_device_id device)
{
	return device->members.count;
}

/* platform.c: the devices that $SNUCL_DEVICES chooses, in its order. */
cl_uint platform_devices(const cl_device_id **devices);
/* Adds those of @type to @found. */
cl_int platform_find_devices(cl_device_type type, struct device_list *found);
bool platform_is_valid(cl_platform_id platform);

/* selection.c: adds to @chosen the devices that @selection names. */
void select_devices(const char *selection, const cl_device_id *devices, size_t count,
		    struct device_list *chosen);

/*
 * joined.c: if $SNUCL_AS_ONE says so, replaces @devices by one. Unless they were @selected,
 * only the most capable equal ones are joined. False, with @reason, for a wrong setting.
 */
bool join_devices(struct device_list *devices, bool selected, char reason[SNUCL_REASON_SIZE]);
/* Whether programs are built for parts too. */
bool device_may_split(cl_device_id device);
/* Such as "node1/gpu0". */
void device_put_name(struct bytes *text, cl_device_id device);

/* joined_description.c: it lasts for the life of the process. @type is 0 for the first member's. */
const struct fabric_device *describe_joined(const struct device_list *members, cl_device_type type);

/* device.c */
cl_device_id device_describe(const struct fabric_device *described);
/* The running device with all members that can be had, held, or NULL. Drops the lock to start it. */
struct device *device_connect(cl_device_id device, char reason[SNUCL_REASON_SIZE]);
bool device_can_partition(cl_device_id device);
bool devices_are_equal(cl_device_id a, cl_device_id b);
/* Equal, and their drivers read and compile a program alike. */
bool devices_are_alike(cl_device_id a, cl_device_id b);

/* device_info.c: the driver's own answers; zero or empty if it gave none. */
const void *driver_answer(cl_device_id device, uint64_t key, size_t *size);
uint64_t driver_number(cl_device_id device, cl_device_info name);
const char *driver_text(cl_device_id device, uint64_t key);
bool driver_has_extension(cl_device_id device, const char *name);
/* Whether @word is in a list that spaces separate. */
bool has_word(const char *list, const char *word);

/* versions.c: any query for a version of OpenCL, of OpenCL C or of the driver. */
cl_int answer_version(const struct query *query, cl_device_id device, cl_device_info name);

/* extensions.c: the device's if it is given, else the platform's. */
cl_int answer_extensions(const struct query *query, cl_device_id device, bool with_versions);

#endif
