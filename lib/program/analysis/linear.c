// SPDX-License-Identifier: MIT
#include "program/analysis/linear.h"

static uint64_t magnitude(int64_t factor)
{
	return factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
}

static bool add_term(struct linear *sum, uint16_t atom, uint64_t factor, unsigned int bits)
{
	if (!(factor & bits_mask(bits)))
		return true;
	if (sum->count == LINEAR_MAX_TERMS)
		return false;
	sum->atoms[sum->count] = atom;
	sum->factors[sum->count++] = sign_extend(factor, bits);
	return true;
}

static bool scale(struct linear *sum, const struct linear *a, uint64_t by, unsigned int bits)
{
	sum->constant = a->constant * by;
	for (unsigned int i = 0; i < a->count; i++)
		add_term(sum, a->atoms[i], a->factors[i] * by, bits);
	return true;
}

/* @a + @b * @by */
static bool add_times(struct linear *sum, const struct linear *a, const struct linear *b,
		      uint64_t by, unsigned int bits)
{
	unsigned int i = 0, j = 0;

	sum->constant = a->constant + b->constant * by;
	while (i < a->count || j < b->count) {
		unsigned int in_a = i < a->count ? a->atoms[i] : SCOPE_MAX_NODES;
		unsigned int in_b = j < b->count ? b->atoms[j] : SCOPE_MAX_NODES;
		uint64_t factor = 0;

		if (in_a <= in_b)
			factor += a->factors[i++];
		if (in_b <= in_a)
			factor += b->factors[j++] * by;
		if (!add_term(sum, min_u64(in_a, in_b), factor, bits))
			return false;
	}
	return true;
}

/* How far the terms can take the sum below its constant, and how far in all. */
static bool measure(const struct scope_sums *sums, const struct linear *sum, uint64_t *below,
		    uint64_t *extent)
{
	*below = *extent = 0;
	for (unsigned int i = 0; i < sum->count; i++) {
		uint64_t term;

		if (__builtin_mul_overflow(magnitude(sum->factors[i]), sums->spans[sum->atoms[i]],
					   &term) ||
		    term > BYTE_SET_MAX_END - *extent)
			return false;
		*extent += term;
		*below += sum->factors[i] < 0 ? term : 0;
	}
	return true;
}

static bool unwrap(const struct scope_sums *sums, const struct linear *sum, unsigned int bits,
		   struct bounds within, struct bounds *result, uint64_t *below)
{
	uint64_t extent;
	wide earliest;

	if (!measure(sums, sum, below, &extent))
		return false;
	earliest = within.low - extent;
	result->low = earliest + ((sum->constant - *below - (uint64_t)earliest) & bits_mask(bits));
	result->high = result->low + extent;
	return result->low <= within.high && result->low + bits_mask(bits) >= within.high;
}

bool linear_unwrap(const struct scope_sums *sums, const struct linear *sum, unsigned int bits,
		   struct bounds within, struct bounds *result)
{
	uint64_t below;

	return unwrap(sums, sum, bits, within, result, &below);
}

static bool extend(struct linear *sum, const struct scope_sums *sums, const struct scope_node *node,
		   struct arc operand)
{
	const struct linear *narrow = &sums->nodes[node->operands[0]];
	struct bounds bounds;
	uint64_t below;

	if (!unwrap(sums, narrow, operand.bits, arc_bounds(operand, node->flags & NODE_SIGNED),
		    &bounds, &below))
		return false;
	scale(sum, narrow, 1, node->bits);
	sum->constant = (uint64_t)bounds.low + below;
	return true;
}

static bool apply(struct linear *sum, const struct scope_sums *sums,
		  const struct scope_values *values, const struct scope_node *node)
{
	const struct arc *a = &values->arcs[node->operands[0]];
	const struct arc *b = &values->arcs[node->operands[1]];
	const struct linear *first = &sums->nodes[node->operands[0]];
	const struct linear *second = &sums->nodes[node->operands[1]];

	switch (node->op) {
	case OP_EXTEND:
		return extend(sum, sums, node, *a);
	case OP_TRUNCATE:
		return scale(sum, first, 1, node->bits);
	case OP_ADD:
		return add_times(sum, first, second, 1, node->bits);
	case OP_SUBTRACT:
		return add_times(sum, first, second, UINT64_MAX, node->bits);
	case OP_MULTIPLY:
	case OP_MULTIPLY_24:
		if (!b->span)
			return scale(sum, first, b->start, node->bits);
		return !a->span && scale(sum, second, a->start, node->bits);
	case OP_SHIFT_LEFT:
		return !b->span && b->start < node->bits &&
		       scale(sum, first, (uint64_t)1 << b->start, node->bits);
	case OP_SELECT:
		return !a->span &&
		       scale(sum, &sums->nodes[node->operands[a->start ? 1 : 2]], 1, node->bits);
	default:
		return false;
	}
}

static void make_atom(struct scope_sums *sums, unsigned int index, const struct progression *values)
{
	struct linear *sum = &sums->nodes[index];

	sum->constant = values->first;
	sum->count = 1;
	sum->atoms[0] = index;
	sum->factors[0] = (int64_t)values->step;
	sums->spans[index] = values->span;
}

void linear_cut(struct scope_sums *sums, unsigned int index, const struct progression *left)
{
	if (sums->cut_count < LINEAR_MAX_CUTS)
		sums->cuts[sums->cut_count++] = (struct cut){ index, sums->nodes[index] };
	make_atom(sums, index, left);
}

/* The factor by which @sum has all the terms of @part, or 0. */
static int64_t multiple_of(const struct linear *sum, const struct linear *part)
{
	unsigned int at = 0;
	wide times = 0;

	for (unsigned int i = 0; i < part->count; i++) {
		while (at < sum->count && sum->atoms[at] != part->atoms[i])
			at++;
		if (at == sum->count)
			return 0;
		if (!i)
			times = (wide)sum->factors[at] / part->factors[i];
		if (times * part->factors[i] != sum->factors[at])
			return 0;
	}
	return (int64_t)times;
}

/* An index that moves in step with a tested row is then cut off with that row. */
static void follow_cuts(struct linear *sum, const struct scope_sums *sums,
			const struct scope_values *values, unsigned int bits)
{
	for (const struct cut *cut = sums->cuts; cut < sums->cuts + sums->cut_count; cut++) {
		uint64_t times = multiple_of(sum, &cut->sum);
		struct linear rest = { 0 }, whole = { 0 };

		if (times && bits <= values->arcs[cut->node].bits &&
		    add_times(&rest, sum, &cut->sum, -times, bits) &&
		    add_times(&whole, &rest, &sums->nodes[cut->node], times, bits))
			*sum = whole;
	}
}

void linear_derive(struct scope_sums *sums, const struct scope_values *values, unsigned int index)
{
	const struct arc *arc = &values->arcs[index];
	struct linear *sum = &sums->nodes[index];

	sum->constant = arc->start;
	sum->count = 0;
	if (!index)
		sums->cut_count = 0;
	if (!arc->span)
		return;
	/* An undefined value has a full arc, as has all that is computed from it. */
	if (arc_is_full(*arc) || !apply(sum, sums, values, &values->scope->nodes[index]))
		make_atom(
			sums, index,
			&(struct progression){ .first = arc->start, .step = 1, .span = arc->span });
	else
		follow_cuts(sum, sums, values, arc->bits);
}

bool linear_same_terms(const struct linear *a, const struct linear *b)
{
	if (a->count != b->count)
		return false;
	for (unsigned int i = 0; i < a->count; i++)
		if (a->atoms[i] != b->atoms[i] || a->factors[i] != b->factors[i])
			return false;
	return true;
}

bool linear_box(const struct scope_sums *sums, const struct linear *sum, uint64_t size,
		struct box *box)
{
	struct stride strides[1 + LINEAR_MAX_TERMS];

	strides[0] = (struct stride){ 1, size };
	for (unsigned int i = 0; i < sum->count; i++)
		strides[1 + i] = (struct stride){ magnitude(sum->factors[i]),
						  sums->spans[sum->atoms[i]] + 1 };
	return box_around_strides(box, 0, strides, 1 + sum->count);
}

bool linear_is_cut(const struct scope_sums *sums, unsigned int index, struct arc arc,
		   struct progression *left)
{
	struct bounds within = { arc.start, (wide)arc.start + arc.span }, all;
	const struct linear *sum = &sums->nodes[index];
	uint64_t step, first, last;
	struct box box;

	if (sum->count < 2 || !linear_unwrap(sums, sum, arc.bits, within, &all) ||
	    (all.low >= within.low && all.high <= within.high))
		return false;
	if (!linear_box(sums, sum, 1, &box) || box.slices > 1 || (box.rows > 1 && box.width > 1))
		return false;
	step = box.rows > 1 ? box.row_pitch : 1;
	first = all.low < within.low ? ((uint64_t)(within.low - all.low) + step - 1) / step : 0;
	last = (uint64_t)((all.high < within.high ? all.high : within.high) - all.low) / step;
	*left = (struct progression){ (uint64_t)all.low + first * step, step, last - first,
				      all.low<within.low, all.high> within.high };
	return first <= last;
}
