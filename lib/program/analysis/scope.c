// SPDX-License-Identifier: MIT
#include "program/analysis/scope.h"

/* Every pass leaves true bounds, so stopping early costs only precision. */
#define MAX_NARROWING_PASSES 4
#define MAX_LOOKED_UP 8192

static struct arc argument_value(const struct scope_node *node,
				 const struct launch_argument *arguments)
{
	const struct launch_argument *argument = &arguments[node_argument(node)];
	uint64_t offset = (uint32_t)node->immediate, size = node->bits / 8, value = 0;

	if (!argument->value || offset + size > argument->size)
		return arc_undefined(node->bits);
	memcpy(&value, (const char *)argument->value + offset, size);
	return arc_between(le64toh(value), le64toh(value), node->bits);
}

/* A load from outside the buffer either does not happen, or is the program's fault. */
static struct arc looked_up_value(const struct scope_node *node, struct arc offset,
				  const struct launch_argument *table)
{
	struct bounds at = arc_bounds(offset, true), found = { INT64_MAX, INT64_MIN };
	uint64_t width = node->bits / 8, first, end;

	at.low += table->offset;
	at.high += table->offset;
	if (!table->contents || offset.undefined || at.high < 0 || at.low >= table->size)
		return arc_full(node->bits);
	first = at.low < 0 ? 0 : (uint64_t)at.low / width;
	end = at.high >= table->size ? table->size / width :
				       min_u64((uint64_t)at.high / width + 1, table->size / width);
	if (first >= end || end - first > MAX_LOOKED_UP || table->offset % width)
		return arc_full(node->bits);
	for (uint64_t i = first; i < end; i++) {
		uint64_t bits = 0;
		int64_t value;

		memcpy(&bits, (const char *)table->contents + i * width, width);
		value = sign_extend(le64toh(bits), node->bits);
		found.low = value < found.low ? value : found.low;
		found.high = value > found.high ? value : found.high;
	}
	return arc_between(found.low, found.high, node->bits);
}

static struct arc work_item_value(const struct scope_node *node,
				  const struct launch_geometry *geometry)
{
	unsigned int dimension = node->immediate, bits = node->bits;
	uint64_t offset = geometry->offset[dimension], global = geometry->global[dimension];
	uint64_t local = dimension < geometry->dimensions ? geometry->local[dimension] : 1;
	uint64_t groups = local ? (global - 1) / local + 1 : 0, first = 0, last = groups - 1;

	if (node->op == OP_GLOBAL_SIZE)
		return arc_between(global, global, bits);
	if (node->op == OP_GLOBAL_OFFSET)
		return arc_between(offset, offset, bits);
	if (!local)
		return node->op == OP_GLOBAL_ID ?
			       arc_between(offset, (wide)offset + global - 1, bits) :
			       arc_undefined(bits);
	if (geometry->group_count[0] && dimension < geometry->dimensions) {
		first = min_u64(geometry->first_group[dimension], last);
		last = first + min_u64(geometry->group_count[dimension] - 1, last - first);
	}
	switch (node->op) {
	case OP_GLOBAL_ID:
		return arc_between((wide)offset + first * local,
				   (wide)offset + last * local +
					   min_u64(local, global - last * local) - 1,
				   bits);
	case OP_LOCAL_ID:
		return arc_between(0, local - 1, bits);
	case OP_GROUP_ID:
		return arc_between(first, last, bits);
	case OP_LOCAL_SIZE:
		return arc_between(min_u64(local, global - last * local), local, bits);
	case OP_ENQUEUED_LOCAL_SIZE:
		return arc_between(local, local, bits);
	default:
		return arc_between(groups, groups, bits);
	}
}

static void gather(const struct scope_values *values, const struct scope_node *node,
		   struct arc operands[3])
{
	for (int i = 0; i < 3; i++)
		operands[i] = values->arcs[node->operands[i]];
}

struct arc scope_node_value(const struct scope_values *values, unsigned int index)
{
	const struct scope_node *node = &values->scope->nodes[index];
	struct arc operands[3];

	switch (node->op) {
	case OP_UNKNOWN:
		return arc_full(node->bits);
	case OP_WORK_DIM:
		return arc_between(values->geometry->dimensions, values->geometry->dimensions,
				   node->bits);
	case OP_CONSTANT:
		return arc_between(node->immediate, node->immediate, node->bits);
	case OP_ARGUMENT:
		return argument_value(node, values->arguments);
	case OP_LOOKUP:
		return looked_up_value(node, values->arcs[node->operands[0]],
				       &values->arguments[node_argument(node)]);
	default:
		if (!op_operand_count(node->op))
			return work_item_value(node, values->geometry);
		gather(values, node, operands);
		return arc_apply(node, operands);
	}
}

/* Carries what is known of the nodes marked in @changed down to their operands. */
static bool narrow_operands(struct scope_values *values, bool *changed, bool *progress)
{
	for (unsigned int i = values->scope->node_count; i--;) {
		const struct scope_node *node = &values->scope->nodes[i];
		struct arc operands[3];

		if (!changed[i] || values->arcs[i].undefined || node->op == OP_LOOKUP)
			continue;
		gather(values, node, operands);
		if (!arc_unapply(node, values->arcs[i], operands))
			return false;
		for (unsigned int j = 0; j < op_operand_count(node->op); j++) {
			struct arc *operand = &values->arcs[node->operands[j]];

			if (operands[j].span < operand->span) {
				*operand = operands[j];
				changed[node->operands[j]] = *progress = true;
			}
		}
	}
	return true;
}

static bool narrow_results(struct scope_values *values, bool *changed)
{
	for (unsigned int i = 0; i < values->scope->node_count; i++) {
		const struct scope_node *node = &values->scope->nodes[i];
		struct arc *arc = &values->arcs[i], before = *arc, fresh;
		bool stale = false;

		for (unsigned int j = 0; j < op_operand_count(node->op); j++)
			stale |= changed[node->operands[j]];
		if (!stale)
			continue;
		fresh = scope_node_value(values, i);
		if (arc->undefined)
			*arc = fresh;
		else if (!arc_meet(arc, fresh))
			return false;
		changed[i] |= arc->span < before.span || arc->undefined != before.undefined;
	}
	return true;
}

bool scope_solve(struct scope_values *values)
{
	const struct scope *scope = values->scope;
	struct arc *guard = &values->arcs[scope->guard];
	bool changed[SCOPE_MAX_NODES];

	for (unsigned int i = 0; i < scope->node_count; i++) {
		values->arcs[i] = scope_node_value(values, i);
		changed[i] = false;
	}
	if (!guard->span)
		return guard->start;
	*guard = arc_between(1, 1, 1);
	changed[scope->guard] = true;
	for (int pass = 0; pass < MAX_NARROWING_PASSES; pass++) {
		bool progress = false;

		if (!narrow_operands(values, changed, &progress))
			return false;
		if (!progress)
			break;
		if (!narrow_results(values, changed))
			return false;
	}
	return true;
}
