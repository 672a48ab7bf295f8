/* SPDX-License-Identifier: MIT */
/*
 * The program and several devices may write different bytes of one page. So the directory's copy
 * for the host is not the program's pages, but their twin: where the two differ, the program has
 * written, and where arriving bytes differ from the twin, a device has.
 */
#ifndef SNUCL_RUNTIME_SHARED_TWIN_H
#define SNUCL_RUNTIME_SHARED_TWIN_H

#include "runtime/graph/command.h"
#include "runtime/shared/allocation.h"

/*
 * Publishes what the program has written to the pages that @command uses. False if some must be
 * refreshed first, which then is a part of the command.
 */
bool twin_publish_for(struct command *command);
/* Takes the bytes of @box that a worker has sent. */
void twin_merge(struct allocation *allocation, const struct box *box, const char *packed);

#endif
