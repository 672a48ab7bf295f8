// SPDX-License-Identifier: MIT
#include "runtime/memory/host_copy.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/memory/directory.h"
#include "runtime/plan/planner.h"

/* A mapped pointer is aligned for any OpenCL type, and to a page if there is room for one. */
#define MIN_ALIGNMENT 128UL
#define MAX_ALIGNMENT (MIN_ALIGNMENT << (HOST_TINY_SIZES - 1))
/* A smaller copy is over before another thread could use the lock. */
#define MIN_UNLOCKED_COPY KiB

static struct host_cache *cache_of(const struct memory *memory)
{
	return &memory->planner->cache;
}

/* Storage of less than a block comes from the heap, and goes as a whole. */
static bool is_small(const struct memory *memory)
{
	return memory_size(memory) < cache_of(memory)->block_size;
}

static struct host_block *block_at(const struct memory *memory, uint64_t offset)
{
	return &memory->host.blocks[offset / cache_of(memory)->block_size];
}

static struct box range_of(const struct host_block *block)
{
	const struct memory *memory = block->memory;
	uint64_t size = cache_of(memory)->block_size, start = (block - memory->host.blocks) * size;

	return box_of_range(start, min_u64(size, memory_size(memory) - start));
}

#define for_each_block(block, memory, box)                                           \
	for (struct host_block * (block) =                                           \
		     (memory)->host.blocks ? block_at(memory, (box)->offset) : NULL; \
	     (block) && (block) <= block_at(memory, box_end(box) - 1); (block)++)

static unsigned int order_of(size_t size)
{
	unsigned int order = 0;

	while (MIN_ALIGNMENT << order < min_u64(size, MAX_ALIGNMENT))
		order++;
	return order;
}

static char *allocate_small(struct host_cache *cache, size_t size)
{
	unsigned int order = order_of(size);
	size_t alignment = MIN_ALIGNMENT << order;
	void *bytes = cache->spares[order];

	if (!bytes || size > alignment)
		return posix_memalign(&bytes, alignment, max_u64(size, alignment)) ? NULL : bytes;
	cache->spares[order] = *(void **)bytes;
	cache->spare_size -= alignment;
	return bytes;
}

/* Aligned blocks leave holes in the heap, so each new one would cost a search and two faults. */
static void free_small(struct host_cache *cache, void *bytes, size_t size)
{
	unsigned int order = order_of(size);
	size_t alignment = MIN_ALIGNMENT << order;

	if (size > alignment ||
	    cache->spare_size + alignment > min_u64(POOL_SIZE / 4, cache->limit)) {
		free(bytes);
		return;
	}
	*(void **)bytes = cache->spares[order];
	cache->spares[order] = bytes;
	cache->spare_size += alignment;
}

/* Only the blocks that are used will ever take memory. Each can be one huge page. */
static char *allocate_large(size_t size, size_t block_size)
{
	size_t length = ALIGN_UP(size, block_size), slack;
	char *bytes = mmap(NULL, length + block_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return NULL;
	slack = -(uintptr_t)bytes % block_size;
	if (slack)
		munmap(bytes, slack);
	munmap(bytes + slack + length, block_size - slack);
	madvise(bytes + slack, size, MADV_HUGEPAGE);
	return bytes + slack;
}

static bool allocate(struct memory *memory)
{
	uint64_t size = memory_size(memory), block_size = cache_of(memory)->block_size;
	struct host_copy *copy = &memory->host;

	copy->bytes = is_small(memory) ? allocate_small(cache_of(memory), size) :
					 allocate_large(size, block_size);
	if (!copy->bytes)
		return false;
	copy->blocks = is_small(memory) ? &copy->sole_block :
					  must_zalloc(ALIGN_UP(size, block_size) / block_size *
						      sizeof(*copy->blocks));
	for_each_block(block, memory, &memory->box) {
		*block = (struct host_block){ .memory = memory };
		list_init(&block->in_cache);
	}
	return true;
}

void host_copy_publish(struct memory *memory, const struct box *box)
{
	const struct access access = { memory, ACCESS_WRITE, .box = *box };

	directory_commit(&access, memory->planner->host, NULL);
	directory_tidy(&access);
}

void host_copy_borrow(struct memory *memory, char *bytes, const struct box *layout)
{
	memory->host.bytes = bytes;
	memory->host.layout = *layout;
	host_copy_publish(memory, &memory->box);
}

bool host_copy_fill(struct memory *memory, const char *bytes, const struct box *layout)
{
	bool is_long = memory_size(memory) >= MIN_UNLOCKED_COPY;

	if (!allocate(memory))
		return false;
	/* No other thread knows the memory yet. */
	if (is_long)
		runtime_unlock();
	box_pack(layout, bytes, memory->host.bytes);
	if (is_long)
		runtime_lock();
	for_each_block(block, memory, &memory->box)
		block->resident = true;
	host_copy_publish(memory, &memory->box);
	return true;
}

static void leave_cache(struct host_block *block)
{
	if (list_empty(&block->in_cache))
		return;
	list_remove(&block->in_cache);
	cache_of(block->memory)->size -= range_of(block).width;
}

bool host_copy_pin(struct memory *memory, const struct box *box)
{
	if (!memory->host.bytes) {
		if (!allocate(memory))
			return false;
		if (is_small(memory))
			memset(memory->host.bytes, 0, memory_size(memory));
	}
	memory->host.pins++;
	for_each_block(block, memory, box) {
		block->pins++;
		block->resident = true;
		leave_cache(block);
	}
	return true;
}

void host_copy_unpin(struct memory *memory, const struct box *box)
{
	memory->host.pins--;
	for_each_block(block, memory, box)
		block->pins--;
	host_copy_offer(memory, box);
	host_cache_trim(memory->planner);
}

void host_copy_address(const struct memory *memory, bool writes, struct action *action)
{
	const struct box *shape = &memory->box, *layout = &memory->host.layout;
	struct box *box = &action->box;

	action->base = memory->host.bytes;
	action->writes = writes;
	action->gentle =
		host_copy_is_borrowed(&memory->host) && memory->layout.flags & CL_MEM_READ_ONLY;
	if (box_is_range(layout))
		return;
	box->offset = box->offset % shape->row_pitch +
		      box_row(layout, box->offset % shape->slice_pitch / shape->row_pitch,
			      box->offset / shape->slice_pitch);
	box->row_pitch = layout->row_pitch;
	box->slice_pitch = layout->slice_pitch;
}

void host_copy_offer(struct memory *memory, const struct box *box)
{
	for_each_block(block, memory, box) {
		if (block->resident && !block->pins && list_empty(&block->in_cache)) {
			list_append(&cache_of(memory)->blocks, &block->in_cache);
			cache_of(memory)->size += range_of(block).width;
		}
	}
}

/* As a task, it comes after the transfers that still read those addresses, and before any new. */
static void discard(struct memory *memory, const struct box *range, bool frees)
{
	struct action action = { ACTION_DISCARD, .base = memory->host.bytes, .box = *range,
				 .writes = true, .frees = frees };

	if (frees) {
		memory->host.blocks = NULL;
		memory->host.bytes = NULL;
	}
	task_put(task_issue(&(struct draft){ .holder = memory->planner->host }, &action));
}

void host_copy_discard(const struct action *action, uint64_t block_size)
{
	if (!action->frees)
		madvise(action->base + action->box.offset, action->box.width, MADV_DONTNEED);
	else if (action->box.width < block_size)
		free(action->base);
	else
		munmap(action->base, ALIGN_UP(action->box.width, block_size));
}

static void drop_if_spare(struct host_block *block)
{
	struct memory *memory = block->memory;
	/* No transfer may begin or end within a pixel. */
	uint64_t unit = memory->layout.pixel_size ?: 1;
	struct box range = range_of(block);
	uint64_t start = range.offset - range.offset % unit;
	struct box pixels = box_of_range(start, ALIGN_UP(box_end(&range), unit) - start);

	if (!directory_release(memory, &pixels, memory->planner->host))
		return;
	block->resident = false;
	discard(memory, &range, is_small(memory));
}

/* A block that cannot go yet is offered again by the task that makes it spare. */
void host_cache_trim(struct planner *planner)
{
	struct host_cache *cache = &planner->cache;

	if (planner->placing)
		return;
	planner->placing = true;
	while (cache->size > cache->limit) {
		struct host_block *block = list_first(&cache->blocks, struct host_block, in_cache);

		leave_cache(block);
		drop_if_spare(block);
	}
	planner->placing = false;
}

void host_copy_destroy(struct memory *memory)
{
	struct box all = box_span(&memory->box);

	if (!memory->host.blocks)
		return;
	for_each_block(block, memory, &all)
		leave_cache(block);
	if (is_small(memory)) {
		free_small(cache_of(memory), memory->host.bytes, memory_size(memory));
	} else {
		free(memory->host.blocks);
		discard(memory, &all, true);
	}
}
