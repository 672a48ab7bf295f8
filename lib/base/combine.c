// SPDX-License-Identifier: MIT
#include "base/combine.h"

/* One loop for each, so that the compiler can use vectors. */
#define EACH(result)                                      \
	for (size_t i = 0; i < count; i++) {              \
		typeof(*ours) o = ours[i], t = theirs[i]; \
                                                          \
		ours[i] = (result);                       \
	}                                                 \
	break

#define DEFINE_COMBINE(bits)                                                                    \
	static void combine_##bits(enum combination combination, uint##bits##_t *restrict ours, \
				   const uint##bits##_t *theirs, const uint##bits##_t *before,  \
				   size_t count)                                                \
	{                                                                                       \
		switch (combination) {                                                          \
		case COMBINE_CHANGED:                                                           \
			EACH(t != before[i] ? t : o);                                           \
		case COMBINE_ADD:                                                               \
			EACH(o + t - before[i]);                                                \
		case COMBINE_XOR:                                                               \
			EACH(o ^ t ^ before[i]);                                                \
		case COMBINE_AND:                                                               \
			EACH(o &t);                                                             \
		case COMBINE_OR:                                                                \
			EACH(o | t);                                                            \
		case COMBINE_MIN:                                                               \
			EACH(t < o ? t : o);                                                    \
		case COMBINE_MAX:                                                               \
			EACH(t > o ? t : o);                                                    \
		case COMBINE_SIGNED_MIN:                                                        \
			EACH((int##bits##_t)t < (int##bits##_t)o ? t : o);                      \
		default:                                                                        \
			EACH((int##bits##_t)t > (int##bits##_t)o ? t : o);                      \
		}                                                                               \
	}

DEFINE_COMBINE(8)
DEFINE_COMBINE(16)
DEFINE_COMBINE(32)
DEFINE_COMBINE(64)

void combine(struct merger merger, void *ours, const void *theirs, const void *before, size_t size)
{
	if (merger.width == 1)
		combine_8(merger.combination, ours, theirs, before, size);
	else if (merger.width == 2)
		combine_16(merger.combination, ours, theirs, before, size / 2);
	else if (merger.width == 4)
		combine_32(merger.combination, ours, theirs, before, size / 4);
	else
		combine_64(merger.combination, ours, theirs, before, size / 8);
}
