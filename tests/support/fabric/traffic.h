/* SPDX-License-Identifier: MIT */
/*
 * One end of a seeded conversation that checks itself: stream bytes and puts of
 * odd sizes and alignments both ways at once, with some regions retired. Both
 * ends derive it from the seed, so they may be in different guests.
 */
#ifndef SNUCL_TESTS_TRAFFIC_H
#define SNUCL_TESTS_TRAFFIC_H

#include "../random.h"
#include "rig.h"

struct traffic;

/* The bytes at @position of one endless sequence. */
void pattern_fill(void *to, uint64_t position, size_t size);
bool pattern_matches(const void *bytes, uint64_t position, size_t size);

struct traffic *traffic_create(struct fabric_channel *channel, int side, uint64_t seed,
			       size_t max_region);
void traffic_destroy(struct traffic *self);

/*
 * Runs the ends, attached under their places in the array, and exchanges only
 * when fabric_wait() says so. Returns 0 when all are done, or a channel's error.
 */
int traffic_run(struct fabric *fabric, struct traffic **ends, int count);

#endif
