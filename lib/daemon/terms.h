/* SPDX-License-Identifier: MIT */
/* How two nodes choose the transport of their channels, once for each link. */
#ifndef SNUCL_DAEMON_TERMS_H
#define SNUCL_DAEMON_TERMS_H

#include "daemon/conn.h"

struct survey;

/*
 * Finds out what this node can do towards @conn's peer, and later calls @done with those WIRE_*
 * flags. Cancel it if the conn ends before then.
 */
struct survey *survey_start(struct conn *conn, void (*done)(struct conn *conn, uint32_t abilities));
void survey_cancel(struct survey *survey);

/* The side that was dialled decides. */
int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason);

enum snucl_transport terms_transport(const struct terms *terms);

#endif
