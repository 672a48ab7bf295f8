// SPDX-License-Identifier: MIT
/*
 * When blocks run. A condition speaks of the latest value of everything in it,
 * so it stays true inside and after loops. Values from a branch that was not
 * taken count as whatever they would have been.
 */
#include "kernel.h"

static struct expr *switch_condition(struct kernel *kernel, LLVMValueRef terminator,
				     LLVMBasicBlockRef to)
{
	bool is_default = LLVMGetSwitchDefaultDest(terminator) == to;
	LLVMValueRef tested = LLVMGetOperand(terminator, 0);
	struct expr *listed = expr_truth(false);

	if (!integer_bits(tested))
		return unknown_here(kernel, 1, "a very wide integer");
	for (unsigned int i = 1; i < LLVMGetNumSuccessors(terminator); i++)
		if ((LLVMGetSuccessor(terminator, i) == to) != is_default)
			listed = expr_or(
				listed,
				expr_binary(OP_EQUAL, 0, number_of(kernel, tested),
					    number_of(kernel, LLVMGetOperand(terminator, 2 * i))));
	return is_default ? expr_not(listed) : listed;
}

static struct expr *branch_condition(struct kernel *kernel, const struct block *from,
				     const struct block *to)
{
	LLVMValueRef terminator = LLVMGetBasicBlockTerminator(from->ir);
	struct expr *condition;

	if (!from->out->next_out)
		return expr_truth(true);
	if (LLVMIsASwitchInst(terminator))
		return switch_condition(kernel, terminator, to->ir);
	if (!LLVMIsABranchInst(terminator))
		return unknown_here(kernel, 1, "a computed jump");
	condition = number_of(kernel, LLVMGetCondition(terminator));
	return LLVMGetSuccessor(terminator, 0) == to->ir ? condition : expr_not(condition);
}

struct expr *path_condition(const struct block *dominator, const struct block *block)
{
	return block == dominator ?
		       expr_truth(true) :
		       expr_and(path_condition(dominator, block->dominator), block->step);
}

struct expr *edge_condition(struct kernel *kernel, const struct block *dominator,
			    const struct block *from, const struct block *to)
{
	return expr_and(path_condition(dominator, from), branch_condition(kernel, from, to));
}

static struct expr *find_step(struct kernel *kernel, struct block *block)
{
	struct expr *step = expr_truth(false);

	if (block->in->next_in || block->loop != block->dominator->loop) {
		block->is_goal = true;
		flow_find_inevitable(&kernel->flow, block->dominator, block);
		if (block->dominator->reaches_goal)
			return expr_truth(true);
	}
	for (const struct edge *edge = block->in; edge; edge = edge->next_in)
		if (!is_back_edge(edge))
			step = expr_or(step,
				       edge_condition(kernel, block->dominator, edge->from, block));
	return step;
}

void conditions_enter_block(struct kernel *kernel)
{
	struct block *block = kernel->block;

	block->step = block->guard = expr_truth(true);
	if (!kernel->flow.structured || !block->dominator)
		return;
	block->step = find_step(kernel, block);
	block->guard = expr_and(block->dominator->guard, block->step);
}

/*
 * The lowest rank is the fallback of a merge. "a && b" is then a select of b or
 * false, and a loop's variable is changed under just the test that the source has.
 */
static int merge_rank(struct kernel *kernel, LLVMValueRef value)
{
	if (LLVMIsAConstant(value))
		return 0;
	return LLVMIsAPHINode(value) && is_loop_header(flow_block(
						&kernel->flow, LLVMGetInstructionParent(value))) ?
		       1 :
		       2;
}

struct expr *merge_entries(struct kernel *kernel, LLVMValueRef phi,
			   struct expr *(*part)(struct kernel *kernel, LLVMValueRef value))
{
	struct block *block = flow_block(&kernel->flow, LLVMGetInstructionParent(phi));
	struct expr *merged = NULL;

	for (int rank = 0; rank <= 2; rank++) {
		for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
			struct block *from =
				flow_block(&kernel->flow, LLVMGetIncomingBlock(phi, i));
			LLVMValueRef incoming = LLVMGetIncomingValue(phi, i);
			struct expr *arm;

			if (!from->position || from->position >= block->position ||
			    merge_rank(kernel, incoming) != rank)
				continue;
			arm = part(kernel, incoming);
			merged = merged ? expr_ternary(OP_SELECT, 0,
						       edge_condition(kernel, block->dominator,
								      from, block),
						       arm, merged) :
					  arm;
		}
	}
	return merged;
}

/* The earliest dominator in the same loop whose running makes a goal inevitable. */
static struct block *earliest_cause(struct kernel *kernel, struct block *goal)
{
	/* The loop's own test must stay in the condition: it proves that a round takes place. */
	const struct block *limit = goal->loop ? goal->loop->sole_exit : NULL;
	struct block *cause = goal;

	goal->is_goal = true;
	flow_find_inevitable(&kernel->flow, kernel->flow.blocks[1], goal);
	for (struct block *block = goal->dominator; block && block != limit;
	     block = block->dominator)
		if (block->loop == goal->loop && block->reaches_goal)
			cause = block;
	return cause;
}

/* Under this condition one of the goals runs, in every round of the loops around @block. */
static struct expr *sufficient_condition(struct kernel *kernel, struct block *block)
{
	struct expr *condition = expr_truth(true);

	for (const struct loop *loop = block->loop; loop; loop = loop->outer)
		if (!loop->sole_exit || loop->sole_exit == block ||
		    !block_dominates(loop->sole_exit, block))
			return NULL;
	for (;;) {
		const struct loop *around;

		block = earliest_cause(kernel, block);
		if (!block->dominator)
			return condition;
		around = is_loop_header(block) ? block->loop->outer : block->loop;
		if (block->dominator->loop != around)
			return NULL;
		condition = expr_and(block->step, condition);
		block = block->dominator;
	}
}

void conditions_find_certain(struct kernel *kernel, struct argument *argument)
{
	if (!kernel->flow.structured || argument->whole & ACCESS_WRITE)
		return;
	for (struct access *access = argument->accesses; access; access = access->next) {
		if (!access->writes_all)
			continue;
		/* Both sides of an "if" may store to the same place. */
		for (const struct access *twin = argument->accesses; twin; twin = twin->next)
			if (twin->writes_all && twin->offset == access->offset &&
			    twin->size == access->size && twin->block->loop == access->block->loop)
				twin->block->is_goal = true;
		access->certain_guard = sufficient_condition(kernel, access->block);
		for (const struct access *twin = argument->accesses; twin; twin = twin->next)
			twin->block->is_goal = false;
	}
}
