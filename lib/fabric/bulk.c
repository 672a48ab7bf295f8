// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fabric/bulk.h"

/* Bounds a call whose frames are tiny. */
#define MAX_STEPS 64

struct bulk_transfer {
	/* In a bucket or the queue of puts, and then among the completed. */
	struct list link;
	/* As the caller gave it. */
	struct snucl_transfer given;
	__u64 claimed;
	uint32_t error;
};

void bulk_init(struct bulk *bulk)
{
	*bulk = (struct bulk){ 0 };
	for (int i = 0; i < BULK_BUCKETS; i++)
		list_init(&bulk->regions[i]);
	list_init(&bulk->puts);
	list_init(&bulk->completed);
}

static void free_transfers(struct list *head)
{
	struct bulk_transfer *transfer;

	list_for_each(transfer, head, link)
		free(transfer);
}

void bulk_destroy(struct bulk *bulk)
{
	for (int i = 0; i < BULK_BUCKETS; i++)
		free_transfers(&bulk->regions[i]);
	free_transfers(&bulk->puts);
	free_transfers(&bulk->completed);
}

static struct list *bucket(struct bulk *bulk, uint64_t id)
{
	return &bulk->regions[(id * 0x9e3779b97f4a7c15 >> 56) % BULK_BUCKETS];
}

static struct bulk_transfer *find_region(struct bulk *bulk, uint64_t id)
{
	struct list *head = bucket(bulk, id);
	struct bulk_transfer *region;

	list_for_each(region, head, link) {
		if (region->given.id == id)
			return region;
	}
	return NULL;
}

static void complete(struct bulk *bulk, struct bulk_transfer *transfer, uint32_t error)
{
	if (bulk->target == transfer)
		bulk->target = NULL;
	transfer->error = error;
	list_remove(&transfer->link);
	list_append(&bulk->completed, &transfer->link);
}

bool bulk_has_room(const struct bulk *bulk, uint32_t op)
{
	if (op == SNUCL_EXPOSE)
		return bulk->region_count < SNUCL_MAX_TRANSFERS;
	return op != SNUCL_PUT || bulk->put_count < SNUCL_MAX_TRANSFERS;
}

int bulk_take(struct bulk *bulk, const struct snucl_transfer *given)
{
	struct bulk_transfer *transfer;

	if (given->reserved || given->op < SNUCL_EXPOSE || given->op > SNUCL_RETIRE)
		return -EINVAL;
	if (given->op == SNUCL_RETIRE) {
		transfer = find_region(bulk, given->id);
		if (transfer)
			complete(bulk, transfer, ECANCELED);
		return 0;
	}
	if (given->size > SNUCL_MAX_TRANSFER_SIZE ||
	    (given->op == SNUCL_PUT && given->offset > SNUCL_MAX_TRANSFER_SIZE - given->size))
		return -EINVAL;
	if (given->op == SNUCL_EXPOSE && find_region(bulk, given->id))
		return -EEXIST;

	transfer = malloc(sizeof(*transfer));
	if (!transfer)
		return -ENOMEM;
	*transfer = (struct bulk_transfer){ .given = *given };
	if (given->op == SNUCL_EXPOSE) {
		bulk->region_count++;
		list_append(bucket(bulk, given->id), &transfer->link);
	} else {
		bulk->put_count++;
		list_append(&bulk->puts, &transfer->link);
	}
	if (!given->size)
		complete(bulk, transfer, 0);
	return 0;
}

static char *address_of(const struct bulk_transfer *transfer, uint64_t offset)
{
	return (char *)(uintptr_t)transfer->given.address + offset;
}

/* Gives the process's own handler its chance, which a system call does not. */
static void touch(const struct iovec *part, bool writes)
{
	volatile char *bytes = part->iov_base;
	size_t page = getpagesize();

	for (size_t at = 0; at < part->iov_len; at += page - (uintptr_t)(bytes + at) % page) {
		char byte = bytes[at];

		if (writes)
			bytes[at] = byte;
	}
}

/* Of a call that has moved nothing. The socket stays ready, so the next one tries again. */
static int error_of_call(const struct iovec *payload, bool writes, bool allows_faults)
{
	if (errno != EFAULT || !allows_faults)
		return errno == EAGAIN || errno == EINTR ? 0 : -errno;
	touch(payload, writes);
	return 0;
}

int bulk_send(struct bulk *bulk, int socket, bool allows_faults)
{
	struct snucl_frame_cursor *out = &bulk->out;
	uint32_t budget = SNUCL_BULK_BUDGET;

	for (int step = 0; step < MAX_STEPS && budget && !list_empty(&bulk->puts); step++) {
		struct bulk_transfer *put = list_first(&bulk->puts, struct bulk_transfer, link);
		struct iovec parts[2];
		struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
		ssize_t sent;

		if (!out->payload_left)
			snucl_cursor_start(out, put->given.region, put->given.offset,
					   put->given.size);
		parts[0].iov_base = snucl_cursor_header(out);
		parts[0].iov_len = snucl_cursor_header_left(out);
		parts[1].iov_base = address_of(put, put->given.size - out->payload_left);
		parts[1].iov_len = min_u64(out->payload_left, budget);
		sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0)
			return error_of_call(&parts[1], false, allows_faults);

		budget -= snucl_cursor_sent(out, sent);
		if (out->payload_left)
			break;
		complete(bulk, put, 0);
	}
	return 0;
}

static int open_frame(struct bulk *bulk)
{
	const struct snucl_frame *frame = &bulk->in.header;
	struct bulk_transfer *region = find_region(bulk, snucl_frame_region(frame));
	int err = snucl_cursor_open(&bulk->in);

	if (err || !region)
		return err;
	err = snucl_frame_claim(frame, region->given.size, &region->claimed);
	if (err)
		return err;
	bulk->target = region;
	bulk->landing = address_of(region, snucl_frame_offset(frame));
	return 0;
}

static void landed(struct bulk *bulk, uint32_t size)
{
	struct bulk_transfer *region = bulk->target;

	bulk->landing += size;
	if (bulk->in.payload_left)
		return;
	bulk->target = NULL;
	if (region->claimed == region->given.size)
		complete(bulk, region, 0);
}

int bulk_receive(struct bulk *bulk, int socket, bool allows_faults)
{
	struct snucl_frame_cursor *in = &bulk->in;
	uint32_t budget = BULK_RECEIVE_BUDGET;
	char dropped[8 * KiB];

	for (int step = 0; step < MAX_STEPS && budget; step++) {
		struct iovec parts[2];
		struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
		uint32_t payload;
		ssize_t size;

		parts[0].iov_base = bulk->target ? bulk->landing : dropped;
		parts[0].iov_len =
			min_u64(in->payload_left, bulk->target ? budget : sizeof(dropped));
		/* The next header rides along with the end of this payload. */
		parts[1].iov_base = snucl_cursor_header(in);
		parts[1].iov_len =
			parts[0].iov_len == in->payload_left ? snucl_cursor_header_left(in) : 0;
		size = recvmsg(socket, &message, MSG_DONTWAIT);
		if (size < 0)
			return error_of_call(&parts[0], true, allows_faults);
		if (!size)
			return -EPIPE;

		payload = snucl_cursor_received(in, size);
		budget -= min_u64(payload, budget);
		if (bulk->target)
			landed(bulk, payload);
		if (!snucl_cursor_header_left(in)) {
			int err = open_frame(bulk);

			if (err)
				return err;
		}
		if ((size_t)size < parts[0].iov_len + parts[1].iov_len)
			break;
	}
	return 0;
}

uint32_t bulk_collect(struct bulk *bulk, struct snucl_completion *completions, uint32_t room)
{
	struct bulk_transfer *transfer;
	uint32_t count = 0;

	list_for_each(transfer, &bulk->completed, link) {
		if (count == room)
			break;
		completions[count++] = (struct snucl_completion){
			.id = transfer->given.id,
			.op = transfer->given.op,
			.error = transfer->error,
		};
		if (transfer->given.op == SNUCL_EXPOSE)
			bulk->region_count--;
		else
			bulk->put_count--;
		list_remove(&transfer->link);
		free(transfer);
	}
	return count;
}
