// SPDX-License-Identifier: MIT
/*
 * Plays through a short loop whose course the source fixes, as in for (i = 2; i <= 256; i *= 2).
 * A variable that only ever takes constants then lies between the least and the greatest.
 */
#include "kernel.h"
#include "program/analysis/arc.h"

#define MAX_ROUNDS 65
#define MAX_VARIABLES 16

struct variable {
	struct expr *expr, *next;
	/* Its constant in this round, or else @expr itself. */
	struct expr *value;
	/* What @next is in this round. All variables change at once. */
	struct expr *coming;
	int64_t least, greatest;
	bool is_unbounded;
};

struct play {
	const struct loop *loop;
	struct variable variables[MAX_VARIABLES];
	unsigned int count, budget;
};

static struct expr *substitute(struct play *play, struct expr *expr)
{
	unsigned int count = op_operand_count(expr->node.op);
	struct expr *operands[3] = {};

	for (unsigned int i = 0; i < play->count; i++)
		if (play->variables[i].expr == expr)
			return play->variables[i].value;
	if (!count || expr->node.op == OP_TOWARD_ZERO || !play->budget ||
	    expr->latest < play->loop->header->position)
		return expr;
	play->budget--;
	for (unsigned int i = 0; i < count; i++)
		operands[i] = substitute(play, expr->operands[i]);
	return expr_with_operands(expr, operands);
}

static struct expr *in_this_round(struct play *play, struct expr *expr)
{
	play->budget = SCOPE_MAX_NODES;
	return substitute(play, expr);
}

static void widen(struct variable *variable, const struct expr *value, unsigned int *budget)
{
	int64_t number = sign_extend(value->node.immediate, value->node.bits);

	if (value->node.op == OP_CONSTANT) {
		variable->least = number < variable->least ? number : variable->least;
		variable->greatest = number > variable->greatest ? number : variable->greatest;
	} else if (value->node.op == OP_SELECT && *budget) {
		--*budget;
		widen(variable, value->operands[1], budget);
		widen(variable, value->operands[2], budget);
	} else if (value != variable->expr) {
		variable->is_unbounded = true;
	}
}

static void assign(struct variable *variable, struct expr *value)
{
	unsigned int budget = SCOPE_MAX_NODES;

	widen(variable, value, &budget);
	variable->value = value->node.op == OP_CONSTANT ? value : variable->expr;
}

static bool is_open(const struct variable *variable)
{
	return !variable->is_unbounded && variable->expr->node.op == OP_UNKNOWN &&
	       variable->expr->node.bits > 1 && !variable->expr->solution;
}

static bool is_worth_playing(const struct play *play)
{
	for (unsigned int i = 0; i < play->count; i++)
		if (is_open(&play->variables[i]))
			return true;
	return false;
}

static bool play_to_the_end(struct play *play, struct expr *repeats)
{
	for (unsigned int round = 0; round < MAX_ROUNDS && is_worth_playing(play); round++) {
		if (expr_is(in_this_round(play, repeats), 0))
			return true;
		for (unsigned int i = 0; i < play->count; i++)
			play->variables[i].coming = in_this_round(play, play->variables[i].next);
		for (unsigned int i = 0; i < play->count; i++)
			assign(&play->variables[i], play->variables[i].coming);
	}
	return false;
}

static void confine(const struct variable *variable)
{
	struct expr *expr = variable->expr;
	unsigned int bits = expr->node.bits;

	expr->solution = expr_ternary(
		OP_CLAMP, NODE_SIGNED, expr_unknown(bits, expr->latest, expr->origin, expr->line),
		expr_constant(bits, variable->least), expr_constant(bits, variable->greatest));
}

void ranges_find(struct kernel *kernel, const struct loop *loop, struct expr *repeats)
{
	struct play play = { .loop = loop };

	for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->ir);
	     LLVMIsAPHINode(phi) && play.count < MAX_VARIABLES; phi = LLVMGetNextInstruction(phi)) {
		struct variable variable = { value_of(kernel, phi)->number, .least = INT64_MAX,
					     .greatest = INT64_MIN };

		variable.next = variable.expr ? loop_next_value(kernel, loop, phi) : NULL;
		if (!variable.next)
			continue;
		assign(&variable, merge_entries(kernel, phi, number_of));
		play.variables[play.count++] = variable;
	}
	if (!play_to_the_end(&play, repeats))
		return;
	for (unsigned int i = 0; i < play.count; i++)
		if (is_open(&play.variables[i]))
			confine(&play.variables[i]);
}
