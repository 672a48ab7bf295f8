// SPDX-License-Identifier: MIT
/*
 * Usage: resume [FIRST_SEED [SEEDS]]
 *
 * Two links in one thread send each other numbered messages and transfers, and lose their channel
 * at random steps with all that is in it. Each message must come once and in order, and each
 * transfer must end once at either end, whole unless an end has failed it.
 */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "fabric/internal.h"
#include "protocol/transfer.h"

#include <cmocka.h>

#define STEPS 600
#define MAX_MOVES 40
#define MAX_LAST_STEPS 100000
#define REFUSAL CL_OUT_OF_RESOURCES

struct end {
	struct link link;
	uint64_t posted, handled;
};

struct half {
	struct transfer transfer;
	unsigned char *bytes;
	bool is_begun, is_started, refuses;
	int ends, status;
};

struct move {
	struct half sender, receiver;
};

static struct fabric *fabric;
static struct end ends[2];
static struct move moves[MAX_MOVES];
static size_t move_count;
static unsigned int first_seed = 1, seed_count = 60, random_state, breaks_under_transfers;

static size_t below(size_t limit)
{
	return rand_r(&random_state) % limit;
}

static unsigned char byte_of(uint64_t id, size_t at)
{
	return id + at / 251;
}

static bool on_numbered(struct link *link, struct reader *body)
{
	struct end *end = container_of(link, struct end, link);

	assert_int_equal(take_u64(body), ++end->handled);
	while (body->left)
		assert_int_equal(take_u64(body), end->handled);
	return true;
}

static void post_numbered(struct end *end)
{
	struct bytes *out = link_begin(&end->link, MSG_NOTICE);

	end->posted++;
	for (size_t words = 1 + below(below(10) ? 20 : 20000); words; words--)
		put_u64(out, end->posted);
	link_end(&end->link);
}

static void answer(struct half *half)
{
	if (half->refuses)
		transfer_fail(&half->transfer, REFUSAL);
	else
		transfer_move(&half->transfer, half->bytes);
}

static void started(struct transfer *transfer)
{
	struct half *half = container_of(transfer, struct half, transfer);

	if (!transfer->outgoing && transfer->size <= MAX_INLINE_SIZE)
		answer(half);
	else
		half->is_started = true;
}

/* A source may change once its transfer has ended. */
static void done(struct transfer *transfer, int status)
{
	struct half *half = container_of(transfer, struct half, transfer);

	half->ends++;
	half->status = status;
	if (transfer->outgoing)
		memset(half->bytes, 0xEE, transfer->size);
}

static void add_move(void)
{
	static const struct transfer_ops ops = { started, done };
	size_t size = 1 + below(below(3) ? 600 * KiB : 2 * MAX_INLINE_SIZE), from = below(2);
	struct move *move = &moves[move_count++];

	*move = (struct move){
		{ { &ops, &ends[from].link, move_count, size, .status = 0 },
		  malloc(size),
		  .refuses = !below(10) },
		{ { &ops, &ends[!from].link, move_count, size, .status = 0 },
		  calloc(1, size),
		  .refuses = !below(10) },
	};
	for (size_t at = 0; at < size; at++)
		move->sender.bytes[at] = byte_of(move_count, at);
}

static void advance(struct half *half, bool sends)
{
	bool is_started = half->is_started;

	half->is_started = false;
	if (!half->is_begun)
		(sends ? transfer_send : transfer_receive)(&half->transfer);
	else if (is_started)
		answer(half);
	half->is_begun = true;
}

static void drop_channel(struct link *link)
{
	if (!link->channel)
		return;
	breaks_under_transfers += link->moving > 0;
	fabric_close(link_suspend(link));
	link->resumption.futile_channels = 0;
}

/* The leases lead to each other, and carry nothing. */
static void connect_ends(void)
{
	int fds[2][LOCAL_SOCKET_FDS];

	for (int slot = 0, pair[2]; slot < LOCAL_SOCKET_FDS; slot++) {
		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
		fds[0][slot] = pair[0];
		fds[1][slot] = pair[1];
	}
	for (int i = 0; i < 2; i++) {
		struct fabric_channel *channel = socket_channel_create(fds[i]);

		assert_int_equal(fabric_attach(fabric, channel, i), 0);
		for (int slot = 0; slot < LOCAL_SOCKET_FDS; slot++)
			setsockopt(fds[i][slot], SOL_SOCKET, SO_SNDBUF, &(int){ 32 * KiB },
				   sizeof(int));
		drop_channel(&ends[i].link);
		link_connect(&ends[i].link, channel);
	}
}

static void poll_link(struct link *link)
{
	uint32_t keys[8];
	int result;

	fabric_wait(fabric, 0, keys, ARRAY_SIZE(keys));
	result = link_poll(link);
	if (result >= 0)
		return;
	assert_true(result == -EPIPE || result == -ECONNABORTED);
	drop_channel(link);
}

static void take_step(bool may_break)
{
	struct move *move = move_count ? &moves[below(move_count)] : NULL;
	struct end *end = &ends[below(2)];
	size_t choice = below(100);

	if (choice < 30)
		poll_link(&end->link);
	else if (choice < 50)
		link_flush(&end->link);
	else if (choice < 85 && move)
		choice % 2 ? advance(&move->sender, true) : advance(&move->receiver, false);
	else if (choice < 88 && !(ends[0].link.channel && ends[1].link.channel))
		connect_ends();
	else if (choice < 94 && may_break)
		post_numbered(end);
	else if (choice < 98 && may_break && move_count < MAX_MOVES)
		add_move();
	else if (choice >= 98 && may_break)
		drop_channel(&end->link);
}

static bool all_has_ended(void)
{
	for (struct move *move = moves; move < moves + move_count; move++)
		if (!move->sender.ends || !move->receiver.ends)
			return false;
	return ends[0].handled == ends[1].posted && ends[1].handled == ends[0].posted;
}

static void check_move(const struct move *move)
{
	const struct transfer *transfer = &move->receiver.transfer;
	bool is_refused = move->sender.refuses || move->receiver.refuses;

	assert_int_equal(move->sender.ends, 1);
	assert_int_equal(move->receiver.ends, 1);
	assert_int_equal(move->receiver.status, is_refused ? REFUSAL : 0);
	if (is_refused)
		return;
	assert_int_equal(move->sender.status, 0);
	for (size_t at = 0; at < transfer->size; at++)
		if (move->receiver.bytes[at] != byte_of(transfer->id, at))
			fail_msg("byte %zu of transfer %lu is wrong", at, transfer->id);
}

static void start_ends(void)
{
	static const message_handler handlers[MSG_COUNT] = { [MSG_NOTICE] = on_numbered };

	for (int i = 0; i < 2; i++) {
		ends[i] = (struct end){};
		link_init(&ends[i].link, handlers);
	}
	connect_ends();
}

static void run_seed(unsigned int seed)
{
	random_state = seed;
	move_count = 0;
	start_ends();
	for (int step = 0; step < STEPS; step++)
		take_step(true);
	for (int step = 0; !all_has_ended(); step++) {
		if (step == MAX_LAST_STEPS)
			fail_msg("seed %u does not end", seed);
		take_step(step < 5 * STEPS && !below(4));
	}
	for (int i = 0; i < 2; i++)
		link_fail(&ends[i].link);
	for (struct move *move = moves; move < moves + move_count; move++) {
		check_move(move);
		free(move->sender.bytes);
		free(move->receiver.bytes);
	}
}

static void nothing_is_lost_or_repeated(void **state)
{
	assert_int_equal(fabric_create(&fabric), 0);
	for (unsigned int seed = first_seed; seed < first_seed + seed_count; seed++)
		run_seed(seed);
	print_message("# %u ends lost their channel under a transfer\n", breaks_under_transfers);
	assert_true(breaks_under_transfers >= seed_count);
	fabric_destroy(fabric);
}

/* As when an application exits before its worker has started. */
static void a_break_shows_before_our_greeting_has_left(void **state)
{
	struct link *early = &ends[0].link, *late = &ends[1].link;

	assert_int_equal(fabric_create(&fabric), 0);
	start_ends();
	link_post_id(early, MSG_NOTICE, ++ends[0].posted);
	link_flush(early);
	link_fail(early);
	for (int polls = 0; polls < 10; polls++)
		poll_link(late);
	assert_int_equal(ends[1].handled, 1);
	assert_null(late->channel);
	link_fail(late);
	fabric_destroy(fabric);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_lost_or_repeated),
		cmocka_unit_test(a_break_shows_before_our_greeting_has_left),
	};

	if (argc > 1)
		first_seed = strtoul(argv[1], NULL, 10);
	if (argc > 2)
		seed_count = strtoul(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
