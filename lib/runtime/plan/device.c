// SPDX-License-Identifier: MIT
#include "runtime/plan/device.h"

#include "runtime/memory/directory.h"
#include "runtime/plan/planner.h"

struct device *device_create(struct holder *const *members, size_t count)
{
	struct device *device = must_zalloc(sizeof(*device) + count * sizeof(*members));

	device->references = 1;
	device->member_count = count;
	for (size_t i = 0; i < count; i++)
		device->members[i] = holder_get(members[i]);
	shares_init(device);
	return device;
}

struct device *device_get(struct device *device)
{
	device->references++;
	return device;
}

void device_put(struct device *device)
{
	if (--device->references)
		return;
	for (size_t i = 0; i < device->member_count; i++)
		holder_put(device->members[i]);
	task_put(device->last_in_line);
	free(device->shares.members);
	free(device);
}

const char *device_name(const struct device *device)
{
	return device->members[0]->name;
}

bool device_is_lost(const struct device *device)
{
	for (size_t i = 0; i < device->member_count; i++)
		if (!device->members[i]->lost)
			return false;
	return true;
}

bool device_must_split(const struct device *device)
{
	enum split_mode mode = device->members[0]->planner->split.mode;

	return mode == SPLIT_ALWAYS || mode == SPLIT_CHECK;
}

size_t device_member_index(const struct device *device, const struct holder *holder)
{
	size_t index = 0;

	while (index < device->member_count && device->members[index] != holder)
		index++;
	return index;
}

uint64_t device_bytes_sent(const struct device *device)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < device->member_count; i++)
		sum += device->members[i]->bytes_sent;
	return sum;
}

uint64_t device_bytes_received(const struct device *device)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < device->member_count; i++)
		sum += device->members[i]->bytes_received;
	return sum;
}

size_t device_lead(const struct device *device)
{
	for (size_t i = 0; i < device->member_count; i++)
		if (!device->members[i]->lost)
			return i;
	return 0;
}

struct holder *device_choose(const struct device *device, const struct access *accesses,
			     size_t count)
{
	struct holder *best = device->members[device_lead(device)];

	if (device->member_count == 1 || !count)
		return best;
	for (size_t i = 0; i < device->member_count; i++)
		device->members[i]->votes = 0;
	for (size_t i = 0; i < count; i++)
		if (accesses[i].mode)
			directory_vote(&accesses[i]);
	for (size_t i = 0; i < device->member_count; i++)
		if (device->members[i]->votes > best->votes)
			best = device->members[i];
	return best;
}
