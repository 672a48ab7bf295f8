// SPDX-License-Identifier: MIT
/* The links to the application and to the job's other workers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/local.h"
#include "worker/worker.h"

#define DAEMON_KEY UINT32_MAX
/* snucld is heard at least once in this many looks. */
#define DIRECT_LOOKS 16

struct peer {
	struct link link;
	/* As the application introduced it. Until then only @peer is set, and @first_id is 0. */
	struct msg_peer introduction;
	/* A channel that came before its introduction, or the application's broken one. */
	struct fabric_channel *spare;
	struct list node;
};

/* Workers say nothing to each other beyond their transfers. */
static const message_handler worker_handlers[MSG_COUNT];
static struct table peers_by_id;
/* Those that were introduced again stay, since a transfer that has started may still name them. */
static struct list peers = LIST_INIT(peers), former_peers = LIST_INIT(former_peers);

/* The introduction and the channel come in either order. */
static struct peer *meet(uint32_t id)
{
	struct peer *peer = table_get(&peers_by_id, id);

	if (!peer) {
		peer = must_zalloc(sizeof(*peer));
		peer->introduction.peer = id;
		link_init(&peer->link, worker_handlers);
		table_add(&peers_by_id, id, peer);
		list_append(&peers, &peer->node);
	}
	return peer;
}

static bool is_application(const struct peer *peer)
{
	return peer->introduction.peer == PEER_APPLICATION;
}

static void keep_spare(struct peer *peer, struct fabric_channel *channel)
{
	if (peer->spare)
		fabric_close(peer->spare);
	peer->spare = channel;
}

struct link *peer_link(uint64_t id)
{
	struct peer *peer = table_get(&peers_by_id, id);

	return peer ? &peer->link : NULL;
}

static void lose(struct peer *peer, const char *reason)
{
	const uint64_t names[] = { peer->introduction.peer, peer->link.first_id };

	/* Without running the driver's exit handlers, which may wait for its kernels. */
	if (is_application(peer))
		_exit(EXIT_SUCCESS);
	notice("no channel to worker %u: %s", peer->introduction.peer, reason);
	link_post(worker.application, MSG_PEER_LOST, names, sizeof(names));
	link_fail(&peer->link);
}

/* The other end may notice a break first, and then its new channel replaces one that seems sound. */
static void connect_peer(struct peer *peer, struct fabric_channel *channel)
{
	int error = fabric_attach(worker.fabric, channel, peer->introduction.peer);

	keep_spare(peer, NULL);
	if (peer->link.channel)
		fabric_close(link_suspend(&peer->link));
	link_connect(&peer->link, channel);
	if (error)
		lose(peer, strerror(-error));
}

static void welcome(const struct fabric_arrival *arrival)
{
	struct peer *peer = meet(arrival->peer);
	bool is_wanted = !peer->link.failed && (is_application(peer) || peer->link.first_id);

	if (arrival->channel && is_wanted)
		connect_peer(peer, arrival->channel);
	else if (arrival->channel)
		keep_spare(peer, arrival->channel);
	else if (is_wanted && !peer->link.channel)
		lose(peer, arrival->reason);
}

/* snucld hangs up once the application has let go of us. */
static void accept_arrivals(void)
{
	struct fabric_arrival arrival;
	int error;

	while (!(error = fabric_accept(worker.fabric, &arrival)))
		welcome(&arrival);
	if (error != -EAGAIN)
		_exit(error == -EPIPE ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Of two workers, the one that does not dial just waits. */
static void seek_channel(struct peer *peer)
{
	const struct msg_peer *known = &peer->introduction;
	int error = 0;

	if (is_application(peer))
		error = fabric_report_break(worker.fabric);
	else if (known->dial)
		error = (peer->link.resumption.has_broken ? fabric_redial : fabric_dial)(
			worker.fabric, known->node, known->index, known->peer);
	if (error)
		lose(peer, strerror(-error));
}

static void on_break(struct peer *peer, int error)
{
	if (!link_may_resume(&peer->link, error)) {
		lose(peer, strerror(-error));
		return;
	}
	keep_spare(peer, link_suspend(&peer->link));
	if (!is_application(peer))
		keep_spare(peer, NULL);
	seek_channel(peer);
}

bool peers_start(const message_handler *application_handlers)
{
	worker.application = &meet(PEER_APPLICATION)->link;
	worker.application->handlers = application_handlers;
	worker.application->ring.upper_half = true;
	return !fabric_create(&worker.fabric) &&
	       !fabric_serve(worker.fabric, LOCAL_WORKER_FD, DAEMON_KEY);
}

static bool poll_peer(uint32_t id)
{
	struct peer *peer = table_get(&peers_by_id, id);
	int result = peer ? link_poll(&peer->link) : 0;

	if (result < 0)
		on_break(peer, result);
	return result;
}

bool peers_include_workers(void)
{
	return peers_by_id.count > 1;
}

bool peers_poll(int timeout_ms)
{
	static unsigned int looks;
	uint32_t keys[32];
	int count;

	/* With one channel, asking which is ready would only delay the command. */
	if (!timeout_ms && !peers_include_workers() && ++looks % DIRECT_LOOKS)
		return poll_peer(PEER_APPLICATION);
	count = fabric_wait(worker.fabric, timeout_ms, keys, ARRAY_SIZE(keys));
	for (int i = 0; i < count; i++) {
		poll_peer(keys[i]);
		if (keys[i] == DAEMON_KEY)
			accept_arrivals();
	}
	return count > 0;
}

void peers_flush(void)
{
	struct peer *peer;

	list_for_each(peer, &peers, node)
		link_flush(&peer->link);
}

/* A failed link is not used again. A channel that has come since is for the next. */
static struct peer *meet_again(struct peer *former)
{
	struct peer *peer;

	table_remove(&peers_by_id, former->introduction.peer);
	list_remove(&former->node);
	list_append(&former_peers, &former->node);
	peer = meet(former->introduction.peer);
	peer->spare = former->spare;
	former->spare = NULL;
	return peer;
}

bool on_peer(struct link *link, struct reader *body)
{
	const struct msg_peer *message = take(body, struct msg_peer);
	struct fabric_channel *early;
	struct peer *peer;

	if (!message || message->peer == PEER_APPLICATION || message->peer == DAEMON_KEY ||
	    !message->first_id || !memchr(message->node, '\0', sizeof(message->node)))
		return false;
	peer = meet(message->peer);
	if (peer->link.failed)
		peer = meet_again(peer);
	if (peer->link.first_id)
		return false;
	peer->introduction = *message;
	peer->link.first_id = message->first_id;
	peer->link.ring.upper_half = message->dial;
	early = message->dial ? NULL : peer->spare;
	if (early) {
		peer->spare = NULL;
		connect_peer(peer, early);
	} else {
		seek_channel(peer);
	}
	return true;
}

bool on_peer_lost(struct link *link, struct reader *body)
{
	struct link *lost = peer_link(take_u64(body));

	if (!lost || lost == link)
		return false;
	link_fail(lost);
	return true;
}
