// SPDX-License-Identifier: MIT
/* Kernels that find their way through shared memory by pointers that are not their arguments. */
#include "support/shared.h"

#define NODES 40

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
	"kernel void bump(global ulong *node) { node[1]++; }\n";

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_is_walked_on_every_device),
		cmocka_unit_test(a_pointer_may_come_within_a_value),
		cmocka_unit_test(flags_move_nothing_for_a_kernel_that_follows_no_pointer),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
