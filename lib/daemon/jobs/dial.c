// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/jobs/dial.h"
#include "daemon/module.h"
#include "daemon/peers/visitor.h"
#include "daemon/jobs/worker.h"

#define MAX_DIALS_PER_USER 4096

/* A rejoin tries for half of the timeout and this much, since silence takes the other half to show. */
#define REJOIN_MARGIN_MS 1500
#define RETRY_MS 100
/* A fresh connection is not deep in TCP's back-off. */
#define CONNECT_PATIENCE_MS 500

enum dial_state {
	DIAL_AWAITS_LINK,
	DIAL_AWAITS_CALL,
	DIAL_OPENING,
	/* Answered; it lingers only for an errand that is still running. */
	DIAL_ENDED,
};

struct dial {
	struct list link;
	enum dial_state state;
	struct channel_plan plan;
	char node_name[SNUCL_NODE_SIZE];
	dial_answer_fn *answer;
	uint64_t cookie;
	struct timer deadline;
	/* For worker_await_room(). */
	struct timer again;
	unsigned int waits;
	/* When to give this attempt up or to make the next, when it began, and why the last failed. */
	struct timer retry;
	uint64_t attempt_ns;
	struct reason trouble;

	uint8_t token[SNUCL_TOKEN_SIZE];
	/* Or 0, for TCP. */
	uint16_t rdma_port;
	/* RDMA: how long it may take, the channel once it is connected, and why it was given up. */
	struct timer rdma_patience;
	int rdma_channel;
	struct reason rdma_failure;
	struct conn *legs[WIRE_LEG_COUNT];
	int sockets[WIRE_LEG_COUNT];

	/* The errand owns the fields after it while @busy. */
	bool busy;
	struct errand errand;
	int result;
	struct reason reason;
	struct account account;
	struct snucl_channel_setup rdma;
};

static struct list dials = LIST_INIT(dials);

static void open_legs(struct dial *dial);

static void close_legs(struct dial *dial)
{
	if (dial->rdma_channel >= 0)
		close(dial->rdma_channel);
	dial->rdma_channel = -1;
	timer_stop(&dial->rdma_patience);
	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++) {
		if (dial->legs[leg])
			conn_close(dial->legs[leg]);
		dial->legs[leg] = NULL;
	}
	channel_close_sockets(dial->sockets);
}

static void forget(struct dial *dial)
{
	dial->state = DIAL_ENDED;
	list_remove(&dial->link);
	timer_stop(&dial->deadline);
	timer_stop(&dial->again);
	timer_stop(&dial->retry);
	close_legs(dial);
	if (!dial->busy)
		free(dial);
}

static void succeed(struct dial *dial, struct channel_end *end)
{
	dial->answer(&(struct dial_answer){ &dial->plan.route, dial->cookie, end, 0, "" });
	channel_end_close(end);
	forget(dial);
}

static void fail(struct dial *dial, int error, const char *cause)
{
	struct reason reason;

	explain(&reason, 0, "cannot open a channel to %s: %s", dial->node_name, cause);
	dial->answer(
		&(struct dial_answer){ &dial->plan.route, dial->cookie, NULL, error, reason.text });
	forget(dial);
}

static void run_errand(struct dial *dial, void (*work)(struct errand *),
		       void (*done)(struct errand *))
{
	dial->busy = true;
	errand_start(&dial->errand, work, done);
}

/* Returns the dial, or NULL if it ended meanwhile. */
static struct dial *end_errand(struct errand *errand)
{
	struct dial *dial = container_of(errand, struct dial, errand);

	dial->busy = false;
	if (dial->state != DIAL_ENDED)
		return dial;
	free(dial);
	return NULL;
}

static int make_local_ends(struct dial *dial, const struct channel_plan *far_plan,
			   struct channel_end *near, struct channel_end *far)
{
	int shared = channel_create_shared_memory();
	/* Under a low `ulimit -f`, payload takes the sockets. */
	int error = shared < 0 && shared != -EFBIG ? shared : 0;
	int far_sockets[WIRE_LEG_COUNT] = { -1, -1 };

	for (int leg = 0; !error && leg < WIRE_LEG_COUNT; leg++) {
		int pair[2] = { -1, -1 };

		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
			error = -errno;
		dial->sockets[leg] = pair[0];
		far_sockets[leg] = pair[1];
	}
	if (!error)
		error = channel_from_sockets(near, &dial->plan, dial->sockets, shared);
	if (!error)
		error = channel_from_sockets(far, far_plan, far_sockets, shared);
	if (shared >= 0)
		close(shared);
	channel_close_sockets(far_sockets);
	return error ? explain(&dial->reason, -error, "%s", strerror(-error)) : 0;
}

static void join_locally(struct dial *dial)
{
	struct channel_end near = { 0 }, far = { 0 };
	struct channel_plan far_plan = dial->plan;
	int error = dial->result;

	if (!error && worker_await_room(&dial->plan.route, &dial->again, &dial->waits))
		return;
	far_plan.accepting = true;
	if (!error)
		error = make_local_ends(dial, &far_plan, &near, &far);
	if (!error)
		error = worker_give(&far_plan, &far, &dial->account, &dial->reason);
	channel_end_close(&far);
	if (error) {
		channel_end_close(&near);
		fail(dial, -error, dial->reason.text);
	} else {
		succeed(dial, &near);
	}
}

static void join_again(struct timer *timer)
{
	join_locally(container_of(timer, struct dial, again));
}

static void find_account(struct errand *errand)
{
	struct dial *dial = container_of(errand, struct dial, errand);

	dial->result = account_find(&dial->account, dial->plan.route.uid, &dial->reason);
}

static void account_found(struct errand *errand)
{
	struct dial *dial = end_errand(errand);

	if (dial)
		join_locally(dial);
}

static void connect_rdma(struct errand *errand)
{
	struct dial *dial = container_of(errand, struct dial, errand);

	dial->result = module_create_channel(&dial->rdma);
}

static void watch_attempt(struct dial *dial)
{
	dial->attempt_ns = monotonic_ns();
	timer_start(&dial->retry, CONNECT_PATIENCE_MS);
}

/* A rejoin has only half of the timeout for all its attempts. */
static unsigned int patience_ms(const struct dial *dial)
{
	return this_node->config->timeout * 1000 / (dial->plan.route.rejoins ? 4 : 2);
}

/* No worker has the other end yet, so nothing of the attempt remains. */
static void fall_back(struct dial *dial, const char *cause)
{
	explain(&dial->rdma_failure, 0, "%s", *cause ? cause : "refused");
	close_legs(dial);
	open_legs(dial);
}

static void rdma_is_late(struct timer *timer)
{
	fall_back(container_of(timer, struct dial, rdma_patience), "no answer");
}

static void rdma_connected(struct errand *errand)
{
	int channel = container_of(errand, struct dial, errand)->result;
	struct dial *dial = end_errand(errand);

	if (!dial || !dial->rdma_port) {
		if (channel >= 0)
			close(channel);
	} else if (channel < 0) {
		fall_back(dial, strerror(-channel));
	} else {
		timer_stop(&dial->rdma_patience);
		watch_attempt(dial);
		dial->rdma_channel = channel;
		conn_send(dial->legs[WIRE_LEG_COMMAND],
			  &(struct wire_message){ .type = WIRE_ACCEPT });
	}
}

static void start_rdma(struct dial *dial)
{
	union address address = dial->plan.far_node->address;

	address_set_port(&address, dial->rdma_port);
	dial->rdma = channel_rdma_setup(&dial->plan, dial->token);
	dial->rdma.address = module_address(&address);
	timer_start_deadline(&dial->rdma_patience, patience_ms(dial));
	timer_stop(&dial->retry);
	run_errand(dial, connect_rdma, rdma_connected);
}

static enum wire_leg detach_leg(struct conn *conn)
{
	struct dial *dial = conn->owner;
	enum wire_leg leg = conn == dial->legs[WIRE_LEG_BULK] ? WIRE_LEG_BULK : WIRE_LEG_COMMAND;

	dial->legs[leg] = NULL;
	return leg;
}

static void abandon_attempt(struct dial *dial)
{
	close_legs(dial);
	dial->rdma_port = 0;
	dial->attempt_ns = 0;
}

static bool is_worth_waiting_for(const struct dial *dial)
{
	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++)
		if (dial->legs[leg] && dial->legs[leg]->state == CONN_CONNECTING)
			return false;
	return (monotonic_ns() - dial->attempt_ns) / 1000000 < patience_ms(dial);
}

static void retry(struct timer *timer)
{
	struct dial *dial = container_of(timer, struct dial, retry);

	if (dial->attempt_ns ? is_worth_waiting_for(dial) : dial->busy) {
		timer_start(timer, CONNECT_PATIENCE_MS);
		return;
	}
	abandon_attempt(dial);
	open_legs(dial);
}

/* If the lost attempt has started a worker, the next one reaches that. */
static void retry_soon(struct dial *dial, const char *cause)
{
	explain(&dial->trouble, 0, "%s", cause);
	abandon_attempt(dial);
	timer_start(&dial->retry, RETRY_MS);
}

static void leg_failed(struct conn *conn, int error, const char *reason)
{
	struct dial *dial = conn->owner;

	detach_leg(conn);
	if (!conn->refused)
		retry_soon(dial, reason);
	else if (dial->rdma_port && error == ENETUNREACH)
		fall_back(dial, reason);
	else
		fail(dial, error, reason);
}

static void rdma_accepted(struct dial *dial)
{
	struct channel_end end = { .fds = { dial->rdma_channel }, .count = 1 };

	dial->rdma_channel = -1;
	node_rdma_worked(dial->plan.far_node);
	succeed(dial, &end);
}

static void tcp_accepted(struct dial *dial, struct conn *conn)
{
	struct node *node = dial->plan.far_node;
	enum wire_leg leg = detach_leg(conn);
	int result = dial->sockets[leg] = conn_release(conn, node->terms.encrypt);
	struct channel_end end;

	if (result >= 0 && dial->legs[!leg])
		return;
	if (result >= 0)
		result = channel_from_sockets(&end, &dial->plan, dial->sockets, -1);
	if (result >= 0 && dial->rdma_failure.text[0])
		node_rdma_failed(node, dial->rdma_failure.text);
	if (result < 0 && node->terms.encrypt && !tls_kernel_available())
		fail(dial, ENOPROTOOPT,
		     "RDMA does not work, and this kernel has no TLS for TCP; run snuclctl doctor");
	else if (result == -ENOTCONN)
		retry_soon(dial, "the connection was reset");
	else if (result < 0)
		fail(dial, -result, strerror(-result));
	else
		succeed(dial, &end);
}

static void leg_message(struct conn *conn, const struct wire_message *message)
{
	struct dial *dial = conn->owner;

	if (message->type != WIRE_ACCEPT || (dial->rdma_port && dial->busy))
		fail(dial, EPROTO, "it sent a message out of turn");
	else if (!dial->rdma_port)
		tcp_accepted(dial, conn);
	else if (dial->rdma_channel < 0)
		start_rdma(dial);
	else
		rdma_accepted(dial);
}

static const struct conn_ops leg_ops = { .message = leg_message, .failed = leg_failed };

static void open_legs(struct dial *dial)
{
	struct wire_message message = { .type = WIRE_OPEN, .route = dial->plan.route };
	const struct node *node = dial->plan.far_node;
	bool rdma = node_transport(node) == SNUCL_TRANSPORT_RDMA && !dial->rdma_failure.text[0];
	unsigned int count = rdma ? 1 : WIRE_LEG_COUNT;

	dial->state = DIAL_OPENING;
	watch_attempt(dial);
	dial->rdma_port = rdma ? node->terms.rdma_port : 0;
	random_fill(dial->token, sizeof(dial->token));
	memcpy(message.open.token, dial->token, sizeof(dial->token));
	message.open.link = dial->plan.link = node->terms.link;
	message.open.rdma = rdma;
	for (unsigned int leg = 0; leg < count; leg++) {
		message.open.leg = leg;
		dial->legs[leg] =
			conn_dial(&node->address, this_node->config->timeout, &leg_ops, dial);
		conn_send(dial->legs[leg], &message);
	}
}

static void dial_expired(struct timer *timer)
{
	struct dial *dial = container_of(timer, struct dial, deadline);

	fail(dial, ETIMEDOUT,
	     dial->trouble.text[0] ? dial->trouble.text :
				     "no answer in time; check the node with snuclctl");
}

static bool too_many_dials(uint32_t uid)
{
	unsigned int count = 0;
	struct dial *dial;

	list_for_each(dial, &dials, link)
		count += dial->plan.route.uid == uid;
	return count > MAX_DIALS_PER_USER;
}

static void begin(struct dial *dial)
{
	const struct route *route = &dial->plan.route;
	struct node *node = dial->plan.far_node;

	if (!route->worker || route->index >= WIRE_MAX_DEVICES) {
		fail(dial, EINVAL, "the request names no worker or no device");
	} else if (too_many_dials(route->uid)) {
		fail(dial, EBUSY, "this user is opening too many channels at once");
	} else if (node == node_self()) {
		dial->state = DIAL_OPENING;
		if (!route_starts_worker(route))
			join_locally(dial);
		else
			run_errand(dial, find_account, account_found);
	} else if (node && node->state == NODE_UP) {
		open_legs(dial);
	} else if (route->from_worker && visitor_ask_call_back(dial->node_name, route)) {
		dial->state = DIAL_AWAITS_CALL;
	} else if (!node) {
		fail(dial, EHOSTUNREACH,
		     "it is not among the nodes in snucl.conf; add it on every node");
	} else if (route->rejoins) {
		fail(dial, EHOSTDOWN, node->reason.text);
	} else if (node->state != NODE_CONNECTING) {
		node_hurry(node);
	}
}

void dial(const char *node_name, const struct route *route, dial_answer_fn *answer, uint64_t cookie)
{
	struct dial *dial = must(calloc(1, sizeof(*dial)));
	unsigned int timeout_ms = this_node->config->timeout * 1000;
	struct node *node = node_find(node_name);

	dial->plan = (struct channel_plan){ .route = *route, .far_node = node, .anchor = node };
	text_copy(dial->node_name, sizeof(dial->node_name), node_name);
	dial->answer = answer;
	dial->cookie = cookie;
	dial->sockets[WIRE_LEG_COMMAND] = dial->sockets[WIRE_LEG_BULK] = -1;
	dial->rdma_channel = -1;
	list_append(&dials, &dial->link);
	timer_init(&dial->rdma_patience, rdma_is_late);
	timer_init(&dial->again, join_again);
	timer_init(&dial->deadline, dial_expired);
	timer_init(&dial->retry, retry);
	timer_start_deadline(&dial->deadline,
			     route->rejoins ?
				     min_u64(timeout_ms, timeout_ms / 2 + REJOIN_MARGIN_MS) :
				     timeout_ms);
	begin(dial);
}

bool dial_is_under_way(const struct route *route)
{
	struct dial *dial;

	list_for_each(dial, &dials, link)
		if (routes_share_worker(&dial->plan.route, route))
			return true;
	return false;
}

static void answer_call_back(const struct dial_answer *answer)
{
	struct node *node = node_at(answer->cookie);
	struct channel_plan plan = { .route = route_reverse(answer->route) };
	struct wire_message message = { .type = WIRE_CALL_FAILED, .route = plan.route };

	if (answer->error)
		message.error = -explain(&message.reason, answer->error, "%s", answer->reason);
	else
		message.error = -worker_give(&plan, answer->end, NULL, &message.reason);
	if (message.error && node->link)
		link_send(node->link, &message);
}

void dial_call_back(struct node *node, const struct route *route)
{
	struct wire_message message = { .type = WIRE_CALL_FAILED, .route = *route };
	struct route back = route_reverse(route);

	message.error = -worker_check(route, &message.reason);
	if (message.error)
		link_send(node->link, &message);
	else
		dial(node->config->name, &back, answer_call_back, node - node_at(0));
}

void dial_called_back(const struct route *route, int error, const char *reason)
{
	struct dial *dial;

	list_for_each(dial, &dials, link) {
		if (dial->state != DIAL_AWAITS_CALL ||
		    memcmp(&dial->plan.route, route, sizeof(*route)) != 0)
			continue;
		if (error)
			fail(dial, error, reason);
		else
			forget(dial);
		return;
	}
}

void dial_node_joined(struct node *node)
{
	struct dial *dial;

	list_for_each(dial, &dials, link)
		if (dial->plan.far_node == node && dial->state == DIAL_AWAITS_LINK)
			open_legs(dial);
}

void dial_node_failed(struct node *node)
{
	struct dial *dial;

	list_for_each(dial, &dials, link)
		if (dial->plan.far_node == node && dial->state != DIAL_AWAITS_CALL)
			fail(dial, EHOSTDOWN, node->reason.text);
}
