/* SPDX-License-Identifier: MIT */
/* Making a channel for an application or a worker of this node. */
#ifndef SNUCL_DAEMON_DIAL_H
#define SNUCL_DAEMON_DIAL_H

#include "daemon/jobs/channel.h"

struct dial_answer {
	const struct route *route;
	uint64_t cookie;
	/* Closed after the call. */
	const struct channel_end *end;
	/* 0, or an errno and its reason. */
	int error;
	const char *reason;
};

typedef void dial_answer_fn(const struct dial_answer *answer);

/*
 * Calls @answer once, perhaps before it returns; but a channel that the other node opens by
 * calling back reaches the worker like any other that it accepts.
 */
void dial(const char *node_name, const struct route *route, dial_answer_fn *answer,
	  uint64_t cookie);

bool dial_is_under_way(const struct route *route);

/* @node asks us to open the channel that its worker wants by @route. */
void dial_call_back(struct node *node, const struct route *route);
/* The channel for which we asked to be called back has arrived, or with @error will not. */
void dial_called_back(const struct route *route, int error, const char *reason);

void dial_node_joined(struct node *node);
void dial_node_failed(struct node *node);

#endif
