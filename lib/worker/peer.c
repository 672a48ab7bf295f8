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
	uint32_t id;
	struct list node;
};

/* Workers say nothing to each other beyond their transfers. */
static const message_handler worker_handlers[MSG_COUNT];
static struct table peers_by_id;
static struct list peers = LIST_INIT(peers);

/* The introduction and the channel come in either order. */
static struct peer *meet(uint32_t id)
{
	struct peer *peer = table_get(&peers_by_id, id);

	if (!peer) {
		peer = must_zalloc(sizeof(*peer));
		peer->id = id;
		link_init(&peer->link, worker_handlers);
		table_add(&peers_by_id, id, peer);
		list_append(&peers, &peer->node);
	}
	return peer;
}

struct link *peer_link(uint64_t id)
{
	struct peer *peer = table_get(&peers_by_id, id);

	return peer ? &peer->link : NULL;
}

static void lose(struct peer *peer, const char *reason)
{
	/* Without running the driver's exit handlers, which may wait for its kernels. */
	if (peer->id == PEER_APPLICATION)
		_exit(EXIT_SUCCESS);
	notice("no channel to worker %u: %s", peer->id, reason);
	link_post_id(worker.application, MSG_PEER_LOST, peer->id);
	link_fail(&peer->link);
}

static void welcome(const struct fabric_arrival *arrival)
{
	struct peer *peer = meet(arrival->peer);
	int error;

	if (peer->link.failed || peer->link.channel) {
		if (arrival->channel)
			fabric_close(arrival->channel);
		return;
	}
	if (!arrival->channel) {
		lose(peer, arrival->reason);
		return;
	}
	peer->link.channel = arrival->channel;
	error = fabric_attach(worker.fabric, arrival->channel, peer->id);
	if (error)
		lose(peer, strerror(-error));
}

static void accept_arrivals(void)
{
	struct fabric_arrival arrival;
	int error;

	while (!(error = fabric_accept(worker.fabric, &arrival)))
		welcome(&arrival);
	if (error != -EAGAIN)
		_exit(EXIT_FAILURE);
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
		lose(peer, strerror(-result));
	return result;
}

bool peers_poll(int timeout_ms)
{
	static unsigned int looks;
	uint32_t keys[32];
	int count;

	/* With one channel, asking which is ready would only delay the command. */
	if (!timeout_ms && peers_by_id.count == 1 && ++looks % DIRECT_LOOKS)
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

bool on_peer(struct link *link, struct reader *body)
{
	const struct msg_peer *message = take(body, struct msg_peer);
	struct peer *peer;
	int error;

	if (!message || message->peer == PEER_APPLICATION || message->peer == DAEMON_KEY ||
	    !memchr(message->node, '\0', sizeof(message->node)))
		return false;
	peer = meet(message->peer);
	peer->link.ring.upper_half = message->dial;
	if (message->dial) {
		error = fabric_dial(worker.fabric, message->node, message->index, peer->id);
		if (error)
			lose(peer, strerror(-error));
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
