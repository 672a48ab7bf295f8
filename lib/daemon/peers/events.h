/* SPDX-License-Identifier: MIT */
/* What snucl.ko tells us unasked. */
#ifndef SNUCL_DAEMON_EVENTS_H
#define SNUCL_DAEMON_EVENTS_H

void events_take(void);

#endif
