// SPDX-License-Identifier: MIT
/*
 * Solving a scope leaves a range of each id and count of rounds, outside which
 * the guard fails. These are the axes. If the guard holds for every combination
 * of their values, an offset that is a sum of axes takes all of its own.
 *
 * Where the guard cuts off a sum of axes, as "k < n" does in a grid-stride
 * loop, that sum becomes an axis in place of its terms.
 */
#include "program/analysis/coverage.h"

/* It takes all its values, whichever the other axes take. */
#define ROLE_AXIS 0x01
/*
 * A round happens only if the earlier ones did not leave the loop, so the guard
 * must be shown for those too. They lie toward this end of the axis.
 */
#define ROLE_STARTS_LOW 0x02
#define ROLE_STARTS_HIGH 0x04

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

bool coverage_is_complete(const struct coverage *coverage, const struct linear *sum)
{
	for (unsigned int i = 0; i < sum->count; i++)
		if (!(coverage->roles[sum->atoms[i]] & ROLE_AXIS))
			return false;
	return true;
}

static uint8_t role_of_sum(const struct coverage *coverage, const struct linear *sum)
{
	uint8_t role = ROLE_AXIS;

	for (unsigned int i = 0; i < sum->count; i++) {
		uint8_t term = coverage->roles[sum->atoms[i]];
		bool rises = sum->factors[i] > 0;

		if (term & ROLE_STARTS_LOW)
			role |= rises ? ROLE_STARTS_LOW : ROLE_STARTS_HIGH;
		if (term & ROLE_STARTS_HIGH)
			role |= rises ? ROLE_STARTS_HIGH : ROLE_STARTS_LOW;
	}
	return role;
}

static void replace_axes(struct coverage *coverage, struct scope_values *values,
			 struct scope_sums *sums, unsigned int index, struct arc solved)
{
	const struct linear *sum = &sums->nodes[index];
	struct progression left;
	uint8_t role;

	if (!linear_is_cut(sums, index, solved, &left) || !coverage_is_complete(coverage, sum))
		return;
	role = role_of_sum(coverage, sum);
	if ((role & ROLE_STARTS_LOW && left.lost_lowest) ||
	    (role & ROLE_STARTS_HIGH && left.lost_highest))
		return;
	for (unsigned int i = 0; i < sum->count; i++)
		coverage->roles[sum->atoms[i]] = 0;
	coverage->roles[index] = role;
	linear_cut(sums, index, &left);
	values->arcs[index] =
		arc_between(left.first, left.first + (wide)left.step * left.span, solved.bits);
}

bool coverage_prove(struct coverage *coverage, struct scope_values *values, struct scope_sums *sums)
{
	if (!ids_are_independent(values))
		return false;
	/* Every node is recomputed from the axes alone, without assuming the guard. */
	for (unsigned int i = 0; i < values->scope->node_count; i++) {
		const struct scope_node *node = &values->scope->nodes[i];
		bool counts_rounds = node->flags & NODE_EVERY_ROUND;
		struct arc solved = values->arcs[i];

		if (is_axis(node)) {
			if (arc_is_full(solved) || (counts_rounds && solved.start))
				return false;
			coverage->roles[i] = ROLE_AXIS | (counts_rounds ? ROLE_STARTS_LOW : 0);
			linear_derive(sums, values, i);
			continue;
		}
		coverage->roles[i] = 0;
		if (node->op != OP_CONSTANT)
			values->arcs[i] = scope_node_value(values, i);
		linear_derive(sums, values, i);
		if (solved.span < values->arcs[i].span)
			replace_axes(coverage, values, sums, i, solved);
	}
	return arc_is(values->arcs[values->scope->guard], 1);
}
