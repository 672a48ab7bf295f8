/* SPDX-License-Identifier: MIT */
/* Connections that other nodes dial: strangers until they say what they want, then visitors. */
#ifndef SNUCL_DAEMON_VISITOR_H
#define SNUCL_DAEMON_VISITOR_H

#include "daemon/peers/terms.h"

/* Another node's link to us. Any holder of the key may visit, in our node list or not. */
struct visitor {
	struct list link;
	struct conn *conn;
	struct wire_hello hello;
	/* Until it is welcomed. */
	struct appraisal *appraisal;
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
/* Returns NULL if no visitor's link bears that name. */
struct conn *visitors_find_link(uint64_t link);

/* Returns false if no node of that name is visiting. */
bool visitor_ask_call_back(const char *name, const struct route *route);

#endif
