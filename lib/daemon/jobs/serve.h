/* SPDX-License-Identifier: MIT */
/* Accepting a channel from another node, for a worker of this one. */
#ifndef SNUCL_DAEMON_SERVE_H
#define SNUCL_DAEMON_SERVE_H

#include "daemon/peers/visitor.h"

/* Takes over @conn, which has just sent the OPEN in @message. */
void serve_leg(struct visitor *visitor, struct conn *conn, const struct wire_message *message);

/* Drops the channels that @visitor is still opening. */
void serve_abort(const struct visitor *visitor);

#endif
