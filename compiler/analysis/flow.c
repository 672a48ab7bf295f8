// SPDX-License-Identifier: MIT
#include "flow.h"

struct block *flow_block(struct flow *flow, LLVMBasicBlockRef ir)
{
	return record_of(&flow->records, ir, sizeof(struct block));
}

static void add_edges(struct flow *flow, struct block *block)
{
	LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ir);

	for (unsigned int i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
		struct block *to = flow_block(flow, LLVMGetSuccessor(terminator, i));
		struct edge *edge;

		if (to->in && to->in->from == block)
			continue;
		to->ir = LLVMGetSuccessor(terminator, i);
		edge = scratch_new(&heap, struct edge);
		*edge = (struct edge){ block, to, block->out, to->in };
		block->out = to->in = edge;
	}
}

static void order_blocks(struct flow *flow, LLVMValueRef function)
{
	unsigned int total = LLVMCountBasicBlocks(function), depth = 1, free_slots = total;
	struct block **order = scratch_alloc(&heap, (total + 1) * sizeof(*order));
	struct frame {
		struct block *block;
		struct edge *next;
	} *stack = scratch_alloc(&heap, total * sizeof(*stack));
	struct block *entry = flow_block(flow, LLVMGetEntryBasicBlock(function));

	entry->ir = LLVMGetEntryBasicBlock(function);
	add_edges(flow, entry);
	stack[0] = (struct frame){ entry, entry->out };
	while (depth) {
		struct frame *top = &stack[depth - 1];
		struct block *to = top->next ? top->next->to : NULL;

		if (!to) {
			order[free_slots--] = stack[--depth].block;
			continue;
		}
		top->next = top->next->next_out;
		if (to->position)
			continue;
		to->position = 1;
		add_edges(flow, to);
		stack[depth++] = (struct frame){ to, to->out };
	}
	flow->blocks = order + free_slots;
	flow->count = total - free_slots;
	for (unsigned int i = 1; i <= flow->count; i++)
		flow->blocks[i]->position = i;
}

struct block *common_dominator(struct block *a, struct block *b)
{
	while (a && a != b) {
		if (a->position > b->position)
			a = a->dominator;
		else
			b = b->dominator;
	}
	return b;
}

bool block_dominates(const struct block *a, const struct block *b)
{
	while (b->position > a->position)
		b = b->dominator;
	return a == b;
}

bool loop_contains(const struct loop *loop, const struct block *block)
{
	const struct loop *around = block->loop;

	while (around && around != loop)
		around = around->outer;
	return around;
}

/* One pass is enough if every back edge then turns out to lead to a dominator. */
static bool find_dominators(struct flow *flow)
{
	for (unsigned int i = 2; i <= flow->count; i++) {
		struct block *block = flow->blocks[i];

		for (const struct edge *edge = block->in; edge; edge = edge->next_in)
			if (!is_back_edge(edge))
				block->dominator = common_dominator(block->dominator, edge->from);
	}
	for (unsigned int i = 1; i <= flow->count; i++)
		for (const struct edge *edge = flow->blocks[i]->out; edge; edge = edge->next_out)
			if (is_back_edge(edge) && !block_dominates(edge->to, edge->from))
				return false;
	return true;
}

static void claim_for_loop(struct loop *loop, struct block *block)
{
	if (block->loop == loop)
		return;
	block->loop = loop;
	for (const struct edge *edge = block->in; edge; edge = edge->next_in)
		claim_for_loop(loop, edge->from);
}

/* Outer headers come first, so an inner loop claims its blocks last. */
static void find_loop(struct block *header)
{
	for (const struct edge *edge = header->in; edge; edge = edge->next_in) {
		if (!is_back_edge(edge))
			continue;
		if (!is_loop_header(header)) {
			struct loop *loop = scratch_new(&heap, struct loop);

			*loop = (struct loop){ .header = header, .outer = header->loop };
			header->loop = loop;
		}
		claim_for_loop(header->loop, edge->from);
	}
}

static struct block *find_sole_exit(const struct flow *flow, const struct loop *loop)
{
	struct block *leaver = NULL;

	for (unsigned int i = loop->header->position; i <= flow->count; i++) {
		if (!loop_contains(loop, flow->blocks[i]))
			continue;
		for (const struct edge *edge = flow->blocks[i]->out; edge; edge = edge->next_out) {
			if (loop_contains(loop, edge->to))
				continue;
			if (leaver || edge->from->loop != loop)
				return NULL;
			leaver = edge->from;
		}
	}
	for (const struct edge *edge = loop->header->in; edge && leaver; edge = edge->next_in)
		if (is_back_edge(edge) && !block_dominates(leaver, edge->from))
			return NULL;
	return leaver;
}

void flow_build(struct flow *flow, LLVMValueRef function)
{
	order_blocks(flow, function);
	flow->structured = flow->count <= FLOW_MAX_BLOCKS && find_dominators(flow);
	if (!flow->structured)
		return;
	for (unsigned int i = 1; i <= flow->count; i++)
		find_loop(flow->blocks[i]);
	for (unsigned int i = 1; i <= flow->count; i++)
		if (is_loop_header(flow->blocks[i]))
			flow->blocks[i]->loop->sole_exit =
				find_sole_exit(flow, flow->blocks[i]->loop);
}

void flow_find_inevitable(struct flow *flow, const struct block *first, const struct block *goal)
{
	for (unsigned int i = flow->count; i >= first->position; i--) {
		struct block *block = flow->blocks[i];
		bool reaches = block->out;

		for (const struct edge *edge = block->out; edge; edge = edge->next_out)
			reaches &= is_back_edge(edge) ? !loop_contains(edge->to->loop, goal) :
							edge->to->reaches_goal;
		block->reaches_goal = reaches || block->is_goal;
		block->is_goal = false;
	}
}
