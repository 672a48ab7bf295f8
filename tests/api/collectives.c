// SPDX-License-Identifier: MIT
/* The nine collectives against a plain model, on however many devices there are. */
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"

/* Words before and behind each buffer's part, which must stay as they are. */
#define MARGIN 6

struct trial {
	cl_command_type type;
	cl_channel_type element;
	cl_uint count;
	size_t words;
	cl_command_queue queues[MAX_DEVICES];
	cl_mem sources[MAX_DEVICES], targets[MAX_DEVICES];
	size_t source_offsets[MAX_DEVICES], target_offsets[MAX_DEVICES];
	cl_uint *values[MAX_DEVICES];
	cl_event gate, events[MAX_DEVICES];
};

static bool is(const struct trial *trial, cl_command_type a, cl_command_type b, cl_command_type c)
{
	return trial->type == a || trial->type == b || trial->type == c;
}

static cl_uint source_count(const struct trial *trial)
{
	return is(trial, CL_COMMAND_BROADCAST_BUFFER, CL_COMMAND_SCATTER_BUFFER, 0) ? 1 :
										      trial->count;
}

static cl_uint target_count(const struct trial *trial)
{
	return is(trial, CL_COMMAND_GATHER_BUFFER, CL_COMMAND_REDUCE_BUFFER, 0) ? 1 : trial->count;
}

static bool scatters(const struct trial *trial)
{
	return is(trial, CL_COMMAND_SCATTER_BUFFER, CL_COMMAND_ALLTOALL_BUFFER,
		  CL_COMMAND_REDUCESCATTER_BUFFER);
}

static bool gathers(const struct trial *trial)
{
	return is(trial, CL_COMMAND_GATHER_BUFFER, CL_COMMAND_ALLGATHER_BUFFER,
		  CL_COMMAND_ALLTOALL_BUFFER);
}

static size_t buffer_size(const struct trial *trial, bool in_pieces)
{
	return (trial->words * (in_pieces ? trial->count : 1) + MARGIN) * sizeof(cl_uint);
}

static cl_int enqueue(struct trial *t)
{
	const cl_event *waits = t->gate ? &t->gate : NULL;
	size_t size = t->words * sizeof(cl_uint);
	cl_one_to_all_snucl *spread =
		scatters(t) ? clEnqueueScatterBuffer : clEnqueueBroadcastBuffer;
	cl_all_to_all_snucl *swap =
		scatters(t) ? clEnqueueAlltoAllBuffer : clEnqueueAllGatherBuffer;
	cl_sum_to_all_snucl *sum =
		scatters(t) ? clEnqueueReduceScatterBuffer : clEnqueueAllReduceBuffer;

	switch (t->type) {
	case CL_COMMAND_BROADCAST_BUFFER:
	case CL_COMMAND_SCATTER_BUFFER:
		return spread(t->queues, t->sources[0], t->count, t->targets, t->source_offsets[0],
			      t->target_offsets, size, !!waits, waits, t->events);
	case CL_COMMAND_GATHER_BUFFER:
		return clEnqueueGatherBuffer(t->queues[0], t->count, t->sources, t->targets[0],
					     t->source_offsets, t->target_offsets[0], size, !!waits,
					     waits, t->events);
	case CL_COMMAND_ALLGATHER_BUFFER:
	case CL_COMMAND_ALLTOALL_BUFFER:
		return swap(t->queues, t->count, t->sources, t->targets, t->source_offsets,
			    t->target_offsets, size, !!waits, waits, t->events);
	case CL_COMMAND_REDUCE_BUFFER:
		return clEnqueueReduceBuffer(t->queues[0], t->count, t->sources, t->targets[0],
					     t->source_offsets, t->target_offsets[0], size,
					     t->element, !!waits, waits, t->events);
	default:
		return (t->type == CL_COMMAND_SCAN_BUFFER ? clEnqueueScanBuffer : sum)(
			t->queues, t->count, t->sources, t->targets, t->source_offsets,
			t->target_offsets, size, t->element, !!waits, waits, t->events);
	}
}

/* Small whole numbers, so that the order of a floating-point sum cannot matter. */
static void fill(const struct trial *trial, cl_uint *words, size_t size, uint64_t *random)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = next_random(random);
	for (size_t i = 0; trial->element == CL_FLOAT && i < size / sizeof(float); i++)
		((float *)words)[i] = (float)(next_random(random) % 1000);
	for (size_t i = 0; trial->element == CL_DOUBLE && i < size / sizeof(double); i++)
		((double *)words)[i] = (double)(next_random(random) >> 20);
}

static void accumulate(const struct trial *trial, cl_uint *sum, const cl_uint *term)
{
	for (size_t i = 0; i < trial->words; i++) {
		if (trial->element == CL_FLOAT)
			((float *)sum)[i] += ((const float *)term)[i];
		else if (trial->element != CL_DOUBLE)
			sum[i] += term[i];
		else if (i % 2)
			((double *)sum)[i / 2] += ((const double *)term)[i / 2];
	}
}

static void check_target(const struct trial *trial, cl_uint target)
{
	size_t size = buffer_size(trial, gathers(trial));
	cl_uint *expected = calloc(1, size), *result = malloc(size);
	cl_uint terms = trial->type == CL_COMMAND_SCAN_BUFFER ? target + 1 : source_count(trial);

	for (cl_uint i = 0; i < terms; i++)
		accumulate(trial,
			   expected + trial->target_offsets[target] / 4 +
				   (gathers(trial) ? i * trial->words : 0),
			   trial->values[i] + trial->source_offsets[i] / 4 +
				   (scatters(trial) ? target * trial->words : 0));
	ok(clEnqueueReadBuffer(rig.queues[0], trial->targets[target], CL_TRUE, 0, size, result, 1,
			       &trial->events[target], NULL));
	assert_true(!memcmp(result, expected, size));
	assert_int_equal(
		info(cl_command_type, clGetEventInfo, trial->events[target], CL_EVENT_COMMAND_TYPE),
		trial->type);
	assert_ptr_equal(info(cl_command_queue, clGetEventInfo, trial->events[target],
			      CL_EVENT_COMMAND_QUEUE),
			 trial->queues[target]);
	ok(clReleaseEvent(trial->events[target]));
	free(expected);
	free(result);
}

/* Source i is written on queue i, behind @held if that is given. */
static void prepare(struct trial *trial, uint64_t *random, cl_event held)
{
	size_t size = buffer_size(trial, scatters(trial));

	for (cl_uint i = 0; i < trial->count; i++) {
		trial->queues[i] = rig.queues[i % rig.count];
		trial->source_offsets[i] = next_random(random) % (MARGIN / 2) * 8;
		trial->target_offsets[i] = next_random(random) % (MARGIN / 2) * 8;
		trial->targets[i] = buffer_of(buffer_size(trial, gathers(trial)));
		ok(clEnqueueFillBuffer(trial->queues[i], trial->targets[i], "", 1, 0,
				       buffer_size(trial, gathers(trial)), 0, NULL, NULL));
	}
	for (cl_uint i = 0; i < source_count(trial); i++) {
		trial->values[i] = malloc(size);
		fill(trial, trial->values[i], size, random);
		trial->sources[i] = buffer_of(size);
		ok(clEnqueueWriteBuffer(trial->queues[i], trial->sources[i], !held || i, 0, size,
					trial->values[i], 0, NULL, NULL));
	}
	if (held) {
		ok(clEnqueueFillBuffer(trial->queues[0], trial->sources[0], "", 1, 0, size, 0, NULL,
				       NULL));
		ok(clEnqueueWriteBuffer(trial->queues[0], trial->sources[0], CL_FALSE, 0, size,
					trial->values[0], 1, &held, NULL));
	}
}

static void release(const struct trial *trial)
{
	finish_all();
	for (cl_uint i = 0; i < trial->count; i++)
		ok(clReleaseMemObject(trial->targets[i]));
	for (cl_uint i = 0; i < source_count(trial); i++) {
		ok(clReleaseMemObject(trial->sources[i]));
		free(trial->values[i]);
	}
}

static void run_trial(cl_command_type type, uint64_t seed, size_t words)
{
	static const cl_channel_type elements[] = { CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_FLOAT,
						    CL_DOUBLE };
	struct trial trial = { type, type >= CL_COMMAND_REDUCE_BUFFER ? elements[seed % 4] : 0,
			       1 + seed % 7, .words = words };
	cl_event user = made(clCreateUserEvent, rig.context);
	uint64_t random = seed;

	prepare(&trial, &random, seed % 3 == 1 ? user : NULL);
	trial.gate = seed % 3 == 2 ? user : NULL;
	ok(enqueue(&trial));
	/* What follows on a target's queue must not change what the others get. */
	ok(clEnqueueFillBuffer(trial.queues[0], trial.sources[0], "x", 1, 0,
			       buffer_size(&trial, scatters(&trial)), 0, NULL, NULL));
	if (seed % 3)
		assert_true(status_of(trial.events[0]) > CL_COMPLETE);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	for (cl_uint i = 0; i < target_count(&trial); i++)
		check_target(&trial, i);
	ok(clReleaseEvent(user));
	release(&trial);
}

static void all_match_the_model(void **state)
{
	for (cl_command_type type = CL_COMMAND_ALLTOALL_BUFFER; type <= CL_COMMAND_SCAN_BUFFER;
	     type++)
		for (uint64_t seed = 0; seed < 21; seed++)
			run_trial(type, seed, (size_t[]){ 2, 10, 1000, 9000, 20002 }[seed % 5]);
}

static void sizes_beyond_one_transfer_match_too(void **state)
{
	for (cl_command_type type = CL_COMMAND_ALLTOALL_BUFFER; type <= CL_COMMAND_SCAN_BUFFER;
	     type++)
		run_trial(type, 15, 2 * MiB + 100);
}

/* The most that any device sends in one collective of @words over all devices. */
static cl_ulong most_sent(cl_command_type type, size_t words)
{
	struct trial trial = { type, type >= CL_COMMAND_REDUCE_BUFFER ? CL_FLOAT : 0, rig.count,
			       .words = words };
	cl_ulong before[MAX_DEVICES] = {}, received = 0, sent = 0, most = 0;
	uint64_t random = 0;

	prepare(&trial, &random, NULL);
	for (cl_uint i = 0; i < rig.count; i++)
		before[i] = bytes_sent(i);
	received = all_bytes_received();
	ok(enqueue(&trial));
	for (cl_uint i = 0; i < rig.count; i++) {
		cl_ulong own = bytes_sent(i) - before[i];

		most = max_u64(most, own);
		sent += own;
	}
	/* Nothing came by way of the host. */
	assert_int_equal(all_bytes_received() - received, sent);
	for (cl_uint i = 0; i < target_count(&trial); i++)
		check_target(&trial, i);
	release(&trial);
	return most;
}

static void no_device_sends_more_than_its_share(void **state)
{
	const size_t words = 4 * KiB * rig.count, size = words * sizeof(cl_uint);

	assert_in_range(most_sent(CL_COMMAND_BROADCAST_BUFFER, words), size, 2 * size);
	assert_in_range(most_sent(CL_COMMAND_ALLREDUCE_BUFFER, words), size, 2 * size);
	assert_int_equal(most_sent(CL_COMMAND_REDUCE_BUFFER, words), size);
	assert_int_equal(most_sent(CL_COMMAND_SCAN_BUFFER, words), size);
	assert_int_equal(most_sent(CL_COMMAND_ALLTOALL_BUFFER, KiB), 4 * KiB * (rig.count - 1));
}

static void what_all_devices_read_spreads_as_a_tree(void **state)
{
	cl_mem table = counting_buffer(2 * MiB, 0);
	cl_ulong before[MAX_DEVICES] = {};

	launch(rig.queues[0], "add", table, .count = 2 * MiB, .value = 1);
	for (cl_uint i = 0; i < rig.count; i++)
		before[i] = bytes_sent(i);
	for (cl_uint i = 0; i < rig.count; i++)
		ok(clEnqueueMigrateMemObjects(rig.queues[i], 1, &table, 0, 0, NULL, NULL));
	for (cl_uint i = 0; i < rig.count; i++)
		assert_in_range(bytes_sent(i) - before[i], i ? 0 : 8 * MiB, 16 * MiB);
	assert_int_equal(word_at(rig.queues[rig.count - 1], table, 2 * MiB - 1), 2 * MiB);
	ok(clReleaseMemObject(table));
}

static void a_sum_may_be_in_place_and_looked_up(void **state)
{
	cl_sum_to_all_snucl *all_reduce =
		clGetExtensionFunctionAddressForPlatform(rig.platform, "clEnqueueAllReduceBuffer");
	cl_mem buffers[3];

	for (int i = 0; i < 3; i++)
		buffers[i] = counting_buffer(101, 1000 * i);
	ok(all_reduce(rig.queues, 3, buffers, buffers, NULL, NULL, 404, CL_SIGNED_INT32, 0, NULL,
		      NULL));
	for (int i = 0; i < 3; i++) {
		assert_int_equal(word_at(rig.queues[i], buffers[i], 0), 3000);
		assert_int_equal(word_at(rig.queues[i], buffers[i], 100), 3300);
		ok(clReleaseMemObject(buffers[i]));
	}
}

static void bad_arguments_are_refused_and_change_nothing(void **state)
{
	cl_mem from[2] = { counting_buffer(16, 0), counting_buffer(16, 0) };
	cl_mem to[2] = { counting_buffer(16, 50), counting_buffer(8, 50) };
	cl_command_queue *queues = rig.queues;

	refused(CL_INVALID_VALUE,
		clEnqueueBroadcastBuffer(queues, from[0], 0, to, 0, NULL, 4, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueBroadcastBuffer(NULL, from[0], 2, to, 0, NULL, 4, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueBroadcastBuffer(queues, from[0], 2, to, 0, NULL, 0, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueBroadcastBuffer(queues, from[0], 2, to, 0, NULL, 64, 0, NULL, NULL));
	refused(CL_INVALID_VALUE, clEnqueueAlltoAllBuffer(queues, 2, from, to, NULL, NULL,
							  (SIZE_MAX >> 1) + 5, 0, NULL, NULL));
	refused(CL_INVALID_MEM_OBJECT,
		clEnqueueScatterBuffer(queues, NULL, 2, to, 0, NULL, 4, 0, NULL, NULL));
	refused(CL_INVALID_COMMAND_QUEUE,
		clEnqueueGatherBuffer(NULL, 2, from, to[0], NULL, 0, 4, 0, NULL, NULL));
	refused(CL_INVALID_EVENT_WAIT_LIST,
		clEnqueueGatherBuffer(queues[0], 2, from, to[0], NULL, 0, 4, 1, NULL, NULL));
	refused(CL_MEM_COPY_OVERLAP,
		clEnqueueAlltoAllBuffer(queues, 2, to, to, NULL, NULL, 4, 0, NULL, NULL));
	refused(CL_MEM_COPY_OVERLAP,
		clEnqueueAllGatherBuffer(queues, 2, from, (cl_mem[]){ to[0], to[0] }, NULL, NULL, 4,
					 0, NULL, NULL));
	refused(CL_INVALID_VALUE, clEnqueueScanBuffer(queues, 2, from, to, NULL, NULL, 4,
						      CL_HALF_FLOAT, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueScanBuffer(queues, 2, from, to, NULL, NULL, 12, CL_DOUBLE, 0, NULL, NULL));
	for (int i = 0; i < 2; i++) {
		assert_int_equal(word_at(queues[i], to[i], 0), 50);
		ok(clReleaseMemObject(from[i]));
		ok(clReleaseMemObject(to[i]));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_match_the_model),
		cmocka_unit_test(sizes_beyond_one_transfer_match_too),
		cmocka_unit_test(no_device_sends_more_than_its_share),
		cmocka_unit_test(what_all_devices_read_spreads_as_a_tree),
		cmocka_unit_test(a_sum_may_be_in_place_and_looked_up),
		cmocka_unit_test(bad_arguments_are_refused_and_change_nothing),
	};

	if (argc > 1)
		cmocka_set_skip_filter(argv[1]);
	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
