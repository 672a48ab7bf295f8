// SPDX-License-Identifier: MIT
#include "runtime/shared/allocation.h"

#include <errno.h>
#include <sys/mman.h>

#include "protocol/addresses.h"
#include "runtime/plan/planner.h"
#include "runtime/shared/layout.h"
#include "runtime/shared/pages.h"
#include "runtime/shared/refresh.h"
#include "runtime/shared/twin.h"

static struct tree_node *allocations;
static struct address_layout plain = LAYOUT_INIT(SHARED_START, FINE_GRAINED_START),
			     fine_grained = LAYOUT_INIT(FINE_GRAINED_START, SHARED_END);

static struct address_layout *layout_for(const struct allocation *allocation)
{
	return allocation->kind == ALLOCATION_FINE ? &fine_grained : &plain;
}

static int map_plain(struct allocation *allocation)
{
	struct memory *memory = &allocation->memory;
	bool is_coarse = allocation->kind == ALLOCATION_COARSE;
	int error = shared_map(memory->address, memory_size(memory),
			       is_coarse ? PROT_READ | PROT_WRITE : PROT_NONE);

	/* On a CPU's own driver, programs get away with filling it before any map. */
	if (!error && is_coarse)
		host_copy_borrow(memory, memory->address, &memory->box);
	return error;
}

static int map_fine_grained(struct allocation *allocation, const struct fabric_device *device)
{
	static const struct sharing_ops ops = { twin_publish_for, refresh_note_writes };
	struct memory *memory = &allocation->memory;

	if (!host_copy_pin(memory, &memory->box))
		return ENOMEM;
	memory->planner->sharing = &ops;
	refresh_start(device);
	return pages_map(allocation);
}

int allocation_init(struct allocation *allocation, struct object *object, enum allocation_kind kind,
		    uint64_t size, cl_mem_flags kernel_access, const struct fabric_device *device)
{
	const struct memory_layout layout = { CL_MEM_OBJECT_BUFFER, .size = size,
					      .flags = kernel_access };
	struct memory *memory = &allocation->memory;
	struct box box = box_of_range(0, size);
	uint64_t address;
	int error;

	*allocation = (struct allocation){ .kind = kind };
	address = layout_take(layout_for(allocation), shared_extent(size));
	if (!address)
		return ENOSPC;
	memory_init(memory, object, runtime_planner(), &layout, &box, NULL);
	memory->address = (char *)(uintptr_t)address;
	list_init(&allocation->in_stale);
	error = kind == ALLOCATION_FINE ? map_fine_grained(allocation, device) :
					  map_plain(allocation);
	if (error) {
		memory_destroy(memory);
		layout_give(layout_for(allocation), address, shared_extent(size));
		return error;
	}
	allocation->by_address.key = address;
	tree_insert(&allocations, &allocation->by_address);
	return 0;
}

void allocation_destroy(struct allocation *allocation)
{
	struct memory *memory = &allocation->memory;
	uint64_t extent = shared_extent(memory_size(memory));

	tree_remove(&allocations, &allocation->by_address);
	list_remove(&allocation->in_stale);
	if (allocation->kind == ALLOCATION_FINE)
		pages_unmap(allocation);
	else
		munmap(memory->address, extent);
	layout_give(layout_for(allocation), (uintptr_t)memory->address, extent);
	vector_free(&allocation->mapped);
	memory_destroy(memory);
}

struct allocation *allocation_around(const void *pointer)
{
	uint64_t address = (uintptr_t)pointer;
	struct tree_node *node = address < SHARED_END ? tree_floor(allocations, address) : NULL;
	struct allocation *allocation;

	if (!node)
		return NULL;
	allocation = container_of(node, struct allocation, by_address);
	return address - node->key < shared_extent(memory_size(&allocation->memory)) ? allocation :
										       NULL;
}

struct allocation *allocation_at(const void *pointer)
{
	struct allocation *allocation = allocation_around(pointer);

	if (!allocation ||
	    (uintptr_t)pointer - allocation->by_address.key > memory_size(&allocation->memory))
		return NULL;
	return allocation;
}

void allocation_note_map(struct allocation *allocation, const struct box *box)
{
	vector_push(&allocation->mapped, box_span(box));
}

void allocation_note_unmap(struct allocation *allocation, const struct box *box)
{
	struct box span = box_span(box), *mapped;

	vector_for_each(mapped, &allocation->mapped) {
		if (mapped->offset == span.offset && mapped->width == span.width) {
			*mapped = vector_pop(&allocation->mapped);
			return;
		}
	}
}

bool allocation_is_mapped(const struct allocation *allocation, const struct box *box)
{
	const struct box *mapped;

	vector_for_each(mapped, &allocation->mapped)
		if (boxes_overlap(mapped, box))
			return true;
	return false;
}
