// SPDX-License-Identifier: MIT
/* SNUCL_HOST_MEMORY=shared: a program uses its own pointer, and never maps it. */
#include <stdlib.h>

#include "support/rig.h"

#define WORDS 20000

static cl_uint words[WORDS];

static cl_mem share_words(void)
{
	for (cl_uint i = 0; i < WORDS; i++)
		words[i] = i;
	return made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, sizeof(words), words);
}

static void each_wait_hands_the_memory_back(void **state)
{
	cl_mem buffer = share_words(), other = counting_buffer(1, 0);
	cl_event event;

	launch(rig.queues[0], "add", buffer, .count = WORDS, .value = 5);
	ok(clFinish(rig.queues[0]));
	assert_int_equal(words[WORDS - 1], WORDS + 4);

	words[7] = 100;
	launch(rig.queues[0], "add", buffer, .count = WORDS, .value = 1, .event = &event);
	ok(clWaitForEvents(1, &event));
	assert_int_equal(words[7], 101);

	words[7] = 200;
	launch(rig.queues[1], "add", buffer, .to_at = 7, .count = 1, .value = 1);
	word_at(rig.queues[1], other, 0);
	assert_int_equal(words[7], 201);
	assert_int_equal(words[8], 14);
	ok(clReleaseEvent(event));
	ok(clReleaseMemObject(other));
	ok(clReleaseMemObject(buffer));
}

static void it_stays_lent_while_a_command_is_held(void **state)
{
	cl_event gate = made(clCreateUserEvent, rig.context);
	cl_mem buffer = share_words();

	launch(rig.queues[0], "add", buffer, .count = 1, .value = 5);
	launch(rig.queues[1], "add", buffer, .count = 1, .value = 30, .wait_count = 1,
	       .wait_list = &gate);
	ok(clFinish(rig.queues[0]));
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	ok(clFinish(rig.queues[1]));
	assert_int_equal(words[0], 35);
	ok(clReleaseEvent(gate));
	ok(clReleaseMemObject(buffer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_wait_hands_the_memory_back),
		cmocka_unit_test(it_stays_lent_while_a_command_is_held),
	};

	setenv("SNUCL_HOST_MEMORY", "shared", 1);
	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
