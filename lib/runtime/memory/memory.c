// SPDX-License-Identifier: MIT
#include "runtime/memory/memory.h"

#include "protocol/limits.h"

/* Rows of this size go one by one, which spares both ends packing them. */
#define WIDE_ROW (256 * KiB)
/* So do rows further apart than any driver is sure to take. */
#define MAX_PITCH (1024 * MiB)

void memory_init(struct memory *memory, struct object *object, struct planner *planner,
		 const struct memory_layout *layout, const struct box *box, struct memory *parent)
{
	*memory = (struct memory){ .object = object, .layout = *layout, .box = *box };
	if (parent) {
		object_get(parent->object);
		memory->parent = parent;
		memory->root = parent->root;
		memory->box.offset += parent->box.offset;
		return;
	}
	memory->root = memory;
	memory->planner = planner;
	memory->host.layout = *box;
	byte_map_init(&memory->directory, layout->size);
	list_init(&memory->replicas);
}

void memory_destroy(struct memory *memory)
{
	if (memory->parent) {
		object_put(memory->parent->object);
		return;
	}
	byte_map_destroy(&memory->directory);
	host_copy_destroy(memory);
	replicas_destroy(memory);
}

void memory_prefetch(const struct memory *memory)
{
	const struct memory *root = memory->root;

	prefetch(root, sizeof(*root));
	prefetch(memory->object->holders.items, 1);
	prefetch(root->replicas.next, CACHE_LINE);
	byte_map_prefetch(&root->directory);
}

struct scratch_memory {
	struct object object;
	struct memory memory;
};

static void destroy_scratch(struct object *object)
{
	struct scratch_memory *scratch = container_of(object, struct scratch_memory, object);

	memory_destroy(&scratch->memory);
	free(scratch);
}

struct memory *memory_create_scratch(struct planner *planner, uint64_t size)
{
	const struct memory_layout layout = { CL_MEM_OBJECT_BUFFER, .size = size };
	struct scratch_memory *scratch = must_zalloc(sizeof(*scratch));
	struct box box = box_of_range(0, size);

	object_init(&scratch->object, destroy_scratch);
	memory_init(&scratch->memory, &scratch->object, planner, &layout, &box, NULL);
	return &scratch->memory;
}

/* A driver moves only rectangles of an image's own rows and slices. */
static struct box fit_to_image(const struct box *shape, struct box piece)
{
	uint64_t rows_left = shape->rows - piece.offset % shape->slice_pitch / shape->row_pitch;

	if (box_is_range(&piece))
		return box_part(shape, piece.offset, box_size(&piece));
	if (piece.row_pitch != shape->row_pitch ||
	    piece.offset % shape->row_pitch + piece.width > shape->width)
		return box_part(shape, piece.offset, piece.width);
	if (piece.rows > rows_left || piece.slice_pitch != shape->slice_pitch)
		piece.slices = 1;
	piece.rows = min_u64(piece.rows, rows_left);
	piece.slice_pitch = shape->slice_pitch;
	return piece;
}

struct box memory_next_piece(const struct memory *memory, const struct box *box, uint64_t done)
{
	uint64_t limit = MAX_TRANSFER_SIZE;
	struct box piece;

	if (box->width >= WIDE_ROW || box->row_pitch > MAX_PITCH)
		limit = min_u64(limit, box->width - done % box->width);
	piece = box_part(box, done, limit);
	return memory_is_image(memory) ? fit_to_image(&memory->box, piece) : piece;
}
