// SPDX-License-Identifier: MIT
#include "expr.h"

#include "program/analysis/arc.h"

#define BUCKETS 16384
/* Bounds every recursion over an expression. */
#define MAX_DEPTH 256

static struct expr *buckets[BUCKETS];
static unsigned int walk;

void expr_start_kernel(void)
{
	memset(buckets, 0, sizeof(buckets));
}

void expr_start_walk(void)
{
	walk++;
}

bool expr_first_visit(struct expr *expr)
{
	bool first = expr->visit != walk;

	expr->visit = walk;
	return first;
}

struct expr *expr_unknown(unsigned int bits, unsigned int latest, const char *origin,
			  unsigned int line)
{
	struct expr *expr = scratch_new(&heap, struct expr);

	*expr = (struct expr){ .node = { .op = OP_UNKNOWN, .bits = bits },
			       .latest = latest,
			       .origin = origin,
			       .line = line };
	return expr;
}

static bool same(const struct expr *a, const struct expr *b)
{
	return a->node.op == b->node.op && a->node.bits == b->node.bits &&
	       a->node.flags == b->node.flags && a->node.immediate == b->node.immediate &&
	       !memcmp(a->operands, b->operands, sizeof(a->operands));
}

static struct expr *intern(struct expr wanted)
{
	uint64_t hash = wanted.node.immediate * 64 + wanted.node.op;
	struct expr **bucket, *expr;

	for (unsigned int i = 0; i < 3; i++) {
		const struct expr *operand = wanted.operands[i];

		hash = (hash ^ (uintptr_t)operand) * 0x9e3779b97f4a7c15;
		if (operand) {
			wanted.latest = max_u64(wanted.latest, operand->latest);
			wanted.depth = max_u64(wanted.depth, operand->depth + 1);
		}
	}
	if (wanted.depth > MAX_DEPTH)
		return expr_unknown(wanted.node.bits, wanted.latest, "a very long computation", 0);
	bucket = &buckets[(hash >> 32) % BUCKETS];
	for (expr = *bucket; expr; expr = expr->next_in_bucket)
		if (same(expr, &wanted))
			return expr;
	expr = scratch_new(&heap, struct expr);
	*expr = wanted;
	expr->next_in_bucket = *bucket;
	*bucket = expr;
	return expr;
}

struct expr *expr_leaf(enum node_op op, unsigned int bits, uint64_t immediate)
{
	return intern((struct expr){ .node = { .op = op, .bits = bits, .immediate = immediate } });
}

struct expr *expr_constant(unsigned int bits, uint64_t value)
{
	return expr_leaf(OP_CONSTANT, bits, value & bits_mask(bits));
}

static struct expr *fold(enum node_op op, unsigned int bits, unsigned int flags, struct expr *a,
			 struct expr *b, struct expr *c)
{
	struct expr wanted = { .node = { .op = op, .bits = bits, .flags = flags },
			       .operands = { a, b, c } };
	struct arc values[3] = { 0 }, result;

	for (unsigned int i = 0; i < 3 && wanted.operands[i]; i++) {
		const struct scope_node *operand = &wanted.operands[i]->node;

		if (operand->op != OP_CONSTANT)
			return intern(wanted);
		values[i] = arc_between(operand->immediate, operand->immediate, operand->bits);
	}
	result = arc_apply(&wanted.node, values);
	return result.span ? intern(wanted) : expr_constant(bits, result.start);
}

struct expr *expr_resize(struct expr *a, unsigned int bits, bool is_signed)
{
	if (bits == a->node.bits)
		return a;
	if (a->node.op == OP_EXTEND && (bits < a->node.bits || is_signed || !a->node.flags))
		return expr_resize(a->operands[0], bits, a->node.flags & NODE_SIGNED);
	if (bits < a->node.bits)
		return fold(OP_TRUNCATE, bits, 0, a, NULL, NULL);
	return fold(OP_EXTEND, bits, is_signed ? NODE_SIGNED : 0, a, NULL, NULL);
}

static bool commutes(enum node_op op)
{
	return op == OP_ADD || op == OP_MULTIPLY || op == OP_AND || op == OP_OR || op == OP_XOR ||
	       op == OP_EQUAL;
}

/* NULL if no identity applies. A constant operand of an op that commutes is @b. */
static struct expr *simplify(enum node_op op, struct expr *a, struct expr *b)
{
	uint64_t ones = bits_mask(a->node.bits);

	switch (op) {
	case OP_XOR:
		if (expr_is(b, 1) && expr_negated(a))
			return expr_negated(a);
		/* An optimiser writes -1 - a so. */
		if (a->node.bits > 1 && expr_is(b, ones))
			return expr_binary(OP_SUBTRACT, 0, b, a);
		return expr_is(b, 0) ? a : NULL;
	case OP_ADD:
	case OP_SUBTRACT:
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		return expr_is(b, 0) ? a : NULL;
	case OP_MULTIPLY:
		return expr_is(b, 1) ? a : expr_is(b, 0) ? b : NULL;
	case OP_AND:
		return expr_is(b, ones) || a == b ? a : expr_is(b, 0) ? b : NULL;
	case OP_OR:
		return expr_is(b, 0) || a == b ? a : expr_is(b, ones) ? b : NULL;
	case OP_EQUAL:
		if (expr_is(b, 0) && a->node.op == OP_EXTEND && a->operands[0]->node.bits == 1)
			return expr_not(a->operands[0]);
		return NULL;
	default:
		return NULL;
	}
}

struct expr *expr_binary(enum node_op op, unsigned int flags, struct expr *a, struct expr *b)
{
	if (commutes(op) && a->node.op == OP_CONSTANT && b->node.op != OP_CONSTANT)
		return expr_binary(op, flags, b, a);
	return simplify(op, a, b) ?:
		       fold(op, op == OP_EQUAL || op == OP_LESS ? 1 : a->node.bits, flags, a, b,
			    NULL);
}

struct expr *expr_ternary(enum node_op op, unsigned int flags, struct expr *a, struct expr *b,
			  struct expr *c)
{
	if (op != OP_SELECT)
		return fold(op, b->node.bits, flags, a, b, c);
	if (b == c || expr_is(a, 1))
		return b;
	if (expr_is(a, 0))
		return c;
	if (expr_negated(a))
		return expr_ternary(op, flags, expr_negated(a), c, b);
	if (b->node.bits == 1 && b->node.op == OP_CONSTANT)
		return expr_is(b, 1) ? expr_or(a, c) : expr_and(expr_not(a), c);
	if (c->node.bits == 1 && c->node.op == OP_CONSTANT)
		return expr_is(c, 1) ? expr_or(expr_not(a), b) : expr_and(a, b);
	return fold(op, b->node.bits, flags, a, b, c);
}

struct expr *expr_with_operands(const struct expr *expr, struct expr *const operands[3])
{
	const struct scope_node *node = &expr->node;
	unsigned int count = op_operand_count(node->op);

	if (count == 1)
		return expr_resize(operands[0], node->bits, node->flags & NODE_SIGNED);
	return count == 2 ?
		       expr_binary(node->op, node->flags, operands[0], operands[1]) :
		       expr_ternary(node->op, node->flags, operands[0], operands[1], operands[2]);
}
