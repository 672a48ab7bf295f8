/* SPDX-License-Identifier: MIT */
/* A kernel's blocks, their dominators and their loops. */
#ifndef SNUCLC_FLOW_H
#define SNUCLC_FLOW_H

#include "expr.h"

#define FLOW_MAX_BLOCKS 4096

struct edge {
	struct block *from, *to;
	struct edge *next_out, *next_in;
};

/* In how many of a loop's rounds so far a condition held. */
struct tally {
	struct tally *next;
	/* The count is NULL if nothing bounds it. */
	struct expr *condition, *count;
};

struct loop {
	struct block *header;
	struct loop *outer;
	/* The only block that can leave the loop, if each round passes it. */
	struct block *sole_exit;
	struct expr *rounds;
	struct tally *tallies;
};

struct block {
	LLVMBasicBlockRef ir;
	/* In reverse postorder, from 1; 0 if it cannot be reached. */
	unsigned int position;
	struct edge *out, *in;
	struct block *dominator;
	struct loop *loop;
	/* When it runs, given that its dominator does; and when it runs at all. */
	struct expr *step, *guard;
	/* Input and output of flow_find_inevitable(). */
	bool is_goal, reaches_goal;
};

struct flow {
	struct record_map records;
	/* By position, from 1. */
	struct block **blocks;
	unsigned int count;
	/* Every cycle is a loop with one entrance. Otherwise no dominator or loop is recorded. */
	bool structured;
};

void flow_build(struct flow *flow, LLVMValueRef function);
struct block *flow_block(struct flow *flow, LLVMBasicBlockRef ir);
bool block_dominates(const struct block *a, const struct block *b);
struct block *common_dominator(struct block *a, struct block *b);
bool loop_contains(const struct loop *loop, const struct block *block);
/*
 * Marks the blocks from @first on from which every path comes to a goal before
 * it ends or starts another round of a loop around @goal, which is one of the
 * goals. Other loops are taken to end. Clears is_goal.
 */
void flow_find_inevitable(struct flow *flow, const struct block *first, const struct block *goal);

static inline bool is_back_edge(const struct edge *edge)
{
	return edge->to->position <= edge->from->position;
}

static inline bool is_loop_header(const struct block *block)
{
	return block->loop && block->loop->header == block;
}

#endif
