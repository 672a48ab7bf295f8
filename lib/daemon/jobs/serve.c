// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/jobs/dial.h"
#include "daemon/module.h"
#include "daemon/jobs/serve.h"
#include "daemon/jobs/worker.h"

/* A channel whose legs are arriving. Each leg's own timeout bounds its life. */
struct opening {
	struct list link;
	/* NULL once it has ended, and lingers only for its errand. */
	const struct visitor *visitor;
	struct route route;
	uint8_t token[SNUCL_TOKEN_SIZE];
	bool rdma;
	/* The passive end, until the other node has connected to it. */
	struct channel_end passive;
	struct conn *legs[WIRE_LEG_COUNT];
	/* For worker_await_room(). */
	struct timer again;
	unsigned int waits;

	/* The errand owns the fields after it while @busy. */
	bool busy;
	struct errand errand;
	int error;
	struct reason reason;
	struct account account;
};

static struct list openings = LIST_INIT(openings);

static void forget(struct opening *opening)
{
	opening->visitor = NULL;
	list_remove(&opening->link);
	timer_stop(&opening->again);
	channel_end_close(&opening->passive);
	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++)
		if (opening->legs[leg])
			conn_close(opening->legs[leg]);
	if (!opening->busy)
		free(opening);
}

static void answer_legs(struct opening *opening, int error)
{
	struct wire_message message = {
		.type = error ? WIRE_ERROR : WIRE_ACCEPT,
		.error = -error,
		.reason = opening->reason,
	};

	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++)
		if (opening->legs[leg])
			conn_send(opening->legs[leg], &message);
}

/* The passive end exists before the other node is told to dial it. */
static int expect_rdma(struct opening *opening, const struct channel_plan *plan)
{
	struct snucl_channel_setup setup = channel_rdma_setup(plan, opening->token);
	int channel = module_create_channel(&setup);

	if (channel < 0)
		return explain(&opening->reason, ENETUNREACH, "its snucl.ko made no channel: %s",
			       strerror(-channel));
	opening->passive = (struct channel_end){ .fds = { channel }, .count = 1 };
	answer_legs(opening, 0);
	return 0;
}

/* Only a connected end goes to a worker, since TCP may have to take an unconnected one's place. */
static int accept_rdma(struct opening *opening, const struct channel_plan *plan)
{
	int error = worker_give(plan, &opening->passive, &opening->account, &opening->reason);

	answer_legs(opening, error);
	return error;
}

/*
 * ACCEPT must be the last that we write, so it goes before the sockets are handed over. Nothing
 * can ask for the worker in between, as all of this is one turn of the loop.
 */
static int accept_tcp(struct opening *opening, const struct channel_plan *plan)
{
	int sockets[WIRE_LEG_COUNT], error = 0;
	struct channel_end end = { 0 };

	answer_legs(opening, 0);
	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++) {
		sockets[leg] = conn_release(opening->legs[leg], opening->visitor->terms.encrypt);
		opening->legs[leg] = NULL;
		if (sockets[leg] < 0)
			error = sockets[leg];
	}
	if (!error)
		error = channel_from_sockets(&end, plan, sockets, -1);
	if (error)
		explain(&opening->reason, 0, "%s", strerror(-error));
	else
		error = worker_give(plan, &end, &opening->account, &opening->reason);
	if (error)
		log_error("dropped a channel from %s: %s", opening->visitor->hello.from,
			  opening->reason.text);
	channel_close_sockets(sockets);
	channel_end_close(&end);
	return error;
}

/* The other node chose it, perhaps before it heard of a change here. */
static int check_transport(struct opening *opening)
{
	const struct terms *terms = &opening->visitor->terms;

	if (opening->rdma && !terms->rdma_port)
		return explain(&opening->reason, ENETUNREACH, "it has just lost its RDMA device");
	if (!opening->rdma && terms->encrypt && !tls_kernel_available())
		return explain(
			&opening->reason, ENOPROTOOPT,
			"RDMA does not work, and its kernel has no TLS for TCP; run snuclctl doctor there");
	return 0;
}

static void complete(struct opening *opening)
{
	struct route back = route_reverse(&opening->route);
	struct channel_plan plan = {
		.route = opening->route,
		.accepting = true,
		.far_node = node_find(opening->visitor->hello.from),
		.anchor = opening->visitor,
		.link = opening->visitor->terms.link,
	};
	int error = opening->error;

	if (!error && worker_await_room(&opening->route, &opening->again, &opening->waits))
		return;
	/* Another machine may bear our name; its devices are not ours. */
	if (plan.far_node == node_self())
		plan.far_node = NULL;
	if (!error)
		error = check_transport(opening) ?: worker_check(&opening->route, &opening->reason);
	if (!error && opening->rdma && !opening->passive.count) {
		error = expect_rdma(opening, &plan);
		if (!error)
			return;
	}
	if (error)
		answer_legs(opening, error);
	else if (opening->rdma)
		error = accept_rdma(opening, &plan);
	else
		error = accept_tcp(opening, &plan);
	/* That error sends the other node to TCP, so the call may yet come. */
	if (error != -ENETUNREACH)
		dial_called_back(&back, -error, opening->reason.text);
	forget(opening);
}

static void complete_again(struct timer *timer)
{
	complete(container_of(timer, struct opening, again));
}

static void find_account(struct errand *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);

	opening->error = account_find(&opening->account, opening->route.uid, &opening->reason);
}

static void account_found(struct errand *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);

	opening->busy = false;
	if (opening->visitor)
		complete(opening);
	else
		free(opening);
}

static void leg_message(struct conn *conn, const struct wire_message *message)
{
	struct opening *opening = conn->owner;

	if (message->type == WIRE_ACCEPT && opening->passive.count)
		complete(opening);
	else
		forget(opening);
}

static void leg_failed(struct conn *conn, int error, const char *reason)
{
	(void)error;
	(void)reason;
	forget(conn->owner);
}

static const struct conn_ops leg_ops = { .message = leg_message, .failed = leg_failed };

static struct opening *find_or_create(const struct visitor *visitor,
				      const struct wire_message *message)
{
	struct opening *opening;

	list_for_each(opening, &openings, link)
		if (opening->visitor == visitor &&
		    !gnutls_memcmp(opening->token, message->open.token, SNUCL_TOKEN_SIZE))
			return opening;
	opening = must(calloc(1, sizeof(*opening)));
	opening->visitor = visitor;
	opening->route = message->route;
	opening->rdma = message->open.rdma;
	memcpy(opening->token, message->open.token, SNUCL_TOKEN_SIZE);
	timer_init(&opening->again, complete_again);
	list_append(&openings, &opening->link);
	return opening;
}

void serve_leg(struct visitor *visitor, struct conn *conn, const struct wire_message *message)
{
	struct opening *opening = find_or_create(visitor, message);
	unsigned int leg = message->open.leg;

	if (opening->legs[leg] || opening->busy || opening->waits || opening->passive.count) {
		conn_close(conn);
		return;
	}
	opening->legs[leg] = conn;
	conn->ops = &leg_ops;
	conn->owner = opening;
	if (!opening->rdma && !opening->legs[!leg])
		return;
	if (!route_starts_worker(&opening->route)) {
		complete(opening);
		return;
	}
	opening->busy = true;
	errand_start(&opening->errand, find_account, account_found);
}

void serve_abort(const struct visitor *visitor)
{
	struct opening *opening;

	list_for_each(opening, &openings, link)
		if (opening->visitor == visitor)
			forget(opening);
}
