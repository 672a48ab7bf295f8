/* SPDX-License-Identifier: MIT */
/*
 * The module fails a channel on memory that it cannot reach: a page that the
 * program protects until its own handler is called, or a mapping of a device,
 * which cannot be pinned. Such memory is copied through ours.
 */
#ifndef SNUCL_FABRIC_BOUNCE_H
#define SNUCL_FABRIC_BOUNCE_H

#include "uapi/snucl.h"

struct bounce;

/* Makes one exchange on the module's channel @fd. @bounces is the channel's, and starts as NULL. */
int bounce_exchange(struct bounce **bounces, int fd, struct snucl_exchange *exchange);
void bounces_free(struct bounce **bounces);

#endif
