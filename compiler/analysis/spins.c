// SPDX-License-Identifier: MIT
/*
 * A loop spins if it looks at global memory, changes none, and computes nothing from one round
 * for the next: only another group can end it. A retry or a lock writes, and so does not spin.
 */
#include "kernel.h"

/* What a value within the loop comes from. */
enum source {
	/* It is a copy of a value of the round before. */
	SOURCE_CARRIED = 1,
	/* It is computed from such a value, or from private or local memory. */
	SOURCE_ADVANCED = 2,
	SOURCE_POLLED = 4,
};

struct search {
	struct kernel *kernel;
	const struct loop *loop;
	struct record_map sources;
	bool changed, progresses, heeds_poll;
};

static unsigned int *sources_of(struct search *search, LLVMValueRef value)
{
	return record_of(&search->sources, value, sizeof(unsigned int));
}

static void visit(struct search *search, const struct block *block, LLVMValueRef instruction)
{
	bool is_carried = LLVMIsAPHINode(instruction) && block == search->loop->header;
	unsigned int sources = 0;

	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		sources |= *sources_of(search, LLVMGetOperand(instruction, i));
	if (is_carried || LLVMIsAStoreInst(instruction))
		search->progresses |= sources & SOURCE_ADVANCED;
	if (LLVMIsATerminatorInst(instruction) || LLVMIsAStoreInst(instruction))
		search->heeds_poll |= sources & SOURCE_POLLED;
	if (is_carried)
		sources |= SOURCE_CARRIED;
	if ((sources & SOURCE_CARRIED && !LLVMIsAPHINode(instruction)) ||
	    (LLVMIsALoadInst(instruction) &&
	     origins_of(search->kernel, LLVMGetOperand(instruction, 0)) == ORIGIN_ELSEWHERE))
		sources |= SOURCE_ADVANCED;
	if (value_of(search->kernel, instruction)->polls)
		sources |= SOURCE_POLLED;
	search->changed |= sources != *sources_of(search, instruction);
	*sources_of(search, instruction) = sources;
}

static void visit_loop(struct search *search)
{
	const struct flow *flow = &search->kernel->flow;

	for (unsigned int i = search->loop->header->position; i <= flow->count; i++) {
		if (!loop_contains(search->loop, flow->blocks[i]))
			continue;
		for (LLVMValueRef at = LLVMGetFirstInstruction(flow->blocks[i]->ir); at;
		     at = LLVMGetNextInstruction(at)) {
			search->progresses |= value_of(search->kernel, at)->changes_memory;
			visit(search, flow->blocks[i], at);
		}
	}
}

static bool only_waits(struct kernel *kernel, const struct loop *loop)
{
	struct search search = { .kernel = kernel, .loop = loop };

	do {
		search.changed = false;
		visit_loop(&search);
	} while (search.changed && !search.progresses);
	return search.heeds_poll && !search.progresses;
}

static LLVMValueRef first_poll(struct kernel *kernel, const struct block *block)
{
	LLVMValueRef at = LLVMGetFirstInstruction(block->ir);

	while (at && !value_of(kernel, at)->polls)
		at = LLVMGetNextInstruction(at);
	return at;
}

LLVMValueRef spins_find(struct kernel *kernel)
{
	struct record_map tried = { 0 };

	for (unsigned int i = 1; i <= kernel->flow.count; i++) {
		const struct block *block = kernel->flow.blocks[i];
		LLVMValueRef poll = block->loop ? first_poll(kernel, block) : NULL;

		for (const struct loop *loop = block->loop; poll && loop; loop = loop->outer) {
			bool *was_tried = record_of(&tried, loop, sizeof(*was_tried));

			if (!*was_tried && only_waits(kernel, loop))
				return poll;
			*was_tried = true;
		}
	}
	return NULL;
}
