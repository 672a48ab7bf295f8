// SPDX-License-Identifier: MIT
/* Program binaries and their parts, and devices' descriptions. */
#include <stdlib.h>
#include <string.h>

#include "base/sha256.h"
#include "program/binary.h"
#include "parsers.h"
#include "protocol/description.h"
#include "program/kernels.h"
#include "program/analysis/format.h"
#include "program/analysis/memo.h"

#define BUFFER_SIZE 4096
#define MAX_ARGUMENTS 4

static const char *const machines[] = { TARGET_PTX, TARGET_SPIR, NULL };

/* Anyone can compute a digest, so it must not be what keeps the fuzzer out. */
static struct bytes with_digest(const uint8_t *data, size_t size)
{
	struct bytes whole = { 0 };
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, data, size);
	bytes_append(&whole, data, size);
	sha256_finish(&hash, bytes_grow(&whole, SHA256_SIZE));
	return whole;
}

static bool run_binary(const uint8_t *data, size_t size)
{
	struct bytes whole = with_digest(data, size);
	struct binary binary = { 0 };
	bool valid = !binary_unpack(&binary, whole.data, whole.size, machines);

	assert(binary.driver.size + binary.kernels.size + binary.analysis.size +
		       binary.for_parts.size <=
	       whole.size);
	binary_free(&binary);
	bytes_free(&whole);
	return valid;
}

static bool seed_binary(struct bytes *input, unsigned int index)
{
	const struct bytes part = { "part", 4, 4 };
	struct binary one = { .driver = part, .kernels = part, .analysis = part };

	if (index >= 2)
		one.for_parts = part;
	if (index % 2)
		binary_pack_targets((const struct binary[]){ one, one }, machines, 2, input);
	else
		binary_pack(&one, input);
	input->size -= SHA256_SIZE;
	return index < 4;
}

static bool run_kernels(const uint8_t *data, size_t size)
{
	struct kernel_list list = { 0 };
	size_t text = 0;

	if (!kernel_list_decode(&list, data, size))
		return false;
	for (const struct kernel_info *kernel = list.kernels; kernel < list.kernels + list.count;
	     kernel++) {
		text += strlen(kernel->name) + strlen(kernel->attributes);
		for (size_t i = 0; i < kernel->limits.argument_count; i++)
			text += strlen(kernel->arguments[i].name) +
				strlen(kernel->arguments[i].type_name);
	}
	assert(text < size);
	kernel_list_free(&list);
	return true;
}

static bool seed_kernels(struct bytes *input, unsigned int index)
{
	put_kernel_info(input, &(struct kernel_info){
				       .limits.argument_count = 1, .name = "k", .attributes = "" });
	put_argument_info(input, &(struct argument_info){ .name = "a", .type_name = "int" });
	return !index;
}

static void evaluate(const struct kernel_analysis *kernel)
{
	static const struct launch_geometry geometry = { 2,	      { 3, 0, 0 }, { 64, 6, 1 },
							 { 8, 2, 1 }, { 0 },	   { 0 } };
	static const uint32_t value = 100;
	const struct launch_argument arguments[MAX_ARGUMENTS + MAX_INNER_POINTERS] = {
		{ .offset = 12 }, { &value, .size = sizeof(value) }
	};
	uint64_t sizes[ARRAY_SIZE(arguments)];
	struct footprint_memo *memo = NULL;
	const struct touch_list *touches;

	for (unsigned int i = 0; i < ARRAY_SIZE(sizes); i++)
		sizes[i] = BUFFER_SIZE;
	touches = analysis_touches(
		&memo, kernel,
		&(struct launch_facts){ &geometry, arguments, sizes,
					kernel->argument_count + kernel->inner_count });
	for (size_t i = 0; i < touches->count; i++)
		assert(box_fits(&touches->items[i].box, BUFFER_SIZE));
	footprint_memo_free(memo);
}

static void check_conduct(const struct kernel_conduct *conduct, unsigned int count)
{
	if (!conduct)
		return;
	if (conduct->obstacle.text)
		assert(strlen(conduct->obstacle.text) <= CAUSE_MAX_BYTES);
	else
		assert(!conduct->prints && !conduct->has_variables && !conduct->spins);
	for (unsigned int i = 0; i < count; i++) {
		const struct argument_conduct *argument = &conduct->arguments[i];

		assert(!argument->merger.width || merger_is_valid(argument->merger));
		assert(!strchr(argument->unmergeable.text ?: "", '\n'));
	}
}

static bool run_analysis(const uint8_t *data, size_t size)
{
	struct bytes whole = with_digest(data, size);
	struct analysis *analysis = analysis_load(whole.data, whole.size);
	bool valid = analysis;

	for (unsigned int count = 1; count <= MAX_ARGUMENTS; count++) {
		const struct kernel_analysis *kernel = analysis_kernel(analysis, "k", count);

		if (kernel)
			evaluate(kernel);
		check_conduct(analysis_conduct(kernel), count);
	}
	analysis_free(analysis);
	bytes_free(&whole);
	return valid;
}

static void put_number(struct bytes *input, uint64_t number, size_t size)
{
	bytes_append(input, &number, size);
}

static void put_node(struct bytes *input, enum node_op op, unsigned int bits, uint64_t immediate)
{
	put_number(input, op | bits << 8, 3);
	for (unsigned int i = 0; i < op_operand_count(op); i++)
		put_number(input, 1 + i % 2, 2);
	if (op_has_immediate(op))
		put_number(input, immediate, 8);
}

static void put_cause(struct bytes *input, const char *text)
{
	put_number(input, strlen(text), 4);
	bytes_append(input, text, strlen(text) + 1);
	put_number(input, 7, 4);
}

static void put_conduct(struct bytes *input, unsigned int index)
{
	put_number(input, index & CONDUCT_OBSTACLES, 1);
	put_cause(input, index & CONDUCT_OBSTACLES ? "it prints" : "");
	put_number(input, index % COMBINE_COUNT | 4 << 8, 6);
	put_cause(input, "");
	put_number(input, 0, 6);
	put_cause(input, "mixed");
}

/*
 * One for each arithmetic operation: a kernel of two arguments and no inner pointer, with one
 * access to the first. One of them is of the oldest version.
 */
static bool seed_analysis(struct bytes *input, unsigned int index)
{
	uint32_t version = index == 1 ? ANALYSIS_OLDEST_VERSION : ANALYSIS_VERSION;

	bytes_append(input, ANALYSIS_RESULT_MAGIC, ANALYSIS_MAGIC_SIZE);
	put_number(input, version, 4);
	put_number(input, 1, 4);
	bytes_append(input, "\1\0\0\0k\0\2\0\0\0", 10);
	if (version == ANALYSIS_VERSION)
		put_number(input, 0, 1);
	/* Not whole; one scope, which is certain, has node 0 as its guard, four nodes and one access. */
	bytes_append(input, "\0\1\0\0\0\1\0\0\4\0\1\0", 12);
	put_node(input, OP_CONSTANT, 1, 1);
	put_node(input, OP_ARGUMENT + 1, 64, 0);
	put_node(input, OP_CONSTANT, 64, 4);
	put_node(input, OP_ADD + index, 64, 0);
	bytes_append(input, "\3\3\0\2\0\0\0\0\0\0", 10);
	if (version == ANALYSIS_VERSION)
		put_conduct(input, index);
	return OP_ADD + index < OP_EQUAL;
}

static bool run_description(const uint8_t *data, size_t size)
{
	size_t answer_size;
	const char *answer = description_find(data, size, CL_DEVICE_NAME, &answer_size);

	assert(!answer || (answer_size < size && !answer[answer_size]));
	return description_version(data, size) && answer;
}

static bool seed_description(struct bytes *input, unsigned int index)
{
	put_u64(input, PROTOCOL_VERSION);
	put_u64(input, CL_DEVICE_VENDOR);
	put_string(input, "vendor");
	put_u64(input, CL_DEVICE_NAME);
	put_string(input, "name");
	return !index;
}

static const struct target binary_target = { "binary", run_binary, seed_binary };
static const struct target kernels_target = { "kernels", run_kernels, seed_kernels };
static const struct target analysis_target = { "analysis", run_analysis, seed_analysis };
static const struct target description_target = { "description", run_description,
						  seed_description };

const struct target *const targets[] = { &channel_target,
					 &binary_target,
					 &kernels_target,
					 &analysis_target,
					 &description_target,
					 &bundle_target,
					 NULL };
