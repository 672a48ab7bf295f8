// SPDX-License-Identifier: MIT
/*
 * A variable that gains a fixed step each round is start + step * rounds,
 * which is true even if it wraps. The tests that keep the loop going bound the
 * rounds; whether they really do is decided at launch, with the numbers known.
 *
 * One that gains its step only under a condition is start + step * advances.
 * There are no more advances than rounds, and the condition may bound them too.
 */
#include "kernel.h"

/* The ways through a round that are followed for one variable. */
#define MAX_PATHS 8

struct counter {
	struct counter *next;
	struct expr *variable, *start;
	/* The paths that change it. One whose tally is NULL is taken in every round. */
	struct gain {
		struct expr *step;
		struct tally *tally;
	} gains[MAX_PATHS];
	unsigned int gain_count, path_count, overflow_flags;
};

struct solver {
	struct kernel *kernel;
	struct loop *loop;
	struct counter *counters;
	/* Whose count is being bounded; NULL for the rounds. */
	struct tally *tally;
	unsigned int line;
};

static bool is_invariant(const struct solver *solver, const struct expr *expr)
{
	return expr->latest < solver->loop->header->position;
}

/* Moves what is the same in every round from @expr to *@gain, and returns the rest. */
static struct expr *take_fixed_terms(const struct solver *solver, struct expr *expr,
				     struct expr **gain, unsigned int *overflow_flags)
{
	unsigned int bits = (*gain)->node.bits, op = expr->node.op;
	struct expr *moving = expr->operands[0], *fixed = expr->operands[1];

	if ((op == OP_EXTEND || op == OP_TRUNCATE) && moving->node.bits >= bits)
		return take_fixed_terms(solver, moving, gain, overflow_flags);
	if (op == OP_ADD && is_invariant(solver, moving)) {
		moving = fixed;
		fixed = expr->operands[0];
	}
	if ((op != OP_ADD && op != OP_SUBTRACT) || !is_invariant(solver, fixed))
		return expr;
	if (expr->node.bits == bits)
		*overflow_flags |= expr->node.flags;
	*gain = expr_binary(op, 0, *gain, expr_resize(fixed, bits, true));
	return take_fixed_terms(solver, moving, gain, overflow_flags);
}

struct expr *loop_next_value(struct kernel *kernel, const struct loop *loop, LLVMValueRef phi)
{
	struct block *header = loop->header;
	struct expr *next = NULL;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		struct block *from = flow_block(&kernel->flow, LLVMGetIncomingBlock(phi, i));
		struct expr *value;

		if (from->position < header->position)
			continue;
		value = number_of(kernel, LLVMGetIncomingValue(phi, i));
		next = next ? expr_ternary(OP_SELECT, 0,
					   edge_condition(kernel, header, from, header), value,
					   next) :
			      value;
	}
	return next;
}

/* Variables that advance together share a tally, so a test of one bounds them all. */
static struct tally *tally_of(struct loop *loop, struct expr *condition)
{
	struct tally *tally = loop->tallies;

	while (tally && tally->condition != condition)
		tally = tally->next;
	if (tally)
		return tally;
	tally = scratch_new(&heap, struct tally);
	*tally = (struct tally){ .next = loop->tallies, .condition = condition };
	return loop->tallies = tally;
}

/* Under @condition the variable becomes @next + @step. False unless that is a fixed gain. */
static bool find_gains(struct solver *solver, struct counter *counter, struct expr *condition,
		       struct expr *next, struct expr *step)
{
	next = take_fixed_terms(solver, next, &step, &counter->overflow_flags);
	if (next->node.op == OP_SELECT)
		return find_gains(solver, counter, expr_and(condition, next->operands[0]),
				  next->operands[1], step) &&
		       find_gains(solver, counter, expr_and(condition, expr_not(next->operands[0])),
				  next->operands[2], step);
	if (next != counter->variable || counter->path_count++ == MAX_PATHS)
		return false;
	if (!expr_is(step, 0))
		counter->gains[counter->gain_count++] = (struct gain){
			step, expr_is(condition, 1) ? NULL : tally_of(solver->loop, condition)
		};
	return true;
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
	struct expr *next =
		counter.variable ? loop_next_value(solver->kernel, solver->loop, phi) : NULL;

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
	if (!find_gains(solver, &counter, expr_truth(true), next,
			expr_constant(next->node.bits, 0)))
		return;
	solver->counters = scratch_new(&heap, struct counter);
	*solver->counters = counter;
}

static struct expr *new_count(const struct solver *solver, struct scope_node node)
{
	struct expr *count = expr_unknown(64, solver->loop->header->position,
					  solver->tally ? "advances" : "round", solver->line);

	count->node = node;
	count->node.bits = 64;
	return count;
}

static void add_bound(struct solver *solver, struct expr *bound)
{
	struct expr **count = solver->tally ? &solver->tally->count : &solver->loop->rounds;

	if (*count) {
		struct expr *both = new_count(solver, (struct scope_node){ .op = OP_BOTH });

		both->operands[0] = *count;
		both->operands[1] = bound;
		bound = both;
	}
	*count = bound;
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
		struct expr *lead = expr_constant(narrow->node.bits, 0), *bound;
		unsigned int ignored = 0;

		if (counter->gain_count != 1 || counter->gains->tally != solver->tally ||
		    narrow->node.bits != counter->variable->node.bits ||
		    take_fixed_terms(solver, narrow, &lead, &ignored) != counter->variable)
			continue;
		bound = new_count(
			solver, (struct scope_node){
					.op = OP_ROUNDS,
					.flags = flags | (counter_signed ? NODE_COUNTER_SIGNED : 0),
					.immediate = narrow->node.bits });
		bound->operands[0] = expr_resize(expr_add(counter->start, lead), tested->node.bits,
						 counter_signed);
		bound->operands[1] = counter->gains->step;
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

static void bound_advances(struct solver *solver, struct expr *repeats)
{
	struct expr *rounds = solver->loop->rounds, *bound;
	unsigned int budget = SCOPE_MAX_NODES;

	bound_by_condition(solver, expr_and(solver->tally->condition, repeats), true, &budget);
	if (!rounds)
		return;
	bound = new_count(solver, (struct scope_node){ .op = OP_TOWARD_ZERO });
	bound->operands[0] = rounds;
	add_bound(solver, bound);
}

/* NULL if it advances any number of times. */
static struct expr *solution_of(const struct counter *counter, const struct loop *loop)
{
	struct expr *sum = counter->start;

	for (const struct gain *gain = counter->gains; gain < counter->gains + counter->gain_count;
	     gain++) {
		struct expr *count = gain->tally ? gain->tally->count : loop->rounds;
		/* Advances may stay far below their bound, and a test should still limit the sum. */
		unsigned int flags = gain->tally ? 0 : counter->overflow_flags;

		if (!count)
			return NULL;
		sum = expr_binary(OP_ADD, flags, sum,
				  expr_binary(OP_MULTIPLY, flags,
					      expr_resize(count, sum->node.bits, false),
					      gain->step));
	}
	return sum;
}

/*
 * @expr in the loop's first round, or if @second in the one after. NULL unless that
 * follows from the values with which the loop starts.
 */
static struct expr *in_round(const struct solver *solver, struct expr *expr, bool second,
			     unsigned int *budget)
{
	unsigned int count = op_operand_count(expr->node.op);
	struct expr *operands[3] = {};

	if (is_invariant(solver, expr))
		return expr;
	if (!*budget)
		return NULL;
	--*budget;
	for (LLVMValueRef phi = LLVMGetFirstInstruction(solver->loop->header->ir);
	     LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
		if (value_of(solver->kernel, phi)->number == expr)
			return second ? in_round(solver,
						 loop_next_value(solver->kernel, solver->loop, phi),
						 false, budget) :
					merge_entries(solver->kernel, phi, number_of);
	if (!count || expr->node.op == OP_TOWARD_ZERO)
		return NULL;
	for (unsigned int i = 0; i < count; i++) {
		operands[i] = in_round(solver, expr->operands[i], second, budget);
		if (!operands[i])
			return NULL;
	}
	return expr_with_operands(expr, operands);
}

static bool touches_no_buffer(struct kernel *kernel, const struct block *block)
{
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		for (const struct access *access = kernel->arguments[i].accesses; access;
		     access = access->next)
			if (access->block == block)
				return false;
	return true;
}

static bool tests_a_flag(const struct expr *test)
{
	unsigned int count = op_operand_count(test->node.op);

	if (count == 1 || (count == 2 && test->operands[1]->node.op == OP_CONSTANT))
		return tests_a_flag(test->operands[0]);
	return test->node.op == OP_UNKNOWN && test->node.bits <= 8;
}

/* Whether only the header's test of a flag leaves the loop, and no buffer is touched there or later. */
static bool wraps_the_kernel(const struct solver *solver)
{
	const struct block *header = solver->loop->header;

	if (solver->loop->sole_exit != header || !touches_no_buffer(solver->kernel, header))
		return false;
	for (const struct edge *edge = header->out; edge; edge = edge->next_out)
		if (!loop_contains(solver->loop, edge->to) &&
		    (edge->to->out || !touches_no_buffer(solver->kernel, edge->to) ||
		     !tests_a_flag(edge_condition(solver->kernel, header, header, edge->to))))
			return false;
	return true;
}

/*
 * DPC++ rounds a launch's size up, and wraps the kernel in a loop for the rare case that
 * it had to be smaller. Unless a launch has a second round, each variable is as it starts.
 */
static void solve_single_round(const struct solver *solver, struct expr *repeats)
{
	unsigned int budget = 4 * SCOPE_MAX_NODES;
	struct expr *again =
		wraps_the_kernel(solver) ? in_round(solver, repeats, true, &budget) : NULL;

	if (!again)
		return;
	for (LLVMValueRef phi = LLVMGetFirstInstruction(solver->loop->header->ir);
	     LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
		struct expr *variable = value_of(solver->kernel, phi)->number, *in_any_round;

		if (!variable)
			continue;
		in_any_round = expr_unknown(variable->node.bits, variable->latest, variable->origin,
					    variable->line);
		in_any_round->is_of_later_round = solver->kernel->is_wrapped = true;
		variable->solution = expr_ternary(OP_SELECT, 0, again, in_any_round,
						  merge_entries(solver->kernel, phi, number_of));
	}
}

void loop_solve(struct kernel *kernel, struct loop *loop)
{
	struct solver solver = { kernel, loop,
				 .line = LLVMGetDebugLocLine(
					 LLVMGetBasicBlockTerminator(loop->header->ir)) };
	unsigned int budget = SCOPE_MAX_NODES;
	struct expr *repeats;
	bool is_counted;

	kernel->block = loop->header;
	for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->ir); LLVMIsAPHINode(phi);
	     phi = LLVMGetNextInstruction(phi))
		classify_variable(&solver, phi);
	repeats = repeat_condition(&solver);
	bound_by_condition(&solver, repeats, true, &budget);
	for (solver.tally = loop->tallies; solver.tally; solver.tally = solver.tally->next)
		bound_advances(&solver, repeats);
	is_counted = loop->rounds;
	if (!is_counted)
		loop->rounds = expr_unknown(64, loop->header->position,
					    "a loop with no counted limit", solver.line);
	for (const struct counter *counter = solver.counters; counter; counter = counter->next)
		counter->variable->solution = solution_of(counter, loop);
	ranges_find(kernel, loop, repeats);
	if (!is_counted)
		solve_single_round(&solver, repeats);
}

static bool is_implied(const struct expr *condition, const struct expr *by, unsigned int *budget)
{
	if (condition == by)
		return true;
	if (!*budget)
		return false;
	--*budget;
	if (condition->node.op == OP_AND)
		return is_implied(condition->operands[0], by, budget) &&
		       is_implied(condition->operands[1], by, budget);
	return by->node.op == OP_AND && (is_implied(condition, by->operands[0], budget) ||
					 is_implied(condition, by->operands[1], budget));
}

void loops_assume(const struct loop *loop, const struct expr *held)
{
	for (; loop; loop = loop->outer) {
		for (struct tally *tally = loop->tallies; tally; tally = tally->next) {
			unsigned int budget = SCOPE_MAX_NODES;
			/* What changes within a round may differ between a test and the advance. */
			bool always = held && tally->condition->latest <= loop->header->position &&
				      is_implied(tally->condition, held, &budget);

			if (tally->count)
				tally->count->solution = always ? loop->rounds : NULL;
		}
	}
}
