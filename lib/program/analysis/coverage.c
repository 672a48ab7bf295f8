// SPDX-License-Identifier: MIT
/*
 * Proves that a range has no unwritten byte. Solving a scope leaves a box of
 * ids and loop rounds outside which the guard fails. If the guard holds all
 * over that box, and an offset is linear in it with no stride wider than what
 * the smaller strides fill, then the writes leave no gap.
 */
#include "program/analysis/scope.h"

#define MAX_AXES 8
#define NOT_LINEAR INT64_MIN

struct axes {
	unsigned int count;
	uint16_t nodes[MAX_AXES];
};

struct lattice {
	uint64_t start, span, size;
	int64_t strides[MAX_AXES];
};

static bool is_axis(const struct scope_node *node)
{
	return node->op == OP_GLOBAL_ID || node->op == OP_LOCAL_ID || node->op == OP_GROUP_ID ||
	       node->flags & NODE_EVERY_ROUND;
}

/* Whether some work-item has each combination of the ids that the scope uses. */
static bool ids_are_independent(const struct scope_values *values)
{
	const struct launch_geometry *geometry = values->geometry;
	bool global[3] = { 0 }, grouped[3] = { 0 };

	for (unsigned int i = 0; i < values->scope->node_count; i++) {
		const struct scope_node *node = &values->scope->nodes[i];

		if (node->op == OP_GLOBAL_ID)
			global[node->immediate] = true;
		else if (node->op == OP_LOCAL_ID || node->op == OP_GROUP_ID)
			grouped[node->immediate] = true;
	}
	for (unsigned int i = 0; i < 3 && i < geometry->dimensions; i++)
		if (grouped[i] &&
		    (global[i] || !geometry->local[i] || geometry->global[i] % geometry->local[i]))
			return false;
	return geometry->local[0] || !geometry->group_count[0];
}

/* Recomputes every node from the axes alone, without assuming the guard. */
static bool guard_holds_throughout(struct scope_values *values, struct axes *axes)
{
	for (unsigned int i = 0; i < values->scope->node_count; i++) {
		const struct scope_node *node = &values->scope->nodes[i];
		struct arc arc = values->arcs[i];

		if (!is_axis(node)) {
			values->arcs[i] = scope_node_value(values, i);
			continue;
		}
		/* A round happens only if the earlier ones did not leave the loop. */
		if (arc_is_full(arc) || (node->flags & NODE_EVERY_ROUND && arc.start))
			return false;
		if (arc.span && axes->count == MAX_AXES)
			return false;
		if (arc.span)
			axes->nodes[axes->count++] = i;
	}
	return arc_is(values->arcs[values->scope->guard], 1);
}

static wide scaled(int64_t stride, struct arc factor)
{
	return factor.span ? NOT_LINEAR : (wide)stride * sign_extend(factor.start, factor.bits);
}

/* An arc that is not full has not lapped itself, so its values follow the integers. */
static wide node_stride(const struct scope_values *values, const struct scope_node *node,
			const int64_t *strides)
{
	struct arc a = values->arcs[node->operands[0]], b = values->arcs[node->operands[1]];
	struct bounds bounds = arc_bounds(a, node->flags & NODE_SIGNED);
	int64_t first, second;

	if (!op_operand_count(node->op))
		return NOT_LINEAR;
	if (node->op == OP_SELECT)
		return a.span ? NOT_LINEAR : strides[node->operands[2 - a.start]];
	first = strides[node->operands[0]];
	second = op_operand_count(node->op) > 1 ? strides[node->operands[1]] : 0;
	if (first == NOT_LINEAR || second == NOT_LINEAR)
		return NOT_LINEAR;
	switch (node->op) {
	case OP_EXTEND:
		return bounds.high - bounds.low == a.span ? first : NOT_LINEAR;
	case OP_TRUNCATE:
		return first;
	case OP_ADD:
		return (wide)first + second;
	case OP_SUBTRACT:
		return (wide)first - second;
	case OP_MULTIPLY:
	case OP_MULTIPLY_24:
		return a.span ? scaled(first, b) : scaled(second, a);
	case OP_SHIFT_LEFT:
		return b.span || b.start >= a.bits ?
			       NOT_LINEAR :
			       scaled(first,
				      arc_between((wide)1 << b.start, (wide)1 << b.start, a.bits));
	default:
		return NOT_LINEAR;
	}
}

static void find_strides(const struct scope_values *values, unsigned int axis, int64_t *strides)
{
	for (unsigned int i = 0; i < values->scope->node_count; i++) {
		const struct scope_node *node = &values->scope->nodes[i];
		wide stride;

		if (is_axis(node) || !values->arcs[i].span)
			stride = i == axis;
		else
			stride = arc_is_full(values->arcs[i]) ? NOT_LINEAR :
								node_stride(values, node, strides);
		strides[i] = stride == (int64_t)stride ? (int64_t)stride : NOT_LINEAR;
	}
}

/* Joins neighbours such as out[2 * i] and out[2 * i + 1] into one wider write. */
static uint64_t joined_size(const struct lattice *first, const struct lattice *all,
			    unsigned int count)
{
	uint64_t size = first->size, before;

	do {
		before = size;
		for (const struct lattice *other = all; other < all + count; other++)
			if (other->span == first->span && other->start >= first->start &&
			    other->start - first->start <= size &&
			    !memcmp(other->strides, first->strides, sizeof(first->strides)))
				size = max_u64(size, other->start - first->start + other->size);
	} while (size > before);
	return size;
}

static bool is_dense(const struct scope_values *values, const struct axes *axes,
		     const struct lattice *lattice, uint64_t size)
{
	bool used[MAX_AXES] = { 0 }, progress = true;
	unsigned int used_count = 0;
	wide filled = size;

	while (progress && filled <= INT64_MAX) {
		progress = false;
		for (unsigned int i = 0; i < axes->count && !progress; i++) {
			wide stride = lattice->strides[i] < 0 ? -(wide)lattice->strides[i] :
								lattice->strides[i];

			if (used[i] || lattice->strides[i] == NOT_LINEAR || stride > filled)
				continue;
			filled += stride * values->arcs[axes->nodes[i]].span;
			used[i] = progress = true;
			used_count++;
		}
	}
	/* The arc is wider than the truth if an axis appears in it with both signs. */
	return used_count == axes->count && filled == (wide)lattice->span + size;
}

static void add_range(struct write_coverage *coverage, uint64_t start, uint64_t end)
{
	for (unsigned int i = 0; i < coverage->count; i++) {
		struct byte_range *range = &coverage->ranges[i];

		if (start <= range->end && range->start <= end) {
			*range = (struct byte_range){ min_u64(start, range->start),
						      max_u64(end, range->end) };
			return;
		}
	}
	if (coverage->count < COVERAGE_MAX_RANGES)
		coverage->ranges[coverage->count++] = (struct byte_range){ start, end };
}

void scope_add_coverage(struct scope_values *values, struct write_coverage *coverage)
{
	const struct scope *scope = values->scope;
	struct lattice lattices[SCOPE_MAX_ACCESSES];
	int64_t strides[SCOPE_MAX_NODES];
	struct axes axes = { 0 };

	if (!ids_are_independent(values) || !guard_holds_throughout(values, &axes))
		return;
	for (unsigned int i = 0; i < scope->access_count; i++) {
		struct arc offset = values->arcs[scope->accesses[i].offset];
		struct arc size = values->arcs[scope->accesses[i].size];

		lattices[i] = (struct lattice){ 0 };
		if (!size.span &&
		    (wide)offset.start + offset.span + size.start < bits_mask(offset.bits) / 2)
			lattices[i] = (struct lattice){ .start = offset.start,
							.span = offset.span,
							.size = size.start };
	}
	for (unsigned int axis = 0; axis < axes.count; axis++) {
		find_strides(values, axes.nodes[axis], strides);
		for (unsigned int i = 0; i < scope->access_count; i++)
			lattices[i].strides[axis] = strides[scope->accesses[i].offset];
	}
	for (const struct lattice *lattice = lattices; lattice < lattices + scope->access_count;
	     lattice++) {
		uint64_t size =
			lattice->size ? joined_size(lattice, lattices, scope->access_count) : 0;

		if (size && is_dense(values, &axes, lattice, size))
			add_range(coverage, lattice->start, lattice->start + lattice->span + size);
	}
}
