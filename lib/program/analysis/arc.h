/* SPDX-License-Identifier: MIT */
/*
 * Interval arithmetic for integers that wrap. An arc is a run of consecutive
 * values on the circle of 2^bits, so it is neither signed nor unsigned, and
 * "i - 1" stays a short run even where it passes zero.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_ARC_H
#define SNUCL_PROGRAM_ANALYSIS_ARC_H

#include "program/analysis/format.h"

typedef __int128 wide;

/* start, start + 1, ... start + span */
struct arc {
	uint64_t start, span;
	uint8_t bits;
	/*
	 * The language may leave the value undefined. A driver's optimiser could
	 * then give it more bits, or two values at once, so no test constrains it.
	 */
	bool undefined;
};

struct bounds {
	wide low, high;
};

static inline uint64_t bits_mask(unsigned int bits)
{
	return UINT64_MAX >> (64 - bits);
}

static inline int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline struct arc arc_full(unsigned int bits)
{
	return (struct arc){ 0, bits_mask(bits), bits, false };
}

static inline struct arc arc_undefined(unsigned int bits)
{
	return (struct arc){ 0, bits_mask(bits), bits, true };
}

static inline bool arc_is_full(struct arc arc)
{
	return arc.span == bits_mask(arc.bits);
}

static inline bool arc_is(struct arc arc, uint64_t value)
{
	return !arc.span && arc.start == value;
}

static inline struct arc arc_between(wide low, wide high, unsigned int bits)
{
	if ((unsigned __int128)high - (unsigned __int128)low >= bits_mask(bits))
		return arc_full(bits);
	return (struct arc){ (uint64_t)low & bits_mask(bits), (uint64_t)(high - low), bits, false };
}

static inline struct bounds type_bounds(unsigned int bits, bool is_signed)
{
	wide low = is_signed ? -(wide)(bits_mask(bits) / 2) - 1 : 0;

	return (struct bounds){ low, low + bits_mask(bits) };
}

/* The least and greatest value when read as signed or as unsigned. */
static inline struct bounds arc_bounds(struct arc arc, bool is_signed)
{
	struct bounds type = type_bounds(arc.bits, is_signed);
	wide low = is_signed ? (wide)sign_extend(arc.start, arc.bits) : (wide)arc.start;

	return low + arc.span > type.high ? type : (struct bounds){ low, low + arc.span };
}

/* Shrinks @arc, keeping all that is also in @other; false if that is nothing. */
bool arc_meet(struct arc *arc, struct arc other);
/* Every value that an op with operands can give. */
struct arc arc_apply(const struct scope_node *node, const struct arc operands[3]);
/* Drops from @operands values that cannot give @result; false if none can. */
bool arc_unapply(const struct scope_node *node, struct arc result, struct arc operands[3]);

#endif
