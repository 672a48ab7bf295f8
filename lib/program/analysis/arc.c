// SPDX-License-Identifier: MIT
#include "program/analysis/arc.h"

/* Keeps every product of two ends within a wide. */
#define MAX_FACTOR_SPAN ((uint64_t)1 << 61)

static wide least(wide a, wide b)
{
	return a < b ? a : b;
}

static wide greatest(wide a, wide b)
{
	return a > b ? a : b;
}

static bool within(struct bounds inner, struct bounds outer)
{
	return inner.low >= outer.low && inner.high <= outer.high;
}

static struct arc arc_of(struct bounds bounds, unsigned int bits)
{
	return arc_between(bounds.low, bounds.high, bits);
}

static struct bounds hull_of_four(wide a, wide b, wide c, wide d)
{
	return (struct bounds){ least(least(a, b), least(c, d)),
				greatest(greatest(a, b), greatest(c, d)) };
}

/* Integers that are congruent to the arc's values, even where those wrap. */
static struct bounds unrolled(struct arc arc)
{
	wide low = sign_extend(arc.start, arc.bits);

	return (struct bounds){ low, low + arc.span };
}

bool arc_meet(struct arc *arc, struct arc other)
{
	uint64_t mask = bits_mask(arc->bits);
	uint64_t ahead = (other.start - arc->start) & mask,
		 behind = (arc->start - other.start) & mask;
	bool other_starts_inside = ahead <= arc->span, starts_inside_other = behind <= other.span;

	if (other_starts_inside && starts_inside_other) {
		if (other.span < arc->span)
			*arc = other;
	} else if (other_starts_inside) {
		arc->start = other.start;
		arc->span = min_u64(arc->span - ahead, other.span);
	} else if (starts_inside_other) {
		arc->span = min_u64(other.span - behind, arc->span);
	}
	return other_starts_inside || starts_inside_other;
}

static struct arc join(struct arc a, struct arc b)
{
	uint64_t mask = bits_mask(a.bits);
	wide from_a = greatest(a.span, (wide)((b.start - a.start) & mask) + b.span);
	wide from_b = greatest(b.span, (wide)((a.start - b.start) & mask) + a.span);

	if (a.undefined || b.undefined)
		return arc_undefined(a.bits);
	if (from_a <= from_b)
		return arc_between(a.start, a.start + from_a, a.bits);
	return arc_between(b.start, b.start + from_b, a.bits);
}

static struct bounds sum(struct bounds a, struct bounds b)
{
	return (struct bounds){ a.low + b.low, a.high + b.high };
}

static struct bounds difference(struct bounds a, struct bounds b)
{
	return (struct bounds){ a.low - b.high, a.high - b.low };
}

static struct bounds product(struct bounds a, struct bounds b)
{
	return hull_of_four(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

static struct arc arithmetic(enum node_op op, struct arc a, struct arc b, bool must_not_overflow)
{
	struct bounds x = must_not_overflow ? arc_bounds(a, true) : unrolled(a);
	struct bounds y = must_not_overflow ? arc_bounds(b, true) : unrolled(b);
	struct bounds result;

	if (op == OP_ADD)
		result = sum(x, y);
	else if (op == OP_SUBTRACT)
		result = difference(x, y);
	else if (must_not_overflow || (a.span < MAX_FACTOR_SPAN && b.span < MAX_FACTOR_SPAN))
		result = product(x, y);
	else
		return arc_full(a.bits);
	if (must_not_overflow && !within(result, type_bounds(a.bits, true)))
		return arc_undefined(a.bits);
	return arc_of(result, a.bits);
}

static struct arc multiply_24(struct arc a, struct arc b, bool is_signed)
{
	struct bounds allowed = type_bounds(24, is_signed);

	if (!within(arc_bounds(a, is_signed), allowed) ||
	    !within(arc_bounds(b, is_signed), allowed))
		return arc_undefined(a.bits);
	return arithmetic(OP_MULTIPLY, a, b, is_signed);
}

static struct arc divide(enum node_op op, struct arc a, struct arc b, bool is_signed)
{
	struct bounds x = arc_bounds(a, is_signed), y = arc_bounds(b, is_signed), quotient;
	wide largest = greatest(y.high, -y.low) - 1;

	if (y.low <= 0 && y.high >= 0)
		return arc_undefined(a.bits);
	quotient = hull_of_four(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high);
	if (!within(quotient, type_bounds(a.bits, is_signed)))
		return arc_undefined(a.bits);
	if (op == OP_DIVIDE)
		return arc_of(quotient, a.bits);
	if (y.low == y.high && quotient.low == quotient.high)
		return arc_between(x.low % y.low, x.high % y.low, a.bits);
	return arc_between(greatest(least(x.low, 0), -largest), least(greatest(x.high, 0), largest),
			   a.bits);
}

static struct arc shift(enum node_op op, struct arc a, struct arc b, bool is_signed)
{
	struct bounds x = arc_bounds(a, is_signed), by = arc_bounds(b, false);

	if (by.high >= a.bits)
		return arc_undefined(a.bits);
	if (op == OP_SHIFT_LEFT)
		return arithmetic(OP_MULTIPLY, a,
				  arc_between((wide)1 << by.low, (wide)1 << by.high, a.bits),
				  false);
	return arc_of(hull_of_four(x.low >> by.low, x.low >> by.high, x.high >> by.low,
				   x.high >> by.high),
		      a.bits);
}

/* The bits that are 1 in every value, and those that are 1 in some. */
static void known_ones(struct bounds bounds, uint64_t *always, uint64_t *sometimes)
{
	uint64_t differing = bounds.low ^ bounds.high;
	uint64_t varying = differing ? UINT64_MAX >> __builtin_clzll(differing) : 0;

	*always = bounds.low & ~varying;
	*sometimes = bounds.low | varying;
}

/* Masks such as 15 and ~15 keep order, which knowledge of single bits would lose. */
static void refine_masked(struct arc *result, struct arc value, uint64_t mask)
{
	uint64_t dropped = ~mask & bits_mask(value.bits);
	struct bounds x = unrolled(value);

	if (!(dropped & (dropped + 1)))
		arc_meet(result,
			 arc_between(x.low & ~(wide)dropped, x.high & ~(wide)dropped, value.bits));
	else if (!(mask & (mask + 1)) && (x.low & ~(wide)mask) == (x.high & ~(wide)mask))
		arc_meet(result, arc_between(x.low & mask, x.high & mask, value.bits));
}

static struct arc bitwise(enum node_op op, struct arc a, struct arc b)
{
	struct bounds x = arc_bounds(a, false), y = arc_bounds(b, false);
	uint64_t x_always, x_sometimes, y_always, y_sometimes;
	struct arc result;

	known_ones(x, &x_always, &x_sometimes);
	known_ones(y, &y_always, &y_sometimes);
	if (op == OP_OR)
		return arc_between(greatest(x_always | y_always, greatest(x.low, y.low)),
				   least(x_sometimes | y_sometimes, x.high + y.high), a.bits);
	if (op == OP_XOR)
		return arc_between((x_always & ~y_sometimes) | (y_always & ~x_sometimes),
				   (x_sometimes | y_sometimes) & ~(x_always & y_always), a.bits);
	result = arc_between(x_always & y_always,
			     least(x_sometimes & y_sometimes, least(x.high, y.high)), a.bits);
	if (!b.span)
		refine_masked(&result, a, b.start);
	return result;
}

static struct arc extreme(enum node_op op, struct arc a, struct arc b, bool is_signed)
{
	struct bounds x = arc_bounds(a, is_signed), y = arc_bounds(b, is_signed);

	if (op == OP_MIN)
		return arc_between(least(x.low, y.low), least(x.high, y.high), a.bits);
	return arc_between(greatest(x.low, y.low), greatest(x.high, y.high), a.bits);
}

static struct arc clamp(const struct arc in[3], bool is_signed)
{
	if (arc_bounds(in[1], is_signed).high > arc_bounds(in[2], is_signed).low)
		return arc_undefined(in[0].bits);
	return extreme(OP_MIN, extreme(OP_MAX, in[0], in[1], is_signed), in[2], is_signed);
}

static struct arc compare(enum node_op op, struct arc a, struct arc b, bool is_signed)
{
	struct bounds x = arc_bounds(a, is_signed), y = arc_bounds(b, is_signed);
	bool single = !a.span && !b.span;

	if (a.undefined || b.undefined)
		return arc_full(1);
	if (op == OP_LESS)
		return arc_between(x.high < y.low, x.low < y.high, 1);
	return arc_meet(&a, b) ? arc_between(single, 1, 1) : arc_between(0, 0, 1);
}

static struct bounds negated(struct bounds bounds)
{
	return (struct bounds){ -bounds.high, -bounds.low };
}

static struct arc rounds(const struct scope_node *node, const struct arc in[3])
{
	bool is_signed = node->flags & NODE_SIGNED;
	struct bounds start = arc_bounds(in[0], is_signed), step = arc_bounds(in[1], true);
	struct bounds limit = arc_bounds(in[2], is_signed),
		      room = type_bounds(in[0].bits, is_signed);
	struct bounds counter = type_bounds(node->immediate, node->flags & NODE_COUNTER_SIGNED);
	bool falling = step.high < 0;
	wide last;

	room = (struct bounds){ greatest(room.low, counter.low), least(room.high, counter.high) };
	if (in[0].undefined || in[1].undefined || in[2].undefined || !within(start, room))
		return arc_full(64);
	if (falling) {
		start = negated(start);
		step = negated(step);
		limit = negated(limit);
		room = negated(room);
	}
	if (step.low <= 0 || node->flags & (falling ? NODE_WHILE_BELOW : NODE_WHILE_ABOVE))
		return arc_full(64);
	last = limit.high - !(node->flags & NODE_OR_EQUAL);
	if (!(node->flags & (NODE_WHILE_BELOW | NODE_WHILE_ABOVE))) {
		bool single = !in[0].span && !in[1].span && !in[2].span;

		/* A counter that steps over its limit goes on. */
		if (start.high > limit.low ||
		    !(step.high == 1 || (single && (limit.low - start.low) % step.low == 0)))
			return arc_full(64);
	}
	if (last < start.low)
		return arc_between(0, 0, 64);
	if (last + step.high > room.high)
		return arc_full(64);
	return arc_between(0, (last - start.low) / step.low + 1, 64);
}

static struct arc apply_to_defined(const struct scope_node *node, const struct arc in[3])
{
	bool is_signed = node->flags & NODE_SIGNED;
	struct bounds bounds;
	struct arc both;

	switch (node->op) {
	case OP_EXTEND:
		return arc_of(arc_bounds(in[0], is_signed), node->bits);
	case OP_TRUNCATE:
		return arc_of(unrolled(in[0]), node->bits);
	case OP_TOWARD_ZERO:
		bounds = arc_bounds(in[0], is_signed);
		return arc_between(least(bounds.low, 0), greatest(bounds.high, 0), node->bits);
	case OP_ADD:
	case OP_SUBTRACT:
	case OP_MULTIPLY:
		return arithmetic(node->op, in[0], in[1], is_signed);
	case OP_MULTIPLY_24:
		return multiply_24(in[0], in[1], is_signed);
	case OP_DIVIDE:
	case OP_REMAINDER:
		return divide(node->op, in[0], in[1], is_signed);
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		return shift(node->op, in[0], in[1], is_signed);
	case OP_AND:
	case OP_OR:
	case OP_XOR:
		return bitwise(node->op, in[0], in[1]);
	case OP_MIN:
	case OP_MAX:
		return extreme(node->op, in[0], in[1], is_signed);
	case OP_CLAMP:
		return clamp(in, is_signed);
	case OP_BOTH:
		both = in[0];
		arc_meet(&both, in[1]);
		return both;
	default:
		return arc_full(node->bits);
	}
}

struct arc arc_apply(const struct scope_node *node, const struct arc operands[3])
{
	if (node->op == OP_EQUAL || node->op == OP_LESS)
		return compare(node->op, operands[0], operands[1], node->flags & NODE_SIGNED);
	if (node->op == OP_SELECT)
		return operands[0].span ? join(operands[1], operands[2]) :
					  operands[operands[0].start ? 1 : 2];
	if (node->op == OP_ROUNDS)
		return rounds(node, operands);
	for (unsigned int i = 0; i < op_operand_count(node->op); i++)
		if (operands[i].undefined)
			return node->bits == 1 ? arc_full(1) : arc_undefined(node->bits);
	return apply_to_defined(node, operands);
}

static bool confine(struct arc *arc, wide low, wide high)
{
	return low <= high && arc_meet(arc, arc_between(low, high, arc->bits));
}

static bool exclude(struct arc *arc, struct arc value)
{
	return value.span ||
	       confine(arc, (wide)value.start + 1, (wide)value.start + bits_mask(arc->bits));
}

/* Makes @small + @gap <= @large. */
static bool order(struct arc *small, struct arc *large, int gap, bool is_signed)
{
	struct bounds type = type_bounds(small->bits, is_signed);

	return confine(small, type.low, arc_bounds(*large, is_signed).high - gap) &&
	       confine(large, arc_bounds(*small, is_signed).low + gap, type.high);
}

static bool uncompare(const struct scope_node *node, bool holds, struct arc *a, struct arc *b)
{
	if (node->op == OP_LESS)
		return holds ? order(a, b, 1, node->flags & NODE_SIGNED) :
			       order(b, a, 0, node->flags & NODE_SIGNED);
	return holds ? arc_meet(a, *b) && arc_meet(b, *a) : exclude(a, *b) && exclude(b, *a);
}

static wide floor_divide(wide a, wide positive)
{
	return a / positive - (a % positive < 0);
}

static bool unmultiply(struct arc result, struct arc *a, wide factor)
{
	struct bounds x = arc_bounds(*a, true), z = arc_bounds(result, true);

	if (!factor ||
	    !within(product(x, (struct bounds){ factor, factor }), type_bounds(a->bits, true)))
		return true;
	if (factor < 0) {
		z = negated(z);
		factor = -factor;
	}
	return confine(a, -floor_divide(-z.low, factor), floor_divide(z.high, factor));
}

static bool undivide(struct arc result, struct arc *a, wide divisor, bool is_signed)
{
	struct bounds x = arc_bounds(*a, is_signed), z = arc_bounds(result, is_signed);

	if (x.low < 0 || z.low < 0 || divisor <= 0 || z.high > x.high / divisor)
		return true;
	return confine(a, z.low * divisor, least(x.high, z.high * divisor + divisor - 1));
}

static bool untruncate(struct arc result, struct arc *a)
{
	uint64_t mask = bits_mask(result.bits);
	struct arc low = { a->start & mask, a->span, result.bits, false };
	uint64_t skipped;

	if (a->span > mask)
		return true;
	if (!arc_meet(&low, result))
		return false;
	skipped = (low.start - a->start) & mask;
	if (skipped + low.span > a->span)
		return true;
	return confine(a, (wide)a->start + skipped, (wide)a->start + skipped + low.span);
}

static bool unextend(struct arc result, struct arc *a, bool is_signed)
{
	return arc_meet(&result, arc_of(type_bounds(a->bits, is_signed), result.bits)) &&
	       arc_meet(a, arc_of(unrolled(result), a->bits));
}

static bool unapply_logic(enum node_op op, bool result, struct arc *a, struct arc *b)
{
	bool neutral = op == OP_AND;

	if (op == OP_XOR)
		return b->span || confine(a, result ^ b->start, result ^ b->start);
	if (result == neutral)
		return confine(a, result, result) && confine(b, result, result);
	if (arc_is(*a, neutral))
		return confine(b, result, result);
	return !arc_is(*b, neutral) || confine(a, result, result);
}

static bool unselect(struct arc result, struct arc in[3])
{
	for (int arm = 1; arm <= 2; arm++) {
		struct arc value = in[arm];

		if (!arc_meet(&value, result) && !confine(&in[0], arm - 1, arm - 1))
			return false;
	}
	return in[0].span || in[2 - in[0].start].undefined ||
	       arc_meet(&in[2 - in[0].start], result);
}

bool arc_unapply(const struct scope_node *node, struct arc result, struct arc operands[3])
{
	struct arc *a = &operands[0], *b = &operands[1];
	bool is_signed = node->flags & NODE_SIGNED;

	for (unsigned int i = 0; i < op_operand_count(node->op); i++)
		if (operands[i].undefined && !(node->op == OP_SELECT && i))
			return true;
	switch (node->op) {
	case OP_EXTEND:
		return unextend(result, a, is_signed);
	case OP_TRUNCATE:
		return untruncate(result, a);
	case OP_ADD:
		return arc_meet(a, arithmetic(OP_SUBTRACT, result, *b, false)) &&
		       arc_meet(b, arithmetic(OP_SUBTRACT, result, *a, false));
	case OP_SUBTRACT:
		return arc_meet(a, arithmetic(OP_ADD, result, *b, false)) &&
		       arc_meet(b, arithmetic(OP_SUBTRACT, *a, result, false));
	case OP_MULTIPLY:
	case OP_MULTIPLY_24:
		if (!b->span)
			return unmultiply(result, a, sign_extend(b->start, b->bits));
		return a->span || unmultiply(result, b, sign_extend(a->start, a->bits));
	case OP_SHIFT_LEFT:
		return b->span || b->start >= 63 || unmultiply(result, a, (wide)1 << b->start);
	case OP_DIVIDE:
		return b->span || undivide(result, a, arc_bounds(*b, is_signed).low, is_signed);
	case OP_SHIFT_RIGHT:
		return b->span || b->start >= 63 ||
		       undivide(result, a, (wide)1 << b->start, is_signed);
	case OP_AND:
	case OP_OR:
	case OP_XOR:
		return node->bits > 1 || result.span || unapply_logic(node->op, result.start, a, b);
	case OP_EQUAL:
	case OP_LESS:
		return result.span || uncompare(node, result.start, a, b);
	case OP_SELECT:
		return unselect(result, operands);
	default:
		return true;
	}
}
