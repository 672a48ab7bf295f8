/* SPDX-License-Identifier: MIT */
/* Integer expressions. Equal ones are one object, so a guard and an index share their parts. */
#ifndef SNUCLC_EXPR_H
#define SNUCLC_EXPR_H

#include "program/analysis/format.h"
#include "support.h"

struct expr {
	/* Its operands field is filled in only when a scope is written. */
	struct scope_node node;
	struct expr *operands[3];
	/* The position of the last block in which it can take a new value. */
	unsigned int latest;
	unsigned int depth;
	/* For an unknown value or a count of rounds: where it comes from. */
	const char *origin;
	unsigned int line;
	/* For an unknown value that is loaded from an argument: its offset there, and which. */
	struct expr *place;
	unsigned int table;
	/* What a loop's variable, unknown while its loop was translated, turned out to be. */
	struct expr *solution;
	/* A variable in the rounds after the first, of a loop that is meant to have one. */
	bool is_of_later_round;

	struct expr *next_in_bucket;
	unsigned int scope_index, visit;
};

/* Forgets the expressions of the previous kernel. */
void expr_start_kernel(void);

struct expr *expr_constant(unsigned int bits, uint64_t value);
struct expr *expr_leaf(enum node_op op, unsigned int bits, uint64_t immediate);
/* Distinct from every other expression. */
struct expr *expr_unknown(unsigned int bits, unsigned int latest, const char *origin,
			  unsigned int line);
struct expr *expr_binary(enum node_op op, unsigned int flags, struct expr *a, struct expr *b);
struct expr *expr_ternary(enum node_op op, unsigned int flags, struct expr *a, struct expr *b,
			  struct expr *c);
struct expr *expr_resize(struct expr *a, unsigned int bits, bool is_signed);
/* The same operation, which must not be OP_TOWARD_ZERO or a count of rounds. */
struct expr *expr_with_operands(const struct expr *expr, struct expr *const operands[3]);
/* Whether a walk that began with expr_start_walk() comes to @expr for the first time. */
bool expr_first_visit(struct expr *expr);
void expr_start_walk(void);

static inline bool expr_is(const struct expr *expr, uint64_t value)
{
	return expr->node.op == OP_CONSTANT && expr->node.immediate == value;
}

static inline struct expr *expr_solved(struct expr *expr)
{
	while (expr->solution)
		expr = expr->solution;
	return expr;
}

static inline struct expr *expr_truth(bool value)
{
	return expr_constant(1, value);
}

static inline struct expr *expr_not(struct expr *a)
{
	return expr_binary(OP_XOR, 0, a, expr_truth(true));
}

static inline struct expr *expr_and(struct expr *a, struct expr *b)
{
	return expr_binary(OP_AND, 0, a, b);
}

static inline struct expr *expr_or(struct expr *a, struct expr *b)
{
	return expr_binary(OP_OR, 0, a, b);
}

static inline struct expr *expr_add(struct expr *a, struct expr *b)
{
	return expr_binary(OP_ADD, 0, a, b);
}

static inline struct expr *expr_scale(struct expr *a, uint64_t factor)
{
	return expr_binary(OP_MULTIPLY, 0, a, expr_constant(a->node.bits, factor));
}

/* The operand of a logical negation, or NULL. */
static inline struct expr *expr_negated(const struct expr *expr)
{
	return expr->node.op == OP_XOR && expr->node.bits == 1 && expr_is(expr->operands[1], 1) ?
		       expr->operands[0] :
		       NULL;
}

#endif
