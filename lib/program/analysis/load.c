// SPDX-License-Identifier: MIT
/* Results arrive in program binaries and cache files, so nothing in them is trusted. */
#include <stdlib.h>

#include "base/sha256.h"
#include "program/analysis/format.h"

struct analysis {
	/* Owns everything below. */
	struct scratch scratch;
	struct slice stored;
	uint32_t kernel_count;
	struct kernel_analysis *kernels;
	const char *notes;
};

static uint16_t get_node_index(struct format_reader *reader, unsigned int limit)
{
	uint16_t index = format_get_number(reader, 2);

	format_require(reader, index < limit);
	return index;
}

static bool well_typed(const struct scope_node *nodes, const struct scope_node *node,
		       uint32_t argument_count)
{
	unsigned int a = nodes[node->operands[0]].bits, b = nodes[node->operands[1]].bits;
	unsigned int c = nodes[node->operands[2]].bits, operands = op_operand_count(node->op);

	switch (node->op) {
	case OP_CONSTANT:
		return true;
	case OP_ARGUMENT:
		return node_argument(node) < argument_count && node->bits % 8 == 0;
	case OP_EXTEND:
		return a < node->bits;
	case OP_TRUNCATE:
		return a > node->bits;
	case OP_EQUAL:
	case OP_LESS:
		return node->bits == 1 && a == b;
	case OP_SELECT:
		return a == 1 && b == node->bits && c == node->bits;
	case OP_ROUNDS:
		return node->bits == 64 && a == c && node->immediate >= 1 && node->immediate <= a;
	case OP_LOOKUP:
		return node_argument(node) < argument_count && node->bits >= 8 &&
		       !(node->bits & (node->bits - 1));
	default:
		return node->immediate < 3 && (operands < 1 || a == node->bits) &&
		       (operands < 2 || b == node->bits) && (operands < 3 || c == node->bits);
	}
}

static void get_node(struct format_reader *reader, struct scope_node *nodes, unsigned int index,
		     uint32_t argument_count)
{
	struct scope_node *node = &nodes[index];

	node->op = format_get_number(reader, 1);
	node->bits = format_get_number(reader, 1);
	node->flags = format_get_number(reader, 1);
	format_require(reader, node->op < OP_COUNT && node->bits >= 1 && node->bits <= 64);
	for (unsigned int i = 0; i < op_operand_count(node->op); i++)
		node->operands[i] = get_node_index(reader, index);
	if (op_has_immediate(node->op))
		node->immediate = format_get_number(reader, 8);
	format_require(reader, well_typed(nodes, node, argument_count));
}

static void get_scope(struct format_reader *reader, struct scope *scope, uint32_t argument_count)
{
	scope->certain = format_get_number(reader, 1);
	scope->guard = format_get_number(reader, 2);
	scope->node_count = format_get_number(reader, 2);
	scope->access_count = format_get_number(reader, 2);
	format_require(reader, scope->guard < scope->node_count &&
				       scope->node_count <= SCOPE_MAX_NODES &&
				       scope->access_count <= SCOPE_MAX_ACCESSES);
	scope->nodes = scratch_alloc(reader->scratch, scope->node_count * sizeof(*scope->nodes));
	scope->accesses =
		scratch_alloc(reader->scratch, scope->access_count * sizeof(*scope->accesses));
	for (unsigned int i = 0; i < scope->node_count; i++)
		get_node(reader, scope->nodes, i, argument_count);
	format_require(reader, scope->nodes[scope->guard].bits == 1);
	for (unsigned int i = 0; i < scope->access_count; i++) {
		scope->accesses[i].flags = format_get_number(reader, 1);
		scope->accesses[i].offset = get_node_index(reader, scope->node_count);
		scope->accesses[i].size = get_node_index(reader, scope->node_count);
	}
}

static void get_argument(struct format_reader *reader, struct argument_analysis *argument,
			 uint32_t argument_count)
{
	unsigned int nodes = 0;

	argument->whole = format_get_number(reader, 1);
	argument->scope_count = format_get_count(reader, 7);
	argument->scopes =
		scratch_alloc(reader->scratch, argument->scope_count * sizeof(*argument->scopes));
	for (uint32_t i = 0; i < argument->scope_count; i++) {
		get_scope(reader, &argument->scopes[i], argument_count);
		nodes += argument->scopes[i].node_count;
		format_require(reader, nodes <= ARGUMENT_MAX_NODES);
	}
}

static struct cause get_cause(struct format_reader *reader)
{
	struct slice text = format_get_string(reader);

	format_require(reader, text.size <= CAUSE_MAX_BYTES);
	for (size_t i = 0; i < text.size; i++)
		format_require(reader, is_fit_for_cause(text.bytes[i]));
	return (struct cause){ text.size ? text.bytes : NULL, format_get_number(reader, 4) };
}

static void get_argument_conduct(struct format_reader *reader, struct argument_conduct *argument)
{
	struct merger *merger = &argument->merger;

	merger->combination = format_get_number(reader, 1);
	merger->width = format_get_number(reader, 1);
	argument->write_line = format_get_number(reader, 4);
	argument->unmergeable = get_cause(reader);
	if (merger->combination == COMBINE_CHANGED)
		format_require(reader, !merger->width || merger_is_valid(*merger));
	else
		format_require(reader, merger->width >= 4 && merger_is_valid(*merger));
}

static struct kernel_conduct *get_conduct(struct format_reader *reader, uint32_t argument_count)
{
	struct kernel_conduct *conduct = scratch_new(reader->scratch, struct kernel_conduct);
	unsigned int flags = format_get_number(reader, 1);

	conduct->prints = flags & CONDUCT_PRINTS;
	conduct->has_variables = flags & CONDUCT_HAS_VARIABLES;
	conduct->spins = flags & CONDUCT_SPINS;
	conduct->follows_pointers = flags & CONDUCT_FOLLOWS_POINTERS;
	conduct->obstacle = get_cause(reader);
	conduct->is_brief = flags & CONDUCT_IS_BRIEF;
	flags &= ~CONDUCT_IS_BRIEF;
	format_require(reader, !(flags & ~CONDUCT_OBSTACLES) && (!flags || conduct->obstacle.text));
	conduct->arguments =
		scratch_alloc(reader->scratch, argument_count * sizeof(*conduct->arguments));
	for (uint32_t i = 0; i < argument_count; i++)
		get_argument_conduct(reader, &conduct->arguments[i]);
	return conduct;
}

static void get_inner_pointers(struct format_reader *reader, struct kernel_analysis *kernel)
{
	kernel->inner_count = format_get_number(reader, 1);
	format_require(reader, kernel->inner_count <= MAX_INNER_POINTERS);
	kernel->inner_pointers = scratch_alloc(
		reader->scratch, kernel->inner_count * sizeof(*kernel->inner_pointers));
	for (uint32_t i = 0; i < kernel->inner_count; i++) {
		kernel->inner_pointers[i].argument = format_get_number(reader, 4);
		kernel->inner_pointers[i].byte = format_get_number(reader, 4);
		format_require(reader, kernel->inner_pointers[i].argument < kernel->argument_count);
	}
}

static void get_kernels(struct format_reader *reader, struct analysis *analysis, uint32_t version)
{
	analysis->kernel_count = format_get_count(reader, 9);
	analysis->kernels =
		scratch_alloc(reader->scratch, analysis->kernel_count * sizeof(*analysis->kernels));
	for (uint32_t i = 0; i < analysis->kernel_count; i++) {
		struct kernel_analysis *kernel = &analysis->kernels[i];
		uint32_t count;

		kernel->name = format_get_string(reader).bytes;
		kernel->argument_count = format_get_count(reader, 5);
		if (version >= 2)
			get_inner_pointers(reader, kernel);
		count = kernel->argument_count + kernel->inner_count;
		kernel->arguments =
			scratch_alloc(reader->scratch, count * sizeof(*kernel->arguments));
		for (uint32_t j = 0; j < count; j++)
			get_argument(reader, &kernel->arguments[j], kernel->argument_count);
		if (version >= 2)
			kernel->conduct = get_conduct(reader, count);
	}
}

static bool decode(struct analysis *analysis, struct slice stored)
{
	struct format_reader reader = { .scratch = &analysis->scratch };

	if (setjmp(analysis->scratch.abandon))
		return false;
	analysis->stored =
		(struct slice){ scratch_string(&analysis->scratch, stored), stored.size };
	reader.rest = (struct slice){ analysis->stored.bytes, stored.size - SHA256_SIZE };
	get_kernels(&reader, analysis,
		    format_get_header(&reader, ANALYSIS_RESULT_MAGIC, ANALYSIS_OLDEST_VERSION));
	analysis->notes = reader.rest.size ? format_get_string(&reader).bytes : "";
	return !reader.rest.size;
}

struct analysis *analysis_load(const void *bytes, size_t size)
{
	uint8_t digest[SHA256_SIZE];
	struct analysis *analysis;
	struct sha256 hash;

	if (size < SHA256_SIZE || size > ANALYSIS_MAX_BYTES)
		return NULL;
	sha256_init(&hash);
	sha256_add(&hash, bytes, size - SHA256_SIZE);
	sha256_finish(&hash, digest);
	if (memcmp(digest, (const char *)bytes + size - SHA256_SIZE, SHA256_SIZE) != 0)
		return NULL;
	analysis = calloc(1, sizeof(*analysis));
	if (analysis && decode(analysis, (struct slice){ bytes, size }))
		return analysis;
	analysis_free(analysis);
	return NULL;
}

void analysis_free(struct analysis *analysis)
{
	if (analysis)
		scratch_release(&analysis->scratch);
	free(analysis);
}

const void *analysis_bytes(const struct analysis *analysis, size_t *size)
{
	*size = analysis ? analysis->stored.size : 0;
	return analysis ? analysis->stored.bytes : NULL;
}

const char *analysis_notes(const struct analysis *analysis)
{
	return analysis->notes;
}

const struct kernel_analysis *analysis_kernel(const struct analysis *analysis, const char *name,
					      unsigned int argument_count)
{
	for (uint32_t i = 0; analysis && i < analysis->kernel_count; i++) {
		const struct kernel_analysis *kernel = &analysis->kernels[i];

		if (kernel->argument_count == argument_count && !strcmp(kernel->name, name))
			return kernel;
	}
	return NULL;
}

const struct kernel_conduct *analysis_conduct(const struct kernel_analysis *kernel)
{
	return kernel ? kernel->conduct : NULL;
}

size_t analysis_inner_pointers(const struct kernel_analysis *kernel,
			       const struct inner_pointer **pointers)
{
	*pointers = kernel ? kernel->inner_pointers : NULL;
	return kernel ? kernel->inner_count : 0;
}

bool analysis_follows_pointers(const struct kernel_analysis *kernel)
{
	return !analysis_conduct(kernel) || kernel->conduct->follows_pointers;
}
