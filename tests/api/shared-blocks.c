// SPDX-License-Identifier: MIT
/* Allocations of many sizes that come and go, beside buffers. On a GPU they lie in slabs. */
#include <stdlib.h>

#include "protocol/addresses.h"
#include "support/shared.h"

#define SLOTS 6
#define STEPS 60
#define WORDS 64

static const char source[] =
	"kernel void note(global ulong *at, global ulong *out) { *out = (ulong)at; }\n"
	"kernel void follow(global ulong *at, global ulong *out) { *out = *(global uint *)*at; }\n";

static cl_program program;

static int set_up(void **state)
{
	rig_open(state);
	program = build(source, NULL);
	return 0;
}

static int tear_down(void **state)
{
	ok(clReleaseProgram(program));
	return rig_close(state);
}

/* Its first argument is set. */
static cl_ulong result_of(cl_kernel kernel)
{
	cl_mem out = buffer_of(sizeof(cl_ulong));
	cl_ulong result;

	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
	ok(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	ok(clEnqueueReadBuffer(rig.queues[0], out, CL_TRUE, 0, sizeof(result), &result, 0, NULL,
			       NULL));
	release_memory(out);
	return result;
}

static void assert_same_address(const char *pointer)
{
	cl_kernel kernel = made(clCreateKernel, program, "note");

	ok(clSetKernelArgSVMPointer(kernel, 0, pointer));
	assert_int_equal(result_of(kernel), (uintptr_t)pointer);
	ok(clReleaseKernel(kernel));
}

struct slot {
	cl_uint *words;
	size_t size;
	cl_uint value;
};

static cl_uint *last_words(const struct slot *slot)
{
	return slot->words + slot->size / sizeof(cl_uint) - WORDS;
}

/* Adding shows that it starts as zeros. */
static void fill_slot(struct slot *slot, size_t size, cl_uint value)
{
	*slot = (struct slot){ shared_alloc(USM_DEVICE, size), size, value };
	launch_shared(rig.queues[0], "add", slot->words, NULL, .count = WORDS, .value = value);
	launch_shared(rig.queues[0], "add", last_words(slot), NULL, .count = WORDS, .value = value);
	assert_same_address((char *)slot->words + size);
}

static void empty_slot(struct slot *slot)
{
	cl_uint first, last;

	shared_copy(rig.queues[0], &first, slot->words, sizeof(first));
	shared_copy(rig.queues[0], &last, last_words(slot) + WORDS - 1, sizeof(last));
	assert_int_equal(first, slot->value);
	assert_int_equal(last, slot->value);
	shared_free(USM_DEVICE, slot->words);
	slot->words = NULL;
}

static void random_sizes_keep_their_addresses_and_bytes(void **state)
{
	static const size_t sizes[] = { KiB,	  SHARED_UNIT,	      5 * MiB,	    20 * MiB,
					31 * MiB, SHARED_BLOCK - KiB, SHARED_BLOCK, 70 * MiB };
	struct slot slots[SLOTS] = {};
	uint64_t random = 1;

	for (cl_uint step = 1; step <= STEPS; step++) {
		struct slot *slot = &slots[next_random(&random) % SLOTS];

		if (slot->words)
			empty_slot(slot);
		else
			fill_slot(slot, sizes[next_random(&random) % ARRAY_SIZE(sizes)], step);
	}
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		if (slot->words)
			empty_slot(slot);
}

static void many_small_allocations_fill_more_than_a_block(void **state)
{
	static struct slot slots[SHARED_BLOCK / SHARED_UNIT + 8];

	for (cl_uint i = 0; i < ARRAY_SIZE(slots); i++) {
		slots[i] = (struct slot){ shared_alloc(USM_DEVICE, KiB), KiB, i };
		ok(clEnqueueSVMMemFill(rig.queues[0], slots[i].words, &i, sizeof(i), KiB, 0, NULL,
				       NULL));
	}
	for (cl_uint i = 0; i < ARRAY_SIZE(slots); i++)
		empty_slot(&slots[i]);
}

/* With a view, a buffer gets its memory at once. */
static cl_mem buffer_in_use(size_t size)
{
	cl_mem buffer = buffer_of(size), view = sub_buffer(buffer, 0, KiB);

	launch(rig.queues[0], "add", view, .count = 1);
	ok(clFinish(rig.queues[0]));
	release_memory(view);
	return buffer;
}

static void a_released_buffer_does_not_draw_allocations_away(void **state)
{
	cl_mem large = buffer_in_use(4 * SHARED_BLOCK + 2 * MiB), small = buffer_in_use(28 * MiB);
	struct slot slots[2];

	release_memory(large);
	fill_slot(&slots[0], KiB, 1);
	fill_slot(&slots[1], SHARED_BLOCK, 2);
	empty_slot(&slots[0]);
	empty_slot(&slots[1]);
	release_memory(small);
}

static void an_argument_is_a_pointer_and_a_buffer_by_turns(void **state)
{
	cl_uint *words = counting_shared(COARSE, WORDS, 0);
	cl_mem buffer = counting_buffer(WORDS, 0);

	for (int round = 0; round < 2; round++) {
		launch_shared(rig.queues[0], "add", words, NULL, .count = WORDS, .value = 1);
		launch(rig.queues[0], "add", buffer, .count = WORDS, .value = 1);
		launch_shared(rig.queues[0], "set", words, words, .count = WORDS, .value = 1);
		launch_shared(rig.queues[0], "set", NULL, words, .to = buffer, .count = WORDS);
		launch_shared(rig.queues[0], "set", words, NULL, .from = buffer, .count = WORDS,
			      .value = 1);
	}
	assert_shared_counts(COARSE, rig.queues[0], words, WORDS, 6);
	assert_holds(rig.queues[0], buffer, 0, WORDS, 5);
	shared_free(COARSE, words);
	release_memory(buffer);
}

static void a_kernel_outlives_what_it_has_reached(void **state)
{
	cl_kernel kernel = made(clCreateKernel, program, "follow");
	void **link = shared_alloc(FINE, sizeof(*link));

	ok(clSetKernelArgSVMPointer(kernel, 0, link));
	for (cl_uint round = 1; round <= 2; round++) {
		struct slot slot;

		fill_slot(&slot, (3 + round) * SHARED_BLOCK, round);
		*link = last_words(&slot);
		ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(*link), link));
		assert_int_equal(result_of(kernel), round);
		empty_slot(&slot);
	}
	ok(clReleaseKernel(kernel));
	shared_free(FINE, link);
}

static void a_launch_that_finds_no_room_spoils_no_address(void **state)
{
	cl_uint *large = shared_alloc(USM_DEVICE, 8 * SHARED_BLOCK);
	struct slot slot;

	launch_shared(rig.queues[0], "add", large, NULL, .count = 1);
	refused(getenv("STAND_IN_SVM") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS,
		clFinish(rig.queues[0]));
	shared_free(USM_DEVICE, large);
	fill_slot(&slot, SHARED_BLOCK, 1);
	empty_slot(&slot);
}

/* As SYCL's launches over a range have none. */
static void a_launch_needs_no_local_size(void **state)
{
	const size_t count = 64 * KiB;
	cl_uint *words = counting_shared(USM_DEVICE, count, 0);
	cl_kernel kernel =
		kernel_for(&(struct work){ .kernel = "add", .count = count, .value = 1 });

	ok(clSetKernelArgSVMPointer(kernel, 0, words));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
	assert_shared_counts(USM_DEVICE, rig.queues[0], words, count, 1);
	ok(clReleaseKernel(kernel));
	shared_free(USM_DEVICE, words);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_released_buffer_does_not_draw_allocations_away),
		cmocka_unit_test(random_sizes_keep_their_addresses_and_bytes),
		cmocka_unit_test(many_small_allocations_fill_more_than_a_block),
		cmocka_unit_test(an_argument_is_a_pointer_and_a_buffer_by_turns),
		cmocka_unit_test(a_kernel_outlives_what_it_has_reached),
		cmocka_unit_test(a_launch_that_finds_no_room_spoils_no_address),
		cmocka_unit_test(a_launch_needs_no_local_size),
	};

	return run_matching(argv[1], tests, set_up, tear_down);
}
