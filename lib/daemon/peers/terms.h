/* SPDX-License-Identifier: MIT */
/*
 * How two nodes choose the transport of their channels: for each link, and again when an
 * RDMA device comes or goes.
 */
#ifndef SNUCL_DAEMON_TERMS_H
#define SNUCL_DAEMON_TERMS_H

#include "daemon/peers/link.h"

struct appraisal;

/*
 * Finds out what this node can do towards @peer, and later calls @done with those WIRE_* flags.
 * Cancel it if @owner ends before then.
 */
struct appraisal *appraisal_start(const union address *peer, void *owner,
				  void (*done)(void *owner, uint32_t abilities));
void appraisal_cancel(struct appraisal *appraisal);
/* Makes the appraisals that are running start over. */
void appraisals_outdate(void);

/* WIRE_WANTS_ENCRYPTION towards @conn's peer, or 0. */
uint32_t terms_wish(const struct conn *conn);

/* The side that was dialled decides. */
int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason);

uint32_t terms_rdma_port(uint32_t abilities);

#endif
