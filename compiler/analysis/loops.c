// SPDX-License-Identifier: MIT
/*
 * A variable that gains a fixed step each round is start + step * rounds,
 * which is true even if it wraps. The tests that keep the loop going bound the
 * rounds; whether they really do is decided at launch, with the numbers known.
 */
#include "kernel.h"

struct counter {
	struct counter *next;
	struct expr *variable, *start, *step;
	unsigned int overflow_flags;
};

struct solver {
	struct kernel *kernel;
	struct loop *loop;
	struct counter *counters;
	unsigned int line;
};

static bool is_invariant(const struct solver *solver, const struct expr *expr)
{
	return expr->latest < solver->loop->header->position;
}

/* @expr minus @variable, at the variable's width, if that is the same in every round. */
static struct expr *distance(const struct solver *solver, struct expr *expr, struct expr *variable,
			     unsigned int *overflow_flags)
{
	unsigned int bits = variable->node.bits, op = expr->node.op;
	struct expr *moving = expr->operands[0], *fixed = expr->operands[1], *inner;

	if (expr == variable)
		return expr_constant(bits, 0);
	if (expr->node.bits < bits)
		return NULL;
	if (op == OP_EXTEND || op == OP_TRUNCATE)
		return distance(solver, moving, variable, overflow_flags);
	if (op == OP_ADD && is_invariant(solver, moving)) {
		moving = fixed;
		fixed = expr->operands[0];
	}
	if ((op != OP_ADD && op != OP_SUBTRACT) || !is_invariant(solver, fixed))
		return NULL;
	inner = distance(solver, moving, variable, overflow_flags);
	if (expr->node.bits == bits)
		*overflow_flags |= expr->node.flags;
	return inner ? expr_binary(op, 0, inner, expr_resize(fixed, bits, true)) : NULL;
}

/* NULL unless every back edge brings the same value. */
static struct expr *next_value(const struct solver *solver, LLVMValueRef phi)
{
	struct expr *next = NULL;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		struct block *from =
			flow_block(&solver->kernel->flow, LLVMGetIncomingBlock(phi, i));
		struct expr *value;

		if (from->position < solver->loop->header->position)
			continue;
		value = number_of(solver->kernel, LLVMGetIncomingValue(phi, i));
		if (next && next != value)
			return NULL;
		next = value;
	}
	return next;
}

/* As in a tree reduction: s >>= 1, or s /= 2. */
static bool shrinks(const struct expr *next, const struct expr *variable)
{
	const struct expr *by = next->operands[1];

	if (next->operands[0] != variable || !by || by->node.op != OP_CONSTANT)
		return false;
	return (next->node.op == OP_SHIFT_RIGHT ||
		(next->node.op == OP_DIVIDE && by->node.immediate)) &&
	       by->node.immediate < variable->node.bits;
}

static void classify_variable(struct solver *solver, LLVMValueRef phi)
{
	struct counter counter = { .next = solver->counters,
				   .variable = value_of(solver->kernel, phi)->number };
	struct expr *next = counter.variable ? next_value(solver, phi) : NULL;

	if (!next)
		return;
	counter.start = merge_entries(solver->kernel, phi, number_of);
	if (shrinks(next, counter.variable)) {
		/* A copy: two variables that shrink from one start are not equal. */
		*counter.variable = (struct expr){
			.node = { .op = OP_TOWARD_ZERO,
				  .bits = next->node.bits,
				  .flags = next->node.flags },
			.operands = { counter.start },
			.latest = counter.variable->latest,
		};
		return;
	}
	counter.step = distance(solver, next, counter.variable, &counter.overflow_flags);
	if (!counter.step)
		return;
	solver->counters = scratch_new(&heap, struct counter);
	*solver->counters = counter;
}

static void add_bound(struct solver *solver, struct expr *bound)
{
	struct loop *loop = solver->loop;

	if (loop->rounds) {
		struct expr *both = expr_unknown(64, bound->latest, bound->origin, bound->line);

		both->node.op = OP_BOTH;
		both->operands[0] = loop->rounds;
		both->operands[1] = bound;
		bound = both;
	}
	loop->rounds = bound;
}

static void bound_by_test(struct solver *solver, struct expr *tested, struct expr *limit,
			  unsigned int flags)
{
	bool extended = tested->node.op == OP_EXTEND;
	struct expr *narrow = extended ? tested->operands[0] : tested;
	bool counter_signed = (extended ? tested->node.flags : flags) & NODE_SIGNED;
	unsigned int position = solver->loop->header->position;

	if (!is_invariant(solver, limit)) {
		if (!(flags & (NODE_WHILE_BELOW | NODE_WHILE_ABOVE)))
			return;
		limit = expr_unknown(limit->node.bits, position, "a loop whose limit is not fixed",
				     solver->line);
	}
	for (const struct counter *counter = solver->counters; counter; counter = counter->next) {
		unsigned int ignored = 0;
		struct expr *lead = distance(solver, narrow, counter->variable, &ignored), *bound;

		if (!lead || narrow->node.bits != lead->node.bits)
			continue;
		bound = expr_unknown(64, position, "round", solver->line);
		bound->node =
			(struct scope_node){ .op = OP_ROUNDS,
					     .bits = 64,
					     .flags = flags |
						      (counter_signed ? NODE_COUNTER_SIGNED : 0),
					     .immediate = narrow->node.bits };
		bound->operands[0] = expr_resize(expr_add(counter->start, lead), tested->node.bits,
						 counter_signed);
		bound->operands[1] = counter->step;
		bound->operands[2] = limit;
		add_bound(solver, bound);
	}
}

static void bound_by_condition(struct solver *solver, struct expr *condition, bool holds,
			       unsigned int *budget)
{
	struct expr *a = condition->operands[0], *b = condition->operands[1];
	unsigned int op = condition->node.op, flags = condition->node.flags;

	if (!*budget)
		return;
	--*budget;
	if (expr_negated(condition)) {
		bound_by_condition(solver, a, !holds, budget);
	} else if (op == (holds ? OP_AND : OP_OR)) {
		bound_by_condition(solver, a, holds, budget);
		bound_by_condition(solver, b, holds, budget);
	} else if (op == OP_LESS) {
		flags |= holds ? 0 : NODE_OR_EQUAL;
		bound_by_test(solver, a, b, flags | (holds ? NODE_WHILE_BELOW : NODE_WHILE_ABOVE));
		bound_by_test(solver, b, a, flags | (holds ? NODE_WHILE_ABOVE : NODE_WHILE_BELOW));
	} else if (op == OP_EQUAL && !holds) {
		bound_by_test(solver, a, b, NODE_SIGNED);
		bound_by_test(solver, b, a, NODE_SIGNED);
	}
}

/* What holds whenever the loop goes round again. */
static struct expr *repeat_condition(const struct solver *solver)
{
	struct block *header = solver->loop->header, *last = NULL;
	unsigned int back_edges = 0;

	for (const struct edge *edge = header->in; edge; edge = edge->next_in) {
		if (is_back_edge(edge)) {
			last = common_dominator(last, edge->from);
			back_edges++;
		}
	}
	return back_edges == 1 ? edge_condition(solver->kernel, header, last, header) :
				 path_condition(header, last);
}

void loop_solve(struct kernel *kernel, struct loop *loop)
{
	struct solver solver = { kernel, loop, NULL,
				 LLVMGetDebugLocLine(
					 LLVMGetBasicBlockTerminator(loop->header->ir)) };
	unsigned int budget = SCOPE_MAX_NODES;

	kernel->block = loop->header;
	for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->ir); LLVMIsAPHINode(phi);
	     phi = LLVMGetNextInstruction(phi))
		classify_variable(&solver, phi);
	bound_by_condition(&solver, repeat_condition(&solver), true, &budget);
	if (!loop->rounds)
		loop->rounds = expr_unknown(64, loop->header->position,
					    "a loop with no counted limit", solver.line);
	for (const struct counter *counter = solver.counters; counter; counter = counter->next) {
		struct expr *rounds =
			expr_resize(loop->rounds, counter->variable->node.bits, false);

		counter->variable->solution = expr_binary(
			OP_ADD, counter->overflow_flags, counter->start,
			expr_binary(OP_MULTIPLY, counter->overflow_flags, rounds, counter->step));
	}
}
