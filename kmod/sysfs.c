// SPDX-License-Identifier: GPL-2.0-only
/* Each file here has an entry in Documentation/ABI/sysfs-class-snucl. */
#include "compat.h"
#include "device.h"
#include "jobs.h"
#include "sysfs.h"

struct snucl_census snucl_census;

bool snucl_census_is_zero(void)
{
	return !atomic_long_read(&snucl_census.channels) &&
	       !atomic_long_read(&snucl_census.regions) &&
	       !atomic_long_read(&snucl_census.pinned_pages) &&
	       !atomic_long_read(&snucl_census.pages_mapped);
}

#define CENSUS_ATTR(name)                                                               \
	static ssize_t name##_show(CLASS_CONST struct class *class,                     \
				   CLASS_CONST struct class_attribute *attr, char *buf) \
	{                                                                               \
		return sysfs_emit(buf, "%lu\n", atomic_long_read(&snucl_census.name));  \
	}                                                                               \
	static CLASS_ATTR_RO(name)

CENSUS_ATTR(channels);
CENSUS_ATTR(regions);
CENSUS_ATTR(pinned_pages);
CENSUS_ATTR(pages_mapped);
CENSUS_ATTR(pages_fetched);
CENSUS_ATTR(pages_written_back);

static ssize_t abort_store(CLASS_CONST struct class *class,
			   CLASS_CONST struct class_attribute *attr, const char *buf, size_t size)
{
	return snucl_job_abort(buf) ?: size;
}
static CLASS_ATTR_WO(abort);

static struct attribute *class_attrs[] = {
	&class_attr_abort.attr,
	&class_attr_channels.attr,
	&class_attr_regions.attr,
	&class_attr_pinned_pages.attr,
	&class_attr_pages_mapped.attr,
	&class_attr_pages_fetched.attr,
	&class_attr_pages_written_back.attr,
	NULL,
};

static const struct attribute_group class_group = { .attrs = class_attrs };
const struct attribute_group *snucl_class_groups[] = { &class_group, NULL };

static const char *const type_names[] = {
	[SNUCL_DEVICE_CPU] = "cpu",
	[SNUCL_DEVICE_GPU] = "gpu",
	[SNUCL_DEVICE_ACCELERATOR] = "accelerator",
};

const char *const snucl_transport_names[] = {
	[SNUCL_TRANSPORT_LOCAL] = "local",
	[SNUCL_TRANSPORT_TCP] = "tcp",
	[SNUCL_TRANSPORT_RDMA] = "rdma",
};

static const char *state_name(const struct snucl_device *device)
{
	if (READ_ONCE(device->removed))
		return "removed";
	return READ_ONCE(device->condition.flags) & SNUCL_CONDITION_DRAINING ? "draining" :
									       "online";
}

/* @value is an expression of "device". */
#define VALUE_ATTR(name, format, value)                                                          \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		struct snucl_device *device = to_snucl_device(dev);                              \
                                                                                                 \
		return sysfs_emit(buf, format "\n", value);                                      \
	}                                                                                        \
	static DEVICE_ATTR_RO(name)

#define COUNTER_ATTR(name) VALUE_ATTR(name, "%llu", (u64)atomic64_read(&device->name))

VALUE_ATTR(node, "%s", device->desc.node);
VALUE_ATTR(type, "%s", type_names[device->desc.type]);
VALUE_ATTR(ordinal, "%u", device->desc.ordinal);
VALUE_ATTR(index, "%u", device->desc.index);
VALUE_ATTR(name, "%s", device->desc.name);
VALUE_ATTR(vendor, "%s", device->desc.vendor);
VALUE_ATTR(compute_units, "%u", device->desc.compute_units);
VALUE_ATTR(memory, "%llu", device->desc.memory);
VALUE_ATTR(state, "%s", state_name(device));
VALUE_ATTR(transport, "%s", snucl_transport_names[READ_ONCE(device->desc.transport)]);
COUNTER_ATTR(jobs);
COUNTER_ATTR(commands);
COUNTER_ATTR(bytes_to_device);
COUNTER_ATTR(bytes_from_device);
COUNTER_ATTR(rdma_bytes);
COUNTER_ATTR(tcp_bytes);

static struct attribute *device_attrs[] = {
	&dev_attr_node.attr,
	&dev_attr_type.attr,
	&dev_attr_ordinal.attr,
	&dev_attr_index.attr,
	&dev_attr_name.attr,
	&dev_attr_vendor.attr,
	&dev_attr_compute_units.attr,
	&dev_attr_memory.attr,
	&dev_attr_state.attr,
	&dev_attr_transport.attr,
	&dev_attr_jobs.attr,
	&dev_attr_commands.attr,
	&dev_attr_bytes_to_device.attr,
	&dev_attr_bytes_from_device.attr,
	&dev_attr_rdma_bytes.attr,
	&dev_attr_tcp_bytes.attr,
	NULL,
};

static const struct attribute_group device_group = { .attrs = device_attrs };

VALUE_ATTR(load, "%u", READ_ONCE(device->condition.load));
VALUE_ATTR(temperature, "%u", READ_ONCE(device->condition.temperature));
VALUE_ATTR(memory_used, "%llu", READ_ONCE(device->condition.memory_used));

/* In the order of their SNUCL_CONDITION_* bits. */
static struct attribute *reading_attrs[] = {
	&dev_attr_load.attr,
	&dev_attr_temperature.attr,
	&dev_attr_memory_used.attr,
	NULL,
};

static umode_t reading_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	struct snucl_device *device = to_snucl_device(kobj_to_dev(kobj));

	return device->condition.flags & (SNUCL_CONDITION_LOAD << index) ? attr->mode : 0;
}

const struct attribute_group snucl_readings_group = {
	.attrs = reading_attrs,
	.is_visible = reading_mode,
};

const struct attribute_group *snucl_device_groups[] = { &device_group, &snucl_readings_group,
							NULL };
