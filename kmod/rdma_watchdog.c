// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails a channel whose requests go unanswered for half of its timeout, which leaves the other
 * half to replace it. An adapter answers for a stopped process too. Soft RoCE would retry for ever.
 */
#include "rdma.h"

#define LOOKS 5

static bool has_requests(struct snucl_rdma *rdma)
{
	return atomic_read(&rdma->sends) ||
	       READ_ONCE(rdma->bulk.reads_started) != READ_ONCE(rdma->bulk.reads_landed);
}

/* Only the channels of a link are replaced. */
void snucl_rdma_watch(struct snucl_rdma *rdma)
{
	if (rdma->channel.name.link)
		schedule_delayed_work(&rdma->watchdog,
				      msecs_to_jiffies(rdma->timeout_ms / 2 / LOOKS));
}

void snucl_rdma_look(struct work_struct *work)
{
	struct snucl_rdma *rdma = container_of(work, struct snucl_rdma, watchdog.work);

	if (xchg(&rdma->answered, false) || !has_requests(rdma))
		rdma->silent_looks = 0;
	else if (++rdma->silent_looks == LOOKS)
		snucl_channel_fail(&rdma->channel, -ETIMEDOUT);
	if (has_requests(rdma))
		snucl_rdma_watch(rdma);
}
