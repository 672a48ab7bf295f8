// SPDX-License-Identifier: MIT
/*
 * How a link goes on over another channel. The stream resumes at the byte that the other end
 * names, so no message is lost or repeated. A put that has not been confirmed is made again whole.
 */
#include <errno.h>

#include "protocol/transfer.h"

/* The other end keeps at most about this much for us, beside what is on its way. */
#define CONFIRM_EVERY (64 * KiB)
/* As when a path passes only small packets. */
#define MAX_FUTILE_CHANNELS 3

void link_connect(struct link *link, struct fabric_channel *channel)
{
	struct resumption *resumption = &link->resumption;

	link->channel = channel;
	resumption->is_possible = !fabric_shared_memory(channel);
	if (!resumption->is_possible)
		return;
	resumption->ours = (struct greeting){ link->first_id, resumption->received };
	resumption->ours_left = resumption->theirs_left = sizeof(struct greeting);
	transfer_expose_again(link);
}

bool link_may_resume(const struct link *link, int error)
{
	const struct resumption *resumption = &link->resumption;

	if (!resumption->is_possible || resumption->futile_channels >= MAX_FUTILE_CHANNELS)
		return false;
	/* The network is not the cause of these: snucld has ended it, or one end is at fault. */
	return error != -ECONNABORTED && error != -EPROTO && error != -EFAULT && error != -EINVAL &&
	       error != -EEXIST && error != -ENOMEM && error != -EPERM;
}

struct fabric_channel *link_suspend(struct link *link)
{
	struct fabric_channel *channel = link->channel;
	struct resumption *resumption = &link->resumption;

	resumption->futile_channels += !link_is_greeting(link) && link->moving;
	resumption->has_broken = true;
	link->channel = NULL;
	link->congested = false;
	link->steps.count = link->offered_steps.count = 0;
	fabric_detach(channel);
	return channel;
}

/* Bytes that a failed exchange took were never counted as sent, so it may have more than those. */
static int resume(struct link *link)
{
	struct resumption *resumption = &link->resumption;
	uint64_t delivered = resumption->theirs.received;

	/* One of the two workers has yet to hear that they were introduced again. */
	if (resumption->theirs.first_id != link->first_id)
		return -ESTALE;
	if (delivered < resumption->delivered || delivered > link->sent + link_unsent(link))
		return -EPROTO;
	if (!resumption->has_broken)
		return delivered ? -EPROTO : 1;
	link_rewind(link, delivered);
	transfer_put_again(link);
	return 1;
}

/* The regions are exposed before our greeting leaves, and so before the other end puts. */
int link_greet(struct link *link, bool receives)
{
	struct resumption *resumption = &link->resumption;
	struct snucl_exchange io = {
		.transfers = (uintptr_t)link->steps.items,
		.transfer_count = link->steps.count,
		.send = (uintptr_t)(&resumption->ours + 1) - resumption->ours_left,
		.send_size = resumption->ours_left,
		.receive = (uintptr_t)(&resumption->theirs + 1) - resumption->theirs_left,
		.receive_size = receives ? resumption->theirs_left : 0,
	};
	int error = fabric_exchange(link->channel, &io);

	if (error)
		return error;
	link->steps.count = 0;
	resumption->ours_left -= io.send_size;
	resumption->theirs_left -= io.receive_size;
	if (io.receive_size && !resumption->theirs_left)
		return resume(link);
	return io.receive_size > 0;
}

void link_note_received(struct link *link, size_t size)
{
	struct resumption *resumption = &link->resumption;

	resumption->received += size;
	if (!resumption->is_possible ||
	    resumption->received - resumption->confirmed < CONFIRM_EVERY)
		return;
	resumption->confirmed = resumption->received;
	link_post_id(link, MSG_RECEIVED, resumption->received);
}

/* One that is repeated after a break may be older than the greeting. */
bool link_on_received(struct link *link, struct reader *body)
{
	const struct resumption *resumption = &link->resumption;
	uint64_t received = take_u64(body);

	if (body->failed || !resumption->is_possible || received > link->sent)
		return false;
	if (received > resumption->delivered)
		link_drop_delivered(link, received);
	return true;
}
