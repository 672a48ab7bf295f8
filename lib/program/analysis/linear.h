/* SPDX-License-Identifier: MIT */
/*
 * A node's value as constant + factor * t + factor * t + ..., wrapping as the
 * node does. Each t counts from 0 to the span of an atom: a node that is not
 * such a sum itself, like an id, a count of rounds or a quotient. An arc says
 * where the values end; this says which ones lie between.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_LINEAR_H
#define SNUCL_PROGRAM_ANALYSIS_LINEAR_H

#include "program/analysis/scope.h"

/* A group, a local id and a loop in each dimension, and one more. */
#define LINEAR_MAX_TERMS 10
#define LINEAR_MAX_CUTS 4

struct linear {
	uint64_t constant;
	uint16_t count;
	/* Rising. */
	uint16_t atoms[LINEAR_MAX_TERMS];
	int64_t factors[LINEAR_MAX_TERMS];
};

struct scope_sums {
	struct linear nodes[SCOPE_MAX_NODES];
	/* Only those of atoms are set. */
	uint64_t spans[SCOPE_MAX_NODES];
	/* The first nodes that linear_cut() made atoms, with the sums that they were. */
	struct cut {
		uint16_t node;
		struct linear sum;
	} cuts[LINEAR_MAX_CUTS];
	unsigned int cut_count;
};

/* The values of a sum that are left within an arc: first, first + step, ... */
struct progression {
	uint64_t first, step, span;
	bool lost_lowest, lost_highest;
};

/* Sets the node's sum from its arc and its operands' sums and arcs. */
void linear_derive(struct scope_sums *sums, const struct scope_values *values, unsigned int index);
bool linear_same_terms(const struct linear *a, const struct linear *b);

/*
 * The least and greatest integer that @sum stands for, given that its value at
 * a width of @bits lies in @within. False if wrapping leaves more than one
 * answer, or the two are more than BYTE_SET_MAX_END apart.
 */
bool linear_unwrap(const struct scope_sums *sums, const struct linear *sum, unsigned int bits,
		   struct bounds within, struct bounds *result);
/*
 * A box around @size bytes at each value of a sum that unwraps, with the least
 * at offset 0. True if it holds no other byte, provided that the atoms take
 * their values in every combination.
 */
bool linear_box(const struct scope_sums *sums, const struct linear *sum, uint64_t size,
		struct box *box);

/*
 * A test such as group * size + local < n bounds a sum more tightly than it can
 * bound the terms. True if @arc does so, and the sum's values are evenly spaced.
 */
bool linear_is_cut(const struct scope_sums *sums, unsigned int index, struct arc arc,
		   struct progression *left);
/* Makes the node an atom with the values @left, also within the sums that are derived later. */
void linear_cut(struct scope_sums *sums, unsigned int index, const struct progression *left);

#endif
