// SPDX-License-Identifier: MIT
/* Queues, memories, kernels and boxes for the planner's tests. */
#include "../../../support/random.h"
#include "fake.h"

uint64_t pick(uint64_t count)
{
	return next_random(&fake.random) % count;
}

void take_seeds(int argc, char **argv, uint64_t *count, uint64_t *first)
{
	if (argc > 1)
		*count = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		*first = strtoull(argv[2], NULL, 10);
}

struct queue *queue_on(size_t first, size_t count, bool out_of_order)
{
	struct device *device = device_create(fake.workers + first, count);
	struct queue *queue = queue_create_private(device);

	queue->out_of_order = out_of_order;
	device_put(device);
	return queue;
}

struct memory *memory_of(const struct box *shape)
{
	struct memory *memory = memory_create_scratch(&fake.planner, box_size(shape));

	if (shape->rows > 1) {
		memory->layout.type = CL_MEM_OBJECT_IMAGE3D;
		memory->layout.pixel_size = 4;
		memory->box = memory->host.layout = *shape;
	}
	return memory;
}

const struct operation *kernel_of(const struct access *accesses, size_t count)
{
	struct operation *kernel =
		operation_create(OPERATION_LAUNCH, "kernel", count, count, 0, NULL);

	for (size_t i = 0; i < count; i++) {
		operation_hold(kernel, accesses[i].memory->object);
		operation_access(kernel, accesses[i].memory, accesses[i].mode, &accesses[i].box);
	}
	return kernel;
}

void kernel_run(const struct access *accesses, size_t count, uint8_t *const *bytes)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < count; i++)
		for (uint64_t n = 0;
		     accesses[i].mode & ACCESS_READ && n < box_size(&accesses[i].box); n++)
			sum = sum * 31 + bytes[i][box_byte(&accesses[i].box, n)];
	for (size_t i = 0; i < count; i++)
		for (uint64_t n = 0;
		     accesses[i].mode & ACCESS_WRITE && n < box_size(&accesses[i].box); n++)
			if (accesses[i].mode == ACCESS_WRITE || n % 3 == 0)
				bytes[i][box_byte(&accesses[i].box, n)] =
					(sum + n) * 2654435761U >> 24;
}

/* Few pitches, so that boxes often share one, divide each other's, or clash. */
struct box random_box(uint64_t limit)
{
	static const uint64_t pitches[] = { 2, 3, 4, 8, 12, 64, 100, 128, 1000 };

	for (;;) {
		struct box box = box_of_range(0, 1 + pick(pick(2) ? limit : 200));

		if (pick(3)) {
			box.row_pitch = pitches[pick(ARRAY_SIZE(pitches))];
			box.width = 1 + pick(box.row_pitch);
			box.rows = 1 + pick(pick(2) ? limit / box.row_pitch + 1 : 6);
			box.slice_pitch = box.row_pitch * (box.rows + pick(3));
			box.slices = pick(3) ? 1 : 1 + pick(5);
		}
		if (box_fits(&box, limit)) {
			box.offset = pick(4) ? pick(limit - box_end(&box) + 1) : 0;
			return box;
		}
	}
}
