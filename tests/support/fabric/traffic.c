// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "traffic.h"

#define PERIOD 65521
#define REGIONS 12
#define PIECES 3
#define GUARD 64
#define POISON 0xa5
#define MAX_RECORD (40 * KiB)

/* What one side receives. It announces region n by sending its stream up to record_end[n]. */
struct plan {
	size_t size[REGIONS];
	size_t cuts[REGIONS][PIECES + 1];
	size_t record_end[REGIONS];
	bool retire[REGIONS];
};

struct traffic {
	struct fabric_channel *channel;
	uint64_t random;
	struct plan mine, theirs;
	/* Each region has a guard on both sides. */
	unsigned char *region_memory[REGIONS], *region[REGIONS];
	unsigned char *source_memory[REGIONS], *source[REGIONS];
	bool completed[REGIONS], cancelled[REGIONS], put_done[REGIONS * PIECES];
	int exposed, answered, unfinished;
	struct snucl_transfer queue[REGIONS * (PIECES + 2)];
	uint32_t queued, taken;
	/* After the records comes one more byte, which says that its sender is done. */
	unsigned char *stream;
	size_t sent, received;
	unsigned char inbox[MAX_RECORD];
};

/* From 0 to @max, with small values as likely as large ones. */
static size_t random_size(uint64_t *state, size_t max)
{
	size_t limit = max >> next_random(state) % 5 * 3;

	return next_random(state) % (limit + 1);
}

static const unsigned char *noise(void)
{
	static unsigned char bytes[2 * PERIOD];
	static uint64_t state;

	for (size_t i = state ? PERIOD : 0; i < PERIOD; i++)
		bytes[i] = bytes[i + PERIOD] = next_random(&state);
	return bytes;
}

void pattern_fill(void *to, uint64_t position, size_t size)
{
	for (size_t at = 0; at < size; at += PERIOD)
		memcpy((char *)to + at, noise() + position % PERIOD, min_u64(size - at, PERIOD));
}

bool pattern_matches(const void *bytes, uint64_t position, size_t size)
{
	for (size_t at = 0; at < size; at += PERIOD) {
		if (memcmp((const char *)bytes + at, noise() + position % PERIOD,
			   min_u64(size - at, PERIOD)) != 0)
			return false;
	}
	return true;
}

static void make_plan(struct plan *plan, uint64_t seed, size_t max_region)
{
	size_t end = 0;

	for (int n = 0; n < REGIONS; n++) {
		plan->size[n] = random_size(&seed, max_region);
		for (int i = 1; i < PIECES; i++)
			plan->cuts[n][i] =
				plan->cuts[n][i - 1] +
				next_random(&seed) % (plan->size[n] - plan->cuts[n][i - 1] + 1);
		plan->cuts[n][PIECES] = plan->size[n];
		end += 1 + random_size(&seed, MAX_RECORD);
		plan->record_end[n] = end;
		plan->retire[n] = next_random(&seed) % 4 == 0;
	}
}

static size_t stream_size(const struct plan *plan)
{
	return plan->record_end[REGIONS - 1] + 1;
}

struct traffic *traffic_create(struct fabric_channel *channel, int side, uint64_t seed,
			       size_t max_region)
{
	struct traffic *self = calloc(1, sizeof(*self));

	self->channel = channel;
	self->random = ~seed * 2 + side;
	self->unfinished = REGIONS * (PIECES + 1);
	make_plan(&self->mine, seed * 2 + side, max_region);
	make_plan(&self->theirs, seed * 2 + !side, max_region);
	self->stream = malloc(stream_size(&self->mine));
	pattern_fill(self->stream, 0, stream_size(&self->mine));

	for (int n = 0; n < REGIONS; n++) {
		size_t size = self->mine.size[n] + 2 * GUARD;

		self->region_memory[n] = fabric_map_private(size + 4096);
		assert_non_null(self->region_memory[n]);
		self->region[n] =
			self->region_memory[n] + GUARD + next_random(&self->random) % 4096;
		memset(self->region[n] - GUARD, POISON, size);
		self->source_memory[n] = malloc(self->theirs.size[n] + 16);
		self->source[n] = self->source_memory[n] + next_random(&self->random) % 16;
		pattern_fill(self->source[n], n * 1000, self->theirs.size[n]);
	}
	return self;
}

static bool is_poison(const unsigned char *bytes, size_t size)
{
	return !size || (bytes[0] == POISON && !memcmp(bytes, bytes + 1, size - 1));
}

void traffic_destroy(struct traffic *self)
{
	for (int n = 0; n < REGIONS; n++) {
		size_t size = self->mine.size[n];

		assert_true(is_poison(self->region[n] - GUARD, GUARD));
		assert_true(is_poison(self->region[n] + size, GUARD));
		assert_true(!self->cancelled[n] || is_poison(self->region[n], size));
		fabric_unmap_region(self->region_memory[n], size + 2 * GUARD + 4096);
		free(self->source_memory[n]);
	}
	free(self->stream);
	free(self);
}

/* What is completed is overwritten at once, to catch any later use. */
static void on_completion(struct traffic *self, const struct snucl_completion *completion)
{
	size_t id = completion->id;

	self->unfinished--;
	if (completion->op == SNUCL_PUT) {
		const size_t *cut;

		assert_in_range(id, 0, REGIONS * PIECES - 1);
		assert_false(self->put_done[id] || completion->error);
		self->put_done[id] = true;
		cut = &self->theirs.cuts[id / PIECES][id % PIECES];
		memset(self->source[id / PIECES] + cut[0], 0, cut[1] - cut[0]);
		return;
	}
	assert_int_equal(completion->op, SNUCL_EXPOSE);
	assert_in_range(id, 0, REGIONS - 1);
	assert_false(self->completed[id]);
	self->completed[id] = true;
	if (!completion->error) {
		assert_true(pattern_matches(self->region[id], id * 1000, self->mine.size[id]));
		return;
	}
	assert_true(completion->error == ECANCELED && self->mine.retire[id]);
	self->cancelled[id] = true;
	memset(self->region[id], POISON, self->mine.size[id]);
}

static void queue_puts(struct traffic *self, int n)
{
	int first = next_random(&self->random) % PIECES;

	for (int i = 0; i < PIECES; i++) {
		int piece = (first + i) % PIECES;
		const size_t *cut = &self->theirs.cuts[n][piece];

		self->queue[self->queued++] = (struct snucl_transfer){
			.op = SNUCL_PUT,
			.id = n * PIECES + piece,
			.address = (uintptr_t)(self->source[n] + cut[0]),
			.size = cut[1] - cut[0],
			.region = n,
			.offset = cut[0],
		};
	}
}

static void queue_transfers(struct traffic *self)
{
	int victim = next_random(&self->random) % (4 * REGIONS);

	if (victim < self->exposed && self->mine.retire[victim] && !self->cancelled[victim] &&
	    self->queued < REGIONS * (PIECES + 2) - (REGIONS - self->exposed) -
				   (REGIONS - self->answered) * (uint32_t)PIECES)
		self->queue[self->queued++] =
			(struct snucl_transfer){ .op = SNUCL_RETIRE, .id = victim };
	if (self->exposed < REGIONS) {
		int n = self->exposed++;

		self->queue[self->queued++] = (struct snucl_transfer){
			.op = SNUCL_EXPOSE,
			.id = n,
			.address = (uintptr_t)self->region[n],
			.size = self->mine.size[n],
		};
	}
	while (self->answered < REGIONS &&
	       self->received >= self->theirs.record_end[self->answered])
		queue_puts(self, self->answered++);
}

static size_t sendable(const struct traffic *self)
{
	return self->mine.record_end[self->exposed - 1] + !self->unfinished - self->sent;
}

/* Exchanges until only the channel can hold things up. */
static int step(struct traffic *self)
{
	bool refused;

	queue_transfers(self);
	do {
		struct snucl_completion completions[8];
		struct snucl_exchange exchange = {
			.transfers = (uintptr_t)&self->queue[self->taken],
			.transfer_count = self->queued - self->taken,
			.completions = (uintptr_t)completions,
			.completion_count = next_random(&self->random) % ARRAY_SIZE(completions),
			.send = (uintptr_t)(self->stream + self->sent),
			.send_size = sendable(self),
			.receive = (uintptr_t)self->inbox,
			.receive_size = random_size(&self->random, sizeof(self->inbox)),
		};
		uint32_t offered = exchange.send_size;
		int err = fabric_exchange(self->channel, &exchange);

		if (err)
			return err;
		refused = exchange.send_size < offered;
		self->taken += exchange.transfer_count;
		self->sent += exchange.send_size;
		assert_true(pattern_matches(self->inbox, self->received, exchange.receive_size));
		self->received += exchange.receive_size;
		assert_true(self->received <= stream_size(&self->theirs));
		for (uint32_t i = 0; i < exchange.completion_count; i++)
			on_completion(self, &completions[i]);
		queue_transfers(self);
	} while (self->taken < self->queued || (sendable(self) && !refused));
	return 0;
}

static bool is_done(const struct traffic *self)
{
	return self->sent == stream_size(&self->mine) &&
	       self->received == stream_size(&self->theirs);
}

int traffic_run(struct fabric *fabric, struct traffic **ends, int count)
{
	int left = count;

	for (int i = 0; i < count; i++) {
		int err = step(ends[i]);

		if (err)
			return err;
	}
	while (left) {
		uint32_t keys[16];
		int ready = fabric_wait(fabric, PATIENCE_MS, keys, ARRAY_SIZE(keys));

		assert_true(ready > 0);
		for (int i = 0; i < ready; i++) {
			struct traffic *end = ends[keys[i]];
			bool was_done = is_done(end);
			int err = step(end);

			if (err && !is_done(end))
				return err;
			left -= is_done(end) - was_done;
		}
	}
	return 0;
}
