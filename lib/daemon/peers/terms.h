/* SPDX-License-Identifier: MIT */
/*
 * How two nodes choose the transport of their channels: for each link, and again when an
 * RDMA device comes or goes.
 */
#ifndef SNUCL_DAEMON_TERMS_H
#define SNUCL_DAEMON_TERMS_H

#include "daemon/peers/conn.h"

struct appraisal;

/*
 * Finds out what this node can do towards @conn's peer, and later calls @done with those WIRE_*
 * flags. Cancel it if the conn ends before then.
 */
struct appraisal *appraisal_start(struct conn *conn,
				  void (*done)(struct conn *conn, uint32_t abilities));
void appraisal_cancel(struct appraisal *appraisal);
/* Makes the appraisals that are running start over. */
void appraisals_outdate(void);

/* The side that was dialled decides. */
int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason);

uint32_t terms_rdma_port(uint32_t abilities);

#endif
