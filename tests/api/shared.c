// SPDX-License-Identifier: MIT
/* The calls of SVM and USM, on every kind of allocation. */
#include <string.h>
#include <sys/mman.h>

#include "support/shared.h"

/* Several pages, and part of one more. */
#define WORDS 5000UL
#define SIZE (WORDS * sizeof(cl_uint))

static void devices_report_both_grains_but_no_atomics(void **state)
{
	cl_device_id device = rig.devices[0];
	char extensions[4096];

	assert_int_equal(info(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES),
			 CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
	assert_true(info(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL));
	assert_false(info(cl_ulong, clGetDeviceInfo, device,
			  CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
	ok(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof(extensions), extensions, NULL));
	assert_non_null(strstr(extensions, "cl_intel_unified_shared_memory"));
}

static void bytes_follow_the_launches(void **state)
{
	for_each_kind(kind, COARSE) {
		cl_uint *a = counting_shared(kind, WORDS, 0), *b = shared_alloc(kind, SIZE);

		launch_shared(rig.queues[0], "add", a, NULL, .count = WORDS, .value = 1);
		ok(clFinish(rig.queues[0]));
		launch_shared(rig.queues[1], "set", b, a, .count = WORDS, .value = 10);
		ok(clFinish(rig.queues[1]));
		assert_shared_counts(kind, rig.queues[2], b, WORDS, 11);
		assert_shared_counts(kind, rig.queues[2], a, WORDS, 1);
		shared_free(kind, a);
		shared_free(kind, b);
	}
}

static void a_pointer_may_lie_within_or_at_the_end(void **state)
{
	const size_t words = 64 * KiB / sizeof(cl_uint);

	for_each_kind(kind, COARSE) {
		cl_uint *a = counting_shared(kind, words, 0), *next = counting_shared(kind, 8, 0);

		launch_shared(rig.queues[1], "add", a + 3, NULL, .to_at = -3, .count = 100,
			      .value = 7);
		launch_shared(rig.queues[1], "add", a + words, NULL, .to_at = 100 - (cl_uint)words,
			      .count = words - 100, .value = 7);
		ok(clFinish(rig.queues[1]));
		assert_shared_counts(kind, rig.queues[2], a, words, 7);
		assert_shared_counts(kind, rig.queues[2], next, 8, 0);
		shared_free(kind, a);
		shared_free(kind, next);
	}
}

/* NVIDIA's driver refuses the launch, which then changes nothing. */
static void any_pointer_may_be_an_argument(void **state)
{
	cl_uint *a = counting_shared(FINE, WORDS, 0), own;

	launch_shared(rig.queues[0], "add", a, &own, .count = WORDS, .value = 2);
	assert_int_equal(clFinish(rig.queues[0]) != CL_SUCCESS, rig_has_gpu());
	launch_shared(rig.queues[0], "add", a, NULL, .count = WORDS, .value = 1);
	assert_shared_counts(FINE, rig.queues[0], a, WORDS, rig_has_gpu() ? 1 : 3);
	shared_free(FINE, a);
}

static void all_kinds_and_plain_memory_copy_to_each_other(void **state)
{
	static cl_uint own[WORDS], other[WORDS];

	for_each_kind(from_kind, COARSE) {
		cl_uint *from = counting_shared(from_kind, WORDS, 100 * from_kind);

		for_each_kind(to_kind, COARSE) {
			cl_uint *to = shared_alloc(to_kind, SIZE);

			shared_copy(rig.queues[to_kind % 3], to + 1, from + 2, SIZE - 8);
			assert_shared_counts(to_kind, rig.queues[0], to + 1, WORDS - 2,
					     100 * from_kind + 2);
			shared_free(to_kind, to);
		}
		shared_free(from_kind, from);
	}
	count_from(9, own, WORDS);
	shared_copy(rig.queues[1], other, own, SIZE);
	assert_counts_from(9, other, WORDS);
}

static void a_copy_may_go_into_a_mapped_range(void **state)
{
	cl_uint *mapped = counting_shared(COARSE, WORDS, 0),
		*from = counting_shared(FINE, WORDS, 50);

	ok(clEnqueueSVMMap(rig.queues[0], CL_TRUE, CL_MAP_WRITE, mapped, SIZE, 0, NULL, NULL));
	shared_copy(rig.queues[1], mapped, from, SIZE);
	assert_counts_from(50, mapped, WORDS);
	ok(clEnqueueSVMUnmap(rig.queues[0], mapped, 0, NULL, NULL));
	launch_shared(rig.queues[0], "add", mapped, NULL, .count = WORDS, .value = 1);
	assert_shared_counts(COARSE, rig.queues[0], mapped, WORDS, 51);
	shared_free(COARSE, mapped);
	shared_free(FINE, from);
}

static void fills_take_any_pointer(void **state)
{
	const cl_uint pattern[2] = { 7, 8 };
	_Alignas(8) cl_uint own[4] = {};

	for_each_kind(kind, COARSE) {
		cl_uint *a = counting_shared(kind, WORDS, 0);

		ok(clEnqueueSVMMemFill(rig.queues[1], a + 1024, pattern, 8, 8, 0, NULL, NULL));
		ok(usm(EnqueueMemFill)(rig.queues[1], a + 1026, &(cl_uint){ 9 }, 4, 4, 0, NULL,
				       NULL));
		assert_shared_counts(kind, rig.queues[1], a + 1024, 3, 7);
		assert_shared_counts(kind, rig.queues[2], a, 1024, 0);
		assert_shared_counts(kind, rig.queues[2], a + 1027, WORDS - 1027, 1027);
		shared_free(kind, a);
	}
	ok(clEnqueueSVMMemFill(rig.queues[0], own, pattern, 8, 8, 0, NULL, NULL));
	ok(usm(EnqueueMemset)(rig.queues[0], own + 3, 1, 4, 0, NULL, NULL));
	ok(clFinish(rig.queues[0]));
	assert_memory_equal(own, ((cl_uint[]){ 7, 8, 0, 0x01010101 }), sizeof(own));
}

static void a_migration_moves_its_range_alone(void **state)
{
	cl_uint *a = counting_shared(USM_SHARED, WORDS, 0);
	cl_ulong before = bytes_received(1);

	ok(clEnqueueSVMMigrateMem(rig.queues[1], 1, (const void *[]){ a + 8 }, &(size_t){ 400 }, 0,
				  0, NULL, NULL));
	assert_int_equal(bytes_received(1) - before, 400);
	ok(usm(EnqueueMigrateMem)(rig.queues[1], a, SIZE, 0, 0, NULL, NULL));
	ok(usm(EnqueueMemAdvise)(rig.queues[1], a, SIZE, 0, 0, NULL, NULL));
	assert_int_equal(bytes_received(1) - before, SIZE);
	assert_shared_counts(USM_SHARED, rig.queues[1], a, WORDS, 0);
	shared_free(USM_SHARED, a);
}

static void buffers_may_lie_over_allocations(void **state)
{
	for_each_kind(kind, COARSE) {
		cl_uint *a = counting_shared(kind, WORDS, 0), *mapped;
		cl_mem over =
			made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, 8 * KiB, a + 256);
		cl_mem part = sub_buffer(over, KiB, KiB);

		assert_true(info(cl_bool, clGetMemObjectInfo, part, CL_MEM_USES_SVM_POINTER));
		assert_ptr_equal(info(void *, clGetMemObjectInfo, part, CL_MEM_HOST_PTR), a + 512);
		assert_int_equal(info(size_t, clGetMemObjectInfo, part, CL_MEM_OFFSET), KiB);
		assert_null(info(cl_mem, clGetMemObjectInfo, over, CL_MEM_ASSOCIATED_MEMOBJECT));
		launch(rig.queues[1], "add", part, .count = 256, .value = 5);
		assert_shared_counts(kind, rig.queues[1], a + 512, 256, 517);
		assert_holds(rig.queues[2], over, 0, 256, 256);
		launch(rig.queues[0], "add", part, .to_at = 3000, .count = 8, .value = 5);
		assert_shared_counts(kind, rig.queues[0], a + 3512, 8, 3517);
		mapped = map_words(rig.queues[2], part, CL_MAP_WRITE, 4, 4);
		assert_true(kind == USM_DEVICE || mapped == a + 516);
		count_from(70, mapped, 4);
		unmap(rig.queues[2], part, mapped);
		assert_shared_counts(kind, rig.queues[0], a + 516, 4, 70);

		/* Into its own memory, as programs do with CL_MEM_USE_HOST_PTR. */
		launch(rig.queues[0], "add", over, .count = 8, .value = 1);
		ok(clEnqueueReadBuffer(rig.queues[0], over, CL_TRUE, 0, 32, a + 256, 0, NULL,
				       NULL));
		if (kind != USM_DEVICE)
			assert_counts_from(257, a + 256, 8);
		not_made(CL_INVALID_BUFFER_SIZE, clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR,
			 SIZE, a + 1);
		shared_free(kind, a);
		assert_int_equal(word_at(rig.queues[1], part, 4), 70);
		release_memory(part, over);
	}
}

/* The second device need not have shared memory. */
static void a_buffer_over_an_allocation_works_on_any_device(void **state)
{
	cl_uint *a = counting_shared(FINE, WORDS, 0);
	cl_mem over = made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, SIZE, a);

	launch(rig.queues[1], "add", over, .count = WORDS, .value = 5);
	ok(clFinish(rig.queues[1]));
	assert_shared_counts(FINE, rig.queues[0], a, WORDS, 5);
	release_memory(over);
	shared_free(FINE, a);
}

/* Neither PoCL 3.1 nor NVIDIA's driver can use one. */
static void an_image_over_an_allocation_is_right_or_refused(void **state)
{
	cl_program program = build("kernel void peek(image1d_buffer_t image, global uint *to) {\n"
				   "	*to = read_imageui(image, 3).x; }\n",
				   NULL);
	cl_kernel kernel = made(clCreateKernel, program, "peek");
	cl_uint *a = counting_shared(FINE, WORDS, 0), expected;
	cl_mem over = made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, KiB, a);
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = over };
	cl_mem image = made(clCreateImage, rig.context, 0,
			    &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 }, &desc, NULL);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &image));
	ok(clSetKernelArgSVMPointer(kernel, 1, a + 1000));
	ok(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	expected = clFinish(rig.queues[0]) ? 1000 : 3;
	assert_int_equal(a[1000], expected);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	release_memory(image, over);
	shared_free(FINE, a);
}

static void reads_and_writes_take_allocations(void **state)
{
	const size_t origin[3] = {}, rows[3] = { 64, 4, 1 }, pixels[3] = { 16, 4, 1 };

	for_each_kind(kind, COARSE) {
		cl_mem buffer = counting_buffer(WORDS, 1000), image = image_of(16, 4, 0, 0, NULL);
		cl_uint *a = counting_shared(kind, WORDS, 0);
		cl_command_queue queue = rig.queues[1];

		ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 400, a, 0, NULL, NULL));
		launch_shared(queue, "add", a, NULL, .count = 100, .value = 1);
		ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 400, 400, a, 0, NULL, NULL));
		assert_holds(queue, buffer, 100, 100, 1001);

		ok(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, (size_t[]){ 4, 1, 0 },
					   rows, 80, 0, 128, 0, a + 1000, 0, NULL, NULL));
		assert_shared_counts(kind, rig.queues[2], a + 1033 + 96, 16, 1060);
		assert_shared_counts(kind, rig.queues[2], a + 1049, 16, 1049);

		ok(clEnqueueWriteImage(queue, image, CL_FALSE, origin, pixels, 128, 0, a + 2000, 0,
				       NULL, NULL));
		ok(clEnqueueReadImage(queue, image, CL_TRUE, origin, pixels, 0, 0, a + 3000, 0,
				      NULL, NULL));
		assert_shared_counts(kind, rig.queues[0], a + 3048, 16, 2096);
		refused(CL_INVALID_VALUE,
			clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, a + 1, 0, NULL, NULL));
		release_memory(buffer, image);
		shared_free(kind, a);
	}
}

static void allocations_answer_queries(void **state)
{
	static const cl_uint types[KINDS] = { CL_MEM_TYPE_UNKNOWN_INTEL, CL_MEM_TYPE_DEVICE_INTEL,
					      CL_MEM_TYPE_UNKNOWN_INTEL, CL_MEM_TYPE_HOST_INTEL,
					      CL_MEM_TYPE_SHARED_INTEL };
	const cl_mem_properties_intel properties[] = { CL_MEM_ALLOC_FLAGS_INTEL,
						       CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
						       0 };
	clGetMemAllocInfoINTEL_fn ask = usm(GetMemAllocInfo);
	char *a;

	for_each_kind(kind, COARSE) {
		a = shared_alloc(kind, 100);
		assert_int_equal(info(cl_uint, ask, rig.context, a + 99, CL_MEM_ALLOC_TYPE_INTEL),
				 types[kind]);
		assert_null(info(void *, ask, rig.context, a + 100, CL_MEM_ALLOC_BASE_PTR_INTEL));
		shared_free(kind, a);
		assert_int_equal(info(cl_uint, ask, rig.context, a, CL_MEM_ALLOC_TYPE_INTEL),
				 CL_MEM_TYPE_UNKNOWN_INTEL);
	}
	a = made(usm(SharedMemAlloc), rig.context, rig.devices[1], properties, 100, 4096);
	assert_ptr_equal(info(void *, ask, rig.context, a + 50, CL_MEM_ALLOC_BASE_PTR_INTEL), a);
	assert_int_equal(info(size_t, ask, rig.context, a + 50, CL_MEM_ALLOC_SIZE_INTEL), 100);
	assert_ptr_equal(info(void *, ask, rig.context, a, CL_MEM_ALLOC_DEVICE_INTEL),
			 rig.devices[1]);
	assert_int_equal(info(cl_ulong, ask, rig.context, a, CL_MEM_ALLOC_FLAGS_INTEL),
			 properties[1]);
	shared_free(USM_SHARED, a);
	not_made(CL_INVALID_PROPERTY, usm(HostMemAlloc), rig.context, properties, 100, 0);
}

static void wrong_calls_are_refused(void **state)
{
	cl_uint *a = counting_shared(COARSE, WORDS, 0), *hidden = shared_alloc(USM_DEVICE, 8), own;
	cl_kernel kernel = kernel_for(&(struct work){ .kernel = "add" });
	cl_command_queue queue = rig.queues[0];

	assert_null(clSVMAlloc(rig.context, 0, 0, 0));
	assert_null(clSVMAlloc(rig.context, 0, 8, 3));
	assert_null(clSVMAlloc(rig.context, 0, SIZE_MAX, 0));
	assert_null(
		clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 8, 0));
	not_made(CL_INVALID_DEVICE, usm(DeviceMemAlloc), rig.context, NULL, NULL, 8, 0);
	refused(CL_INVALID_VALUE, usm(MemFree)(rig.context, a + 1));
	refused(CL_INVALID_VALUE,
		clEnqueueSVMFree(queue, 1, (void *[]){ &own }, NULL, NULL, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, &own, 4, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, hidden, 4, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, a + 1, SIZE, 0, NULL, NULL));
	refused(CL_INVALID_VALUE, clEnqueueSVMUnmap(queue, a, 0, NULL, NULL));
	refused(CL_MEM_COPY_OVERLAP,
		clEnqueueSVMMemcpy(queue, CL_TRUE, a + 1, a, 8, 0, NULL, NULL));
	refused(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, hidden, a, 12, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueSVMMemFill(queue, (char *)a + 2, &own, 4, 4, 0, NULL, NULL));
	refused(CL_INVALID_ARG_VALUE, clSetKernelArgSVMPointer(kernel, 2, a));
	refused(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof(hidden), &hidden));
	refused(CL_INVALID_OPERATION,
		clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
				    sizeof(cl_bool), &(cl_bool){ CL_TRUE }));
	assert_shared_counts(COARSE, queue, a, WORDS, 0);
	ok(clReleaseKernel(kernel));
	shared_free(COARSE, a);
	shared_free(USM_DEVICE, hidden);
}

static bool is_live(const void *pointer)
{
	return !clEnqueueSVMMigrateMem(rig.queues[2], 1, &pointer, NULL, CL_MIGRATE_MEM_OBJECT_HOST,
				       0, NULL, NULL);
}

static void CL_CALLBACK look_and_free(cl_command_queue queue, cl_uint count, void *pointers[],
				      void *seen)
{
	*(cl_uint *)seen = *(cl_uint *)pointers[0];
	clSVMFree(rig.context, pointers[0]);
}

static void a_command_frees_in_its_turn(void **state)
{
	void *a = counting_shared(FINE, 8, 0), *b = counting_shared(FINE, 8, 0);
	cl_event gate = made(clCreateUserEvent, rig.context);
	cl_uint seen = 0;

	launch_shared(rig.queues[0], "add", a, NULL, .count = 8, .value = 3, .wait_count = 1,
		      .wait_list = &gate);
	ok(clEnqueueSVMFree(rig.queues[0], 1, &a, look_and_free, &seen, 0, NULL, NULL));
	ok(clEnqueueSVMFree(rig.queues[0], 1, &b, NULL, NULL, 0, NULL, NULL));
	assert_true(is_live(a) && is_live(b));
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	ok(clFinish(rig.queues[0]));
	assert_int_equal(seen, 3);
	assert_false(is_live(a) || is_live(b));
	release_events(gate);
}

static void a_blocking_free_waits_for_commands(void **state)
{
	cl_uint *a = counting_shared(USM_DEVICE, WORDS, 4), *b = shared_alloc(USM_HOST, SIZE);

	ok(usm(EnqueueMemcpy)(rig.queues[1], CL_FALSE, b, a, SIZE, 0, NULL, NULL));
	ok(usm(MemBlockingFree)(rig.context, a));
	assert_counts_from(4, b, WORDS);
	shared_free(USM_HOST, b);
}

static void addresses_are_used_again_with_no_trace(void **state)
{
	static const cl_uint zeros[WORDS];
	static cl_uint copy[WORDS];

	for_each_kind(kind, COARSE) {
		cl_uint *first = counting_shared(kind, WORDS, 1), *again;

		launch_shared(rig.queues[1], "add", first, NULL, .count = WORDS, .value = 1);
		/* Until every worker has reported, a transfer may hold the allocation. */
		all_bytes_received();
		shared_free(kind, first);
		again = shared_alloc(kind, SIZE);
		assert_ptr_equal(again, first);
		if (kind >= FINE)
			assert_memory_equal(again, zeros, SIZE);
		shared_copy(rig.queues[1], copy, again, SIZE);
		assert_memory_equal(copy, zeros, SIZE);
		shared_free(kind, again);
		all_bytes_received();
	}
}

static void a_clash_with_the_programs_mapping_is_an_error(void **state)
{
	char *address = shared_alloc(COARSE, 8);

	shared_free(COARSE, address);
	assert_ptr_equal(mmap(address, 1, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
			 address);
	*address = 5;
	not_made(CL_OUT_OF_RESOURCES, usm(DeviceMemAlloc), rig.context, rig.devices[0], NULL, 8, 0);
	assert_int_equal(*address, 5);
	ok(munmap(address, 1));
	shared_free(COARSE, shared_alloc(COARSE, 8));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clash_with_the_programs_mapping_is_an_error),
		cmocka_unit_test(addresses_are_used_again_with_no_trace),
		cmocka_unit_test(devices_report_both_grains_but_no_atomics),
		cmocka_unit_test(bytes_follow_the_launches),
		cmocka_unit_test(a_pointer_may_lie_within_or_at_the_end),
		cmocka_unit_test(any_pointer_may_be_an_argument),
		cmocka_unit_test(all_kinds_and_plain_memory_copy_to_each_other),
		cmocka_unit_test(a_copy_may_go_into_a_mapped_range),
		cmocka_unit_test(fills_take_any_pointer),
		cmocka_unit_test(a_migration_moves_its_range_alone),
		cmocka_unit_test(buffers_may_lie_over_allocations),
		cmocka_unit_test(a_buffer_over_an_allocation_works_on_any_device),
		cmocka_unit_test(an_image_over_an_allocation_is_right_or_refused),
		cmocka_unit_test(reads_and_writes_take_allocations),
		cmocka_unit_test(allocations_answer_queries),
		cmocka_unit_test(wrong_calls_are_refused),
		cmocka_unit_test(a_command_frees_in_its_turn),
		cmocka_unit_test(a_blocking_free_waits_for_commands),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
