/* SPDX-License-Identifier: MIT */
/* Finding this machine's devices, by asking snucl-worker: no driver is loaded into the daemon. */
#ifndef SNUCL_DAEMON_PROBE_H
#define SNUCL_DAEMON_PROBE_H

#include "daemon/jobs/account.h"
#include "fabric/local.h"

/* A device of this node. */
struct offer {
	struct local_probe_record record;
	void *info;
	/* Empty for a GPU, whose worker is not pinned. */
	cpu_set_t cores;
};

struct offers {
	/* The CPU groups in their order, then the GPUs. */
	struct offer *list;
	unsigned int count;
	/* Why some are missing, or empty. */
	struct reason note;
};

/*
 * Probes @config's groups and GPUs all at once, in a folder below @work. Gives up early if
 * @cancel becomes readable. What it allocates lasts as long as the process.
 */
void probe_devices(struct offers *offers, const struct config *config,
		   const struct account *account, int work, int cancel);

#endif
