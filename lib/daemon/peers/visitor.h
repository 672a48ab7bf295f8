/* SPDX-License-Identifier: MIT */
/* Connections that other nodes dial: strangers until they say what they want, then visitors. */
#ifndef SNUCL_DAEMON_VISITOR_H
#define SNUCL_DAEMON_VISITOR_H

#include "daemon/peers/terms.h"

/* Another node's link to us. Any holder of the key may visit, in our node list or not. */
struct visitor {
	struct list entry;
	union address address;
	struct wire_hello hello;
	/* These two until it is welcomed, and @link from then on. */
	struct conn *conn;
	struct appraisal *appraisal;
	struct link *link;
	struct terms terms;
	unsigned int devices_sent;
	/* While its terms are being renewed. */
	struct appraisal *reappraisal;
};

void visitors_start(void);

/* Tells them this node's condition, and of its new devices. */
void visitors_update(void);

/* An RDMA device has come or gone. */
void visitors_reappraise(void);

/* Returns false if no node of that name is visiting. */
bool visitor_ask_call_back(const char *name, const struct route *route);

#endif
