// SPDX-License-Identifier: MIT
/* Kernels that find their way through shared memory by pointers that are not their arguments. */
#include <string.h>

#include "support/shared.h"

#define NODES 40
#define ITEMS 64
#define WORDS (8 * ITEMS)

struct node {
	struct node *next;
	cl_ulong value;
};

static const char source[] =
	"struct node { global struct node *next; ulong value; };\n"
	"struct wrapped { uint step; ulong first; };\n"
	"static void walk(global struct node *at, ulong step) {\n"
	"	for (; at; at = at->next) at->value += step; }\n"
	"kernel void from_argument(global void *first) { walk(first, 1); }\n"
	"kernel void from_value(struct wrapped w) { walk((global void *)w.first, w.step); }\n"
	"kernel void tie(global void *from, global void *to) {\n"
	"	((global struct node *)from)->next = to; }\n"
	"kernel void bump(global ulong *node) { node[1]++; }\n"
	"struct ends { ulong to, from; };\n"
	"#define i (long)get_global_id(0)\n"
	"kernel void mirror(struct ends e) {\n"
	"	if (e.from) ((global uint *)e.to)[i] = ((global uint *)e.from)[-1 - i] + 1; }\n"
	"kernel void scatter(global uint *to, global int *index) { to[index[i]] += i; }\n"
	"kernel void askew(global uint *to, global int *index) { to[index[i]] += i; }\n"
	"kernel void astray(struct ends e, uint may) {\n"
	"	((global uint *)e.to)[i] = may ? *(global uint *)e.from : i; }\n";

static cl_program program;
static struct node *nodes[NODES];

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

static void run(cl_kernel kernel, cl_uint device)
{
	ok(clEnqueueTask(rig.queues[device], kernel, 0, NULL, NULL));
	ok(clFinish(rig.queues[device]));
}

/* Each node is an allocation, and the devices take turns to link them. */
static void make_list(enum kind kind)
{
	cl_kernel tie = made(clCreateKernel, program, "tie");

	for (size_t i = 0; i < NODES; i++) {
		nodes[i] = shared_alloc(kind, sizeof(struct node));
		shared_copy(rig.queues[0], nodes[i], &(struct node){ .value = i },
			    sizeof(struct node));
	}
	for (size_t i = 0; i + 1 < NODES; i++) {
		ok(clSetKernelArgSVMPointer(tie, 0, nodes[i]));
		ok(usm(SetKernelArgMemPointer)(tie, 1, nodes[i + 1]));
		run(tie, i % 3);
	}
	ok(clReleaseKernel(tie));
}

static void check_and_free_list(enum kind kind, cl_ulong added)
{
	for (size_t i = 0; i < NODES; i++) {
		struct node node;

		if (kind >= FINE)
			node = *nodes[i];
		else
			shared_copy(rig.queues[0], &node, nodes[i], sizeof(node));
		assert_ptr_equal(node.next, i + 1 < NODES ? nodes[i + 1] : NULL);
		assert_int_equal(node.value, i + added);
		shared_free(kind, nodes[i]);
	}
}

static void allow_all_unified(cl_kernel kernel)
{
	for (cl_uint name = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
	     name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL; name++)
		ok(clSetKernelExecInfo(kernel, name, sizeof(cl_bool), &(cl_bool){ CL_TRUE }));
}

static void a_list_is_walked_on_every_device(void **state)
{
	for_each_kind(kind, COARSE) {
		cl_kernel kernel = made(clCreateKernel, program, "from_argument"), clone;

		make_list(kind);
		ok(clSetKernelArgSVMPointer(kernel, 0, nodes[0]));
		if (kind == COARSE || kind == FINE)
			ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
					       sizeof(nodes) - sizeof(void *), nodes + 1));
		else
			allow_all_unified(kernel);
		clone = made(clCloneKernel, kernel);
		run(kernel, 0);
		run(clone, 1);
		run(kernel, 2);
		check_and_free_list(kind, 3);
		release_each(cl_kernel, clReleaseKernel, kernel, clone);
	}
}

static void a_pointer_may_come_within_a_value(void **state)
{
	cl_kernel kernel = made(clCreateKernel, program, "from_value");
	struct {
		cl_uint step;
		void *first;
	} wrapped = { .step = 5 };

	make_list(USM_SHARED);
	wrapped.first = nodes[0];
	ok(clSetKernelArg(kernel, 0, sizeof(wrapped), &wrapped));
	ok(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
			       sizeof(nodes) - sizeof(void *), nodes + 1));
	run(kernel, 1);
	check_and_free_list(USM_SHARED, 5);
	ok(clReleaseKernel(kernel));
}

static void flags_move_nothing_for_a_kernel_that_follows_no_pointer(void **state)
{
	cl_uint *untouched = counting_shared(USM_SHARED, MiB, 0);
	struct node *node = shared_alloc(USM_SHARED, sizeof(*node));
	cl_kernel kernel = made(clCreateKernel, program, "bump");
	cl_ulong before = all_bytes_received();

	node->value = 1;
	allow_all_unified(kernel);
	ok(clSetKernelArgSVMPointer(kernel, 0, node));
	run(kernel, 1);
	assert_int_equal(node->value, 2);
	assert_in_range(all_bytes_received() - before, 1, 4 * KiB);
	ok(clReleaseKernel(kernel));
	shared_free(USM_SHARED, node);
	shared_free(USM_SHARED, untouched);
}

struct ends {
	const void *to, *from;
};

static void run_items(cl_kernel kernel, cl_uint device)
{
	ok(clEnqueueNDRangeKernel(rig.queues[device], kernel, 1, NULL, &(size_t){ ITEMS },
				  &(size_t){ GROUP_SIZE }, 0, NULL, NULL));
	ok(clFinish(rig.queues[device]));
	ok(clReleaseKernel(kernel));
}

static cl_kernel with_ends(const char *name, const void *to, const void *from)
{
	cl_kernel kernel = made(clCreateKernel, program, name);

	ok(clSetKernelArg(kernel, 0, sizeof(struct ends), &(struct ends){ to, from }));
	return kernel;
}

static void inner_and_interior_pointers_move_only_what_is_touched(void **state)
{
	const size_t words = MiB / sizeof(cl_uint);
	cl_uint *from = counting_shared(USM_SHARED, words, 0);
	cl_uint *to = counting_shared(USM_SHARED, words, 0);
	cl_kernel kernel = with_ends("mirror", to + 1000, from + words);
	cl_ulong before = all_bytes_received();

	allow_all_unified(kernel);
	run_items(kernel, 1);
	run_items(with_ends("mirror", to, NULL), 2);
	launch_shared(rig.queues[2], "set", to + 5064, from + 64, .to_at = -64, .from_at = -64,
		      .count = ITEMS);
	assert_in_range(all_bytes_received() - before, 1, 16 * KiB);
	for (size_t i = 0; i < ITEMS; i++)
		assert_int_equal(to[1000 + i], words - i);
	assert_counts_from(0, to + 5000, ITEMS);
	shared_free(USM_SHARED, from);
	shared_free(USM_SHARED, to);
}

static void an_inner_pointer_may_lead_nowhere(void **state)
{
	cl_uint *to = counting_shared(FINE, ITEMS, 7);
	cl_kernel kernel = with_ends("astray", to, &to);

	ok(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){ 0 }));
	run_items(kernel, 1);
	assert_counts_from(0, to, ITEMS);
	shared_free(FINE, to);
}

/* Its pointer is in the middle of the elements that it updates. A CPU forgives one that is @askew. */
static void scatter(char *arena, char *reference, cl_int *index, size_t at, bool askew,
		    uint64_t *random)
{
	cl_kernel kernel = made(clCreateKernel, program, askew ? "askew" : "scatter");
	size_t turn = next_random(random), start = (at + ITEMS / 2) * sizeof(cl_uint) + 2 * askew;

	for (size_t i = 0; i < ITEMS; i++) {
		cl_uint word;
		char *place;

		index[i] = (cl_int)((i * 37 + turn) % ITEMS) - ITEMS / 2;
		place = reference + start + index[i] * (ptrdiff_t)sizeof(word);
		memcpy(&word, place, sizeof(word));
		word += i;
		memcpy(place, &word, sizeof(word));
	}
	ok(clSetKernelArgSVMPointer(kernel, 0, arena + start));
	ok(clSetKernelArgSVMPointer(kernel, 1, index));
	run_items(kernel, next_random(random) % 3);
}

static void random_pointers_into_one_allocation_match_a_reference(void **state)
{
	for (uint64_t seed = 1; seed <= 3; seed++) {
		cl_uint *arena = counting_shared(FINE, WORDS, 0), reference[WORDS];
		cl_int *index = shared_alloc(FINE, ITEMS * sizeof(*index));
		uint64_t random = seed;

		count_from(0, reference, WORDS);
		for (int step = 0; step < 30; step++) {
			size_t low = next_random(&random) % (WORDS / 2 - ITEMS);
			size_t high = WORDS - ITEMS - next_random(&random) % (WORDS / 2 - ITEMS);
			size_t to = step % 2 ? low : high, end = (step % 2 ? high : low) + ITEMS;

			for (size_t i = 0; i < ITEMS; i++)
				reference[to + i] = reference[end - 1 - i] + 1;
			run_items(with_ends("mirror", arena + to, arena + end),
				  next_random(&random) % 3);
			scatter((char *)arena, (char *)reference, index, low,
				step % 3 == 0 && !rig_has_gpu(), &random);
			if (step % 5 == 4 && memcmp(arena, reference, sizeof(reference)) != 0)
				fail_msg("seed %lu, step %d", seed, step);
		}
		shared_free(FINE, arena);
		shared_free(FINE, index);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_is_walked_on_every_device),
		cmocka_unit_test(a_pointer_may_come_within_a_value),
		cmocka_unit_test(flags_move_nothing_for_a_kernel_that_follows_no_pointer),
		cmocka_unit_test(inner_and_interior_pointers_move_only_what_is_touched),
		cmocka_unit_test(an_inner_pointer_may_lead_nowhere),
		cmocka_unit_test(random_pointers_into_one_allocation_match_a_reference),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
