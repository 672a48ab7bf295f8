// SPDX-License-Identifier: MIT
/*
 * Linked into a worker, this has the real handlers at both ends meet spoiled messages, in the
 * state of a real job. $FUZZ_SEED seeds it, and without that it does nothing. A worker either
 *
 * - spoils some messages that it receives, or some that it sends, which soon ends it; or
 * - replays the job's messages to itself, spoiled and out of order. They have twins of the ids,
 *   and the answers are held back, so the job goes on and one worker tries thousands.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../support/random.h"
#include "protocol/transfer.h"
#include "worker/task.h"

/* A refusal ends the worker, so most refused lies are followed by another try. */
#define TRIES 8
#define REPLAYS_PER_MESSAGE 40
#define TWIN (1ULL << 40)
/* After a lie both ends may wait for ever. The worker then leaves, which must end all waits. */
#define PATIENCE_NS 15000000

/* NOLINTBEGIN(bugprone-reserved-identifier) */

int __real_fabric_wait(struct fabric *fabric, int timeout_ms, uint32_t *keys, int max_keys);
int __real_link_poll(struct link *link);
void __real_link_end(struct link *link);
bool __real_transfer_on_offer(struct link *link, struct reader *body);
bool __real_transfer_on_grant(struct link *link, struct reader *body);
bool __real_transfer_on_abort(struct link *link, struct reader *body);
bool __real_transfer_on_part(struct link *link, struct reader *body);

struct message {
	uint32_t op;
	struct bytes body;
};

static uint64_t state, heard_at;
/* One message in this many is spoiled; 0 for none. */
static unsigned int incoming_odds, outgoing_odds;
static bool replays, has_lied;
static struct message history[128];
static size_t history_length;
/* The first words of recent messages, which are mostly ids. */
static uint64_t recent[32];
static const message_handler *true_handlers;
static message_handler false_handlers[MSG_COUNT];

static uint64_t below(uint64_t limit)
{
	return next_random(&state) % limit;
}

/* A worker's folder ends in its node's rank and its own number there. */
__attribute__((constructor)) static void seed(void)
{
	char folder[PATH_MAX];
	const char *chosen = getenv("FUZZ_SEED");
	const char *place = getcwd(folder, sizeof(folder)) ? strstr(folder, ".work/") : NULL;

	if (!chosen || !place)
		return;
	state = strtoull(chosen, NULL, 10);
	for (place--; *place; place++)
		state = below(UINT64_MAX) + *place;
	replays = !below(4);
	if (!replays)
		*(below(3) ? &outgoing_odds : &incoming_odds) = 8 << below(3);
}

static uint64_t odd_number(uint64_t was)
{
	const uint64_t power = 1ULL << below(64);
	const uint64_t choices[] = {
		0,
		below(8),
		-below(64),
		power,
		power - 1,
		was ^ power,
		was + below(17),
		was - below(17),
		was * 2,
		recent[below(ARRAY_SIZE(recent))],
	};

	return choices[below(ARRAY_SIZE(choices))];
}

static void change_field(struct bytes *body)
{
	size_t width = below(2) ? 8 : 2 << below(2);
	/* What lies further on is mostly payload. */
	size_t at = below(min_u64(body->size, below(4) ? 160 : 1024) / width) * width;
	uint64_t value = 0;

	memcpy(&value, body->data + at, width);
	value = odd_number(value);
	memcpy(body->data + at, &value, width);
}

/* Returns whether the true message should follow it. */
static bool invent(struct message *lie, const struct message *truth)
{
	*lie = (struct message){ .op = truth->op };
	bytes_append(&lie->body, truth->body.data, truth->body.size);
	switch (below(16)) {
	case 0:
		lie->op = below(MSG_COUNT + 1);
		return true;
	case 1:
		lie->body.size = below(lie->body.size / 8) * 8;
		return false;
	case 2:
		put_u64(&lie->body, odd_number(0));
		return false;
	case 3:
		return true;
	case 4:
	case 5:
		/* Objects and tasks end while they are in use. */
		lie->op =
			(const uint32_t[]){ MSG_RELEASE, MSG_RELEASE,	 MSG_EVICT,
					    MSG_FORGET,	 MSG_GET_BINARY, MSG_PEER_LOST }[below(6)];
		lie->body.size = 0;
		for (int i = 0; i <= (lie->op == MSG_GET_BINARY); i++)
			put_u64(&lie->body, recent[below(ARRAY_SIZE(recent))]);
		return true;
	default:
		do
			change_field(&lie->body);
		while (!below(3));
		return false;
	}
}

static bool is_due(const struct message *truth, unsigned int odds)
{
	const uint64_t *words = (const uint64_t *)truth->body.data;

	for (size_t i = 0; i < min_u64(truth->body.size / 8, 8); i++)
		if (words[i] && words[i] < 1 << 20)
			recent[below(ARRAY_SIZE(recent))] = words[i];
	return odds && truth->body.size && !below(odds);
}

static void confess(const char *way, const struct message *lie)
{
	const uint64_t *words = (const uint64_t *)lie->body.data;
	struct bytes line = {};

	has_lied = true;
	bytes_printf(&line, "lie %s %u of %zu bytes in %d:", way, lie->op, lie->body.size,
		     getpid());
	for (size_t i = 0; i < min_u64(lie->body.size / 8, 24); i++)
		bytes_printf(&line, " %lx", words[i]);
	dprintf(STDERR_FILENO, "%s\n", line.data);
	bytes_free(&line);
}

static bool receive(struct link *link, struct reader *body);

static void step_in(struct link *link)
{
	if (link != worker.application || link->handlers == false_handlers)
		return;
	true_handlers = link->handlers;
	for (int op = 0; op < MSG_COUNT; op++)
		false_handlers[op] = true_handlers[op] ? receive : NULL;
	link->handlers = false_handlers;
}

static bool on_part_taken(struct link *link, struct reader *body)
{
	return transfer_on_part_taken(link);
}

static message_handler handler_of(const struct link *link, uint32_t op)
{
	if (op == MSG_OFFER)
		return __real_transfer_on_offer;
	if (op == MSG_GRANT)
		return __real_transfer_on_grant;
	if (op == MSG_ABORT)
		return __real_transfer_on_abort;
	if (op == MSG_PART)
		return __real_transfer_on_part;
	if (op == MSG_PART_TAKEN)
		return on_part_taken;
	return op < MSG_COUNT && link == worker.application ? true_handlers[op] : NULL;
}

/* From an allocation of its exact size, so that a sanitizer sees a byte too many. */
static bool deliver(struct link *link, const struct message *message)
{
	message_handler handler = handler_of(link, message->op);
	char *copy = must_zalloc(message->body.size);
	struct reader body = reader_of(copy, message->body.size);
	bool accepted;

	if (body.left)
		memcpy(copy, message->body.data, body.left);
	accepted = handler && handler(link, &body) && !body.failed;
	transfer_keep_offers(link);
	free(copy);
	step_in(link);
	return accepted;
}

static uint64_t *words_of(const struct message *message)
{
	return (uint64_t *)message->body.data;
}

static bool is_id(uint64_t word)
{
	for (size_t i = 0; i < history_length; i++)
		if (words_of(&history[i])[0] == word ||
		    (history[i].op == MSG_BUILD && words_of(&history[i])[1] == word))
			return true;
	return false;
}

static void replay_one(struct link *link)
{
	static const uint32_t endings[] = { MSG_RELEASE, MSG_EVICT, MSG_FORGET };
	const struct message *model = &history[below(history_length)];
	struct message lie = { .op = model->op };
	uint64_t *words;

	bytes_append(&lie.body, model->body.data, model->body.size);
	words = words_of(&lie);
	if (!below(3)) {
		words[0] = words[lie.op == MSG_BUILD];
		lie.op = endings[below(ARRAY_SIZE(endings))];
		lie.body.size = sizeof(*words);
	} else if (below(3)) {
		do
			change_field(&lie.body);
		while (!below(3));
	}
	for (size_t i = 1; i < min_u64(lie.body.size / 8, 32); i++) {
		if (words[i] && is_id(words[i]))
			words[i] |= TWIN;
		else if (words[i] % 256 && is_id(words[i] >> ARGUMENT_KIND_BITS))
			words[i] |= TWIN << ARGUMENT_KIND_BITS;
	}
	words[0] |= TWIN;
	deliver(link, &lie);
	bytes_free(&lie.body);
}

static void replay(struct link *link, const struct message *truth)
{
	struct message *kept;

	/* The others would reach beyond this worker. */
	if (link != worker.application || (truth->op < MSG_QUEUE && truth->op != MSG_OFFER) ||
	    truth->op == MSG_PEER_LOST)
		return;
	kept = &history[history_length < ARRAY_SIZE(history) ? history_length++ :
							       below(history_length)];
	kept->op = truth->op;
	kept->body.size = 0;
	bytes_append(&kept->body, truth->body.data, truth->body.size);
	has_lied = true;
	dprintf(STDERR_FILENO, "lies replayed: %d\n", REPLAYS_PER_MESSAGE);
	for (int i = 0; i < REPLAYS_PER_MESSAGE; i++) {
		replay_one(link);
		if (below(2))
			tasks_run();
		if (!below(4))
			lanes_poll();
	}
}

/* Takes out what answers a replay, and returns whether anything is left. */
static bool hide_twins(struct message *message)
{
	struct task_report *reports;
	size_t count = 0;

	if (message->op != MSG_DONE)
		return message->op != MSG_OUTPUT &&
		       (!message->body.size || words_of(message)[0] < TWIN);
	reports = (struct task_report *)(words_of(message) + 1);
	for (size_t i = 0; i < (message->body.size - 8) / sizeof(*reports); i++)
		if (reports[i].id < TWIN)
			reports[count++] = reports[i];
	message->body.size = 8 + count * sizeof(*reports);
	return true;
}

static bool receive(struct link *link, struct reader *body)
{
	const struct message_header *header = (const struct message_header *)body->at - 1;
	const struct message truth = { header->op, { (char *)body->at, .size = body->left } };

	if (replays)
		replay(link, &truth);
	for (int tries = is_due(&truth, incoming_odds) ? TRIES : 0; tries; tries--) {
		struct message lie;
		bool truth_follows = invent(&lie, &truth), accepted;

		confess("received", &lie);
		accepted = deliver(link, &lie);
		bytes_free(&lie.body);
		if (accepted && !truth_follows)
			return true;
		if (accepted)
			break;
	}
	return deliver(link, &truth);
}

bool __wrap_transfer_on_offer(struct link *link, struct reader *body)
	__attribute__((alias("receive")));
bool __wrap_transfer_on_grant(struct link *link, struct reader *body)
	__attribute__((alias("receive")));
bool __wrap_transfer_on_abort(struct link *link, struct reader *body)
	__attribute__((alias("receive")));
bool __wrap_transfer_on_part(struct link *link, struct reader *body)
	__attribute__((alias("receive")));

int __wrap_link_poll(struct link *link)
{
	int result;

	step_in(link);
	result = __real_link_poll(link);
	/* Workers whose introductions differ dial until they agree, which a lie prevents. */
	if (result == -ESTALE && has_lied)
		_exit(EXIT_SUCCESS);
	if (result)
		heard_at = monotonic_ns();
	return result;
}

static void post(struct link *link, struct message *message)
{
	bytes_append(link_begin(link, message->op), message->body.data, message->body.size);
	__real_link_end(link);
}

void __wrap_link_end(struct link *link)
{
	const struct message_header *header = (void *)(link->out.data + link->message_start);
	struct message truth = { .op = header->op }, lie = {};
	bool truth_follows = true;

	bytes_append(&truth.body, header + 1,
		     link->out.size - link->message_start - sizeof(*header));
	link->out.size = link->message_start;
	/* There are few replies, and they have the most fields. */
	if (is_due(&truth, outgoing_odds && truth.op == MSG_REPLY ? 4 : outgoing_odds)) {
		truth_follows = invent(&lie, &truth);
		confess("sent", &lie);
		post(link, &lie);
	}
	if (truth_follows && (!replays || hide_twins(&truth)))
		post(link, &truth);
	bytes_free(&lie.body);
	bytes_free(&truth.body);
}

void __wrap_link_post(struct link *link, enum message_op op, const void *body, size_t size)
{
	put_field(link_begin(link, op), body, size);
	__wrap_link_end(link);
}

int __wrap_fabric_wait(struct fabric *fabric, int timeout_ms, uint32_t *keys, int max_keys)
{
	int count =
		__real_fabric_wait(fabric, has_lied && timeout_ms ? 5 : timeout_ms, keys, max_keys);

	if (count)
		heard_at = monotonic_ns();
	else if (has_lied && monotonic_ns() - heard_at > PATIENCE_NS)
		_exit(EXIT_SUCCESS);
	return count;
}

/* NOLINTEND(bugprone-reserved-identifier) */
