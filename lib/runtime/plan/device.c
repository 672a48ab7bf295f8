// SPDX-License-Identifier: MIT
#include "runtime/plan/device.h"

#include "runtime/memory/directory.h"

/* A share is a multiple of any pattern that fills it. */
#define SHARE_UNIT 128

struct device *device_create(struct holder *const *members, size_t count)
{
	struct device *device = must_zalloc(sizeof(*device) + count * sizeof(*members));

	device->references = 1;
	device->member_count = count;
	for (size_t i = 0; i < count; i++)
		device->members[i] = holder_get(members[i]);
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

struct holder *device_choose(const struct device *device, const struct access *accesses,
			     size_t count)
{
	struct holder *best = device->members[0];
	uint64_t most = 0;

	for (size_t i = 0; device->member_count > 1 && i < device->member_count; i++) {
		struct holder *member = device->members[i];
		uint64_t held = 0;

		if (member->lost)
			continue;
		for (size_t a = 0; a < count; a++)
			if (accesses[a].mode)
				held += directory_bytes_held(accesses[a].memory, &accesses[a].box,
							     member);
		if (best->lost || held > most ||
		    (held == most && member->pending_tasks < best->pending_tasks)) {
			best = member;
			most = held;
		}
	}
	return best;
}

struct holder *device_deal(const struct device *device, struct memory *memory, struct box *range)
{
	uint64_t share = ALIGN_UP(memory_size(memory) / device->member_count + 1, SHARE_UNIT);
	size_t index = range->offset / share;

	*range = box_of_range(range->offset,
			      min_u64(box_end(range), (index + 1) * share) - range->offset);
	if (device->members[index]->lost)
		return device_choose(device, NULL, 0);
	return device->members[index];
}
