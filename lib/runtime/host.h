/* SPDX-License-Identifier: MIT */
/* The application's end of a transfer: @box within the memory at @base. */
#ifndef SNUCL_RUNTIME_HOST_H
#define SNUCL_RUNTIME_HOST_H

#include "runtime/remote.h"

/* Called once the memory is the application's again, which may be at once. */
typedef void (*host_done)(void *owner, cl_int status);

void host_send(struct remote *remote, uint64_t id, char *base, const struct box *box,
	       host_done done, void *owner);
void host_receive(struct remote *remote, uint64_t id, char *base, const struct box *box,
		  host_done done, void *owner);
/* Whether any move is too large to go inline. */
bool host_is_streaming(void);

#endif
