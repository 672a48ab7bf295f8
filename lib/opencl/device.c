// SPDX-License-Identifier: MIT
/* Devices and sub-devices. */
#include "opencl/device.h"

#include <string.h>
#include <unistd.h>

#include "protocol/description.h"

#define START_PATIENCE_NS 10000000000
#define START_POLL_US 500

static void destroy_device(struct object *object)
{
	cl_device_id device = handle_of(object, _cl_device_id);

	if (device->running)
		device_put(device->running);
	drop(device->parent);
	bytes_free(&device->partition);
	vector_free(&device->kinds);
	handle_free(device);
}

static void hash_answer(struct sha256 *hash, cl_device_id device, uint64_t key)
{
	size_t size;
	const void *value = driver_answer(device, key, &size);

	sha256_add_field(hash, value ? value : "", value ? size : 0);
}

static void identify(cl_device_id device)
{
	static const uint64_t deciding[] = {
		DESCRIBE_PLATFORM(CL_PLATFORM_NAME),
		DESCRIBE_PLATFORM(CL_PLATFORM_VERSION),
		CL_DRIVER_VERSION,
		CL_DEVICE_TYPE,
		CL_DEVICE_NAME,
		CL_DEVICE_VERSION,
		CL_DEVICE_OPENCL_C_VERSION,
		CL_DEVICE_OPENCL_C_FEATURES,
		CL_DEVICE_EXTENSIONS,
		CL_DEVICE_ADDRESS_BITS,
		CL_DEVICE_ENDIAN_LITTLE,
		CL_DEVICE_IMAGE_SUPPORT,
	};
	struct sha256 hash;

	sha256_init(&hash);
	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++)
		hash_answer(&hash, device, deciding[i]);
	sha256_finish(&hash, device->model);
	sha256_init(&hash);
	sha256_add(&hash, device->model, SHA256_SIZE);
	hash_answer(&hash, device, DESCRIBE_ENVIRONMENT);
	sha256_finish(&hash, device->identity);
}

bool devices_are_equal(cl_device_id a, cl_device_id b)
{
	return !memcmp(a->model, b->model, SHA256_SIZE);
}

bool devices_are_alike(cl_device_id a, cl_device_id b)
{
	return !memcmp(a->identity, b->identity, SHA256_SIZE);
}

cl_device_id device_describe(const struct fabric_device *described)
{
	cl_device_id device = handle_create(sizeof(*device), DEVICE, destroy_device);
	struct device_limits *limits = &device->limits;
	bool version_2;
	const void *sizes;
	size_t size;

	device->described = described;
	vector_push(&device->kinds, device);
	identify(device);
	device->units = driver_number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
	version_2 = !strncmp(driver_text(device, CL_DEVICE_VERSION), "OpenCL 2.", 9);
	*limits = (struct device_limits){
		.type = driver_number(device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT,
		.queue_properties = driver_number(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES),
		.max_allocation = driver_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
		.local_memory = driver_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
		.base_alignment =
			max_u64(driver_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1),
		.work_group_size = driver_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
		.address_bits = driver_number(device, CL_DEVICE_ADDRESS_BITS),
		.images = driver_number(device, CL_DEVICE_IMAGE_SUPPORT),
		.uneven_groups = version_2 ||
				 driver_number(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT),
		.shared_memory = driver_answer(device, DESCRIBE_SHARED_MEMORY, &size),
	};
	sizes = driver_answer(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, &size);
	if (sizes)
		memcpy(limits->work_item_sizes, sizes,
		       min_u64(size, sizeof(limits->work_item_sizes)));
	return device;
}

static size_t count_running(cl_device_id device)
{
	return device->running ? device_count_survivors(device->running) : 0;
}

/* The thread that is starting it may never come back, so this one waits only so long. */
static void let_other_thread_start(cl_device_id device)
{
	while (monotonic_ns() < device->starting_until && device->starter == process_generation()) {
		runtime_unlock();
		usleep(START_POLL_US);
		runtime_lock();
	}
}

static unsigned int kind_of(cl_device_id device, cl_device_id member)
{
	unsigned int kind = 0;

	while (!devices_are_alike(device->kinds.items[kind], member))
		kind++;
	return kind;
}

/* Once for each time that it goes missing, however many contexts follow. */
static void note_availability(cl_device_id member, const char *reason)
{
	struct bytes name = {};

	if (*reason && !member->unavailable) {
		device_put_name(&name, member);
		log_line("the joined device goes without %s: %s", name.data, reason);
		bytes_free(&name);
	}
	member->unavailable = *reason;
}

static struct device *start(cl_device_id device, char reason[SNUCL_REASON_SIZE])
{
	const cl_device_id *members = device_is_joined(device) ? device->members.items : &device;
	size_t count = max_u64(device->members.count, 1);
	struct hardware *hardware = must_zalloc(count * sizeof(*hardware));
	struct device *started;

	for (size_t i = 0; i < count; i++)
		hardware[i] =
			(struct hardware){ members[i]->described, device->first_unit,
					   device->parent ? device->units : 0,
					   .kind = kind_of(device, members[i]),
					   .has_shared_memory = device->limits.shared_memory };
	started = device_start(hardware, count, device->running);
	for (size_t i = 0; count > 1 && i < count; i++)
		note_availability(members[i], hardware[i].reason);
	memcpy(reason, hardware[0].reason, SNUCL_REASON_SIZE);
	free(hardware);
	return started;
}

struct device *device_connect(cl_device_id device, char reason[SNUCL_REASON_SIZE])
{
	struct device *started;

	/* One that died while idle has not been missed yet. */
	if (device->running)
		runtime_poll();
	let_other_thread_start(device);
	if (count_running(device) >= max_u64(device->members.count, 1))
		return device_get(device->running);
	device->starting_until = monotonic_ns() + START_PATIENCE_NS;
	device->starter = process_generation();
	started = start(device, reason);
	device->starting_until = 0;
	if (!started)
		return NULL;
	/* Another thread may have been faster, or no missing member has come back. */
	if (device->running && count_running(device) >= started->member_count &&
	    count_running(device) == device->running->member_count) {
		device_put(started);
	} else {
		if (device->running)
			device_put(device->running);
		device->running = started;
	}
	return device_get(device->running);
}

bool device_can_partition(cl_device_id device)
{
	return (device->limits.type & CL_DEVICE_TYPE_CPU) && device->units > 1 &&
	       !device_is_joined(device);
}

DEFINE_VECTOR(count_list, cl_uint);

/* Adds each sub-device's number of units to @counts; @length is that of the property list. */
static cl_int parse_partition(cl_device_id device, const cl_device_partition_property *properties,
			      struct count_list *counts, size_t *length)
{
	cl_uint left = device->units;

	if (device_is_joined(device))
		return refuse(CL_INVALID_VALUE, "a joined device cannot be partitioned");
	if (!properties || !device_can_partition(device))
		return refuse(CL_INVALID_VALUE,
			      "only a group of several CPU cores can be partitioned");
	if (properties[0] == CL_DEVICE_PARTITION_EQUALLY) {
		if (properties[1] <= 0)
			return refuse(CL_INVALID_VALUE, "a sub-device needs a compute unit");
		if (properties[1] > left)
			return refuse(CL_DEVICE_PARTITION_FAILED, "the device has %u compute units",
				      left);
		for (; left >= properties[1]; left -= properties[1])
			vector_push(counts, properties[1]);
		*length = 3;
		return CL_SUCCESS;
	}
	if (properties[0] != CL_DEVICE_PARTITION_BY_COUNTS)
		return refuse(CL_INVALID_VALUE, "devices are partitioned equally or by counts");
	for (*length = 3; properties[*length - 2]; ++*length) {
		cl_device_partition_property count = properties[*length - 2];

		if (count < 0 || count > left)
			return refuse(CL_INVALID_DEVICE_PARTITION_COUNT,
				      "the counts exceed the device's %u compute units",
				      device->units);
		left -= count;
		vector_push(counts, count);
	}
	return counts->count ? CL_SUCCESS : refuse(CL_INVALID_VALUE, "the list of counts is empty");
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
			  cl_uint num_devices, cl_device_id *devices, cl_uint *num_devices_ret)
{
	struct count_list counts = {};
	size_t length, total;
	cl_uint *count, unit;
	cl_int error;
	API_CALL(properties, devices, num_devices_ret);

	error = handle_check(device, DEVICE);
	if (error)
		return error;
	error = parse_partition(device, properties, &counts, &length);
	total = counts.count;
	if (!error && devices && num_devices < total)
		error = refuse(CL_INVALID_VALUE, "there is no room for %zu sub-devices", total);
	if (!error && num_devices_ret)
		*num_devices_ret = total;
	if (!error && devices) {
		unit = device->first_unit;
		vector_for_each(count, &counts) {
			cl_device_id part = device_describe(device->described);

			part->parent = hold(device);
			part->first_unit = unit;
			part->units = *count;
			bytes_append(&part->partition, properties, length * sizeof(*properties));
			unit += *count;
			*devices++ = part;
		}
	}
	vector_free(&counts);
	return error;
}

cl_int clRetainDevice(cl_device_id device)
{
	API_CALL();

	if (handle_is(device, DEVICE) && !device->parent)
		return CL_SUCCESS;
	return handle_retain(device, DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
	API_CALL();

	if (handle_is(device, DEVICE) && !device->parent)
		return CL_SUCCESS;
	return handle_release(device, DEVICE);
}
