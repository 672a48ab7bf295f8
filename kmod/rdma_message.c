// SPDX-License-Identifier: GPL-2.0-only
/* Messages over SEND and RECV: the byte stream, and the offers and credits beside it. */
#include <linux/kmemleak.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "rdma.h"

#define MAX_PAYLOAD (SNUCL_RDMA_MESSAGE_SIZE - sizeof(struct snucl_rdma_header))
#define LINGER_TIME (2 * HZ)

/* Lives from its send to the completion of that, so an idle channel has none. */
struct outgoing {
	struct ib_cqe cqe;
	struct ib_sge sge;
	struct snucl_rdma_header *header;
};

static void receive_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct snucl_rdma_buffer *buffer = container_of(wc->wr_cqe, struct snucl_rdma_buffer, cqe);
	struct snucl_rdma *rdma = snucl_rdma_completed(cq, wc);
	unsigned long flags;

	if (!rdma)
		return;
	ib_dma_sync_single_for_cpu(cq->device, buffer->dma, SNUCL_RDMA_MESSAGE_SIZE,
				   DMA_FROM_DEVICE);
	buffer->size = wc->byte_len;
	buffer->consumed = sizeof(struct snucl_rdma_header);
	spin_lock_irqsave(&rdma->arrived_lock, flags);
	list_add_tail(&buffer->link, &rdma->arrived);
	spin_unlock_irqrestore(&rdma->arrived_lock, flags);
	snucl_channel_wake(&rdma->channel);
}

static int post_buffer(struct snucl_rdma *rdma, struct snucl_rdma_buffer *buffer)
{
	struct ib_sge sge = {
		.addr = buffer->dma,
		.length = SNUCL_RDMA_MESSAGE_SIZE,
		.lkey = rdma->pd->local_dma_lkey,
	};
	struct ib_recv_wr wr = { .wr_cqe = &buffer->cqe, .sg_list = &sge, .num_sge = 1 };

	ib_dma_sync_single_for_device(rdma->id->device, buffer->dma, SNUCL_RDMA_MESSAGE_SIZE,
				      DMA_FROM_DEVICE);
	return ib_post_recv(rdma->qp, &wr, NULL);
}

/* A buffer that has data is mapped, until the queues are destroyed. */
int snucl_rdma_create_buffers(struct snucl_rdma *rdma)
{
	struct ib_device *device = rdma->id->device;
	int i, err = 0;

	for (i = 0; i < SNUCL_RDMA_BUFFERS && !err; i++) {
		struct snucl_rdma_buffer *buffer = &rdma->buffers[i];
		/* Not from a slab, whose debugging and accounting would double its size. */
		void *data = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);

		if (!data)
			return -ENOMEM;
		buffer->dma =
			ib_dma_map_single(device, data, SNUCL_RDMA_MESSAGE_SIZE, DMA_FROM_DEVICE);
		if (ib_dma_mapping_error(device, buffer->dma)) {
			free_page((unsigned long)data);
			return -ENOMEM;
		}
		kmemleak_alloc(data, SNUCL_RDMA_MESSAGE_SIZE, 1, GFP_KERNEL);
		buffer->data = data;
		buffer->cqe.done = receive_done;
		err = post_buffer(rdma, buffer);
	}
	return err;
}

void snucl_rdma_unmap_buffers(struct snucl_rdma *rdma)
{
	int i;

	for (i = 0; i < SNUCL_RDMA_BUFFERS && rdma->buffers[i].data; i++)
		ib_dma_unmap_single(rdma->id->device, rdma->buffers[i].dma, SNUCL_RDMA_MESSAGE_SIZE,
				    DMA_FROM_DEVICE);
}

void snucl_rdma_free_buffers(struct snucl_rdma *rdma)
{
	int i;

	for (i = 0; i < SNUCL_RDMA_BUFFERS && rdma->buffers[i].data; i++) {
		kmemleak_free(rdma->buffers[i].data);
		free_page((unsigned long)rdma->buffers[i].data);
	}
}

static void free_outgoing(struct ib_device *device, struct outgoing *message)
{
	ib_dma_unmap_single(device, message->sge.addr, message->sge.length, DMA_TO_DEVICE);
	kfree(message->header);
	kfree(message);
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct snucl_rdma *rdma = cq->cq_context;

	free_outgoing(cq->device, container_of(wc->wr_cqe, struct outgoing, cqe));
	snucl_rdma_completed(cq, wc);
	atomic_dec(&rdma->sends);
	/* The barrier in xchg() pairs with the one in sends_at_most(). */
	if (xchg(&rdma->send_wanted, 0))
		snucl_channel_wake(&rdma->channel);
}

/* If not, the channel is woken when there are fewer. */
static bool sends_at_most(struct snucl_rdma *rdma, int count)
{
	if (atomic_read(&rdma->sends) <= count)
		return true;
	/* Either send_done() sees this, or we see its decrement. */
	smp_store_mb(rdma->send_wanted, 1);
	return atomic_read(&rdma->sends) <= count;
}

bool snucl_rdma_can_send(struct snucl_rdma *rdma)
{
	return sends_at_most(rdma, SNUCL_RDMA_SENDS - 1);
}

void snucl_rdma_linger(struct snucl_channel *channel)
{
	/* Else Ctrl-C would take this long for each channel whose link is cut. */
	if (current->flags & PF_SIGNALED)
		return;
	wait_event_killable_timeout(channel->wait,
				    sends_at_most(to_rdma(channel), 0) || READ_ONCE(channel->error),
				    LINGER_TIME);
}

static struct snucl_rdma_header *new_message(u32 payload_size)
{
	return kmalloc(sizeof(struct snucl_rdma_header) + payload_size, GFP_KERNEL);
}

/* Takes over @header, and fills it in with all that is owed. */
static int post_message(struct snucl_rdma *rdma, struct snucl_rdma_header *header,
			enum snucl_rdma_type type, u32 payload_size)
{
	struct outgoing *message = kmalloc(sizeof(*message), GFP_KERNEL);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct ib_device *device = rdma->id->device;
	int err;

	lockdep_assert_held(&rdma->channel.lock);
	if (!message)
		goto err_free;
	header->type = cpu_to_le32(type);
	header->credits = cpu_to_le16(rdma->credits_owed);
	header->acks = cpu_to_le16(rdma->acks_owed);
	rdma->credits_owed = 0;
	rdma->acks_owed = 0;

	message->cqe.done = send_done;
	message->header = header;
	message->sge.length = sizeof(*header) + payload_size;
	message->sge.lkey = rdma->pd->local_dma_lkey;
	message->sge.addr = ib_dma_map_single(device, header, message->sge.length, DMA_TO_DEVICE);
	if (ib_dma_mapping_error(device, message->sge.addr))
		goto err_free;

	wr.wr_cqe = &message->cqe;
	wr.sg_list = &message->sge;
	wr.num_sge = 1;
	atomic_inc(&rdma->sends);
	snucl_rdma_watch(rdma);
	err = ib_post_send(rdma->qp, &wr, NULL);
	if (err) {
		atomic_dec(&rdma->sends);
		free_outgoing(device, message);
	}
	return err;

err_free:
	kfree(message);
	kfree(header);
	return -ENOMEM;
}

int snucl_rdma_send_offer(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer)
{
	struct snucl_rdma_header *header = new_message(sizeof(*offer));

	if (!header)
		return -ENOMEM;
	memcpy(header + 1, offer, sizeof(*offer));
	return post_message(rdma, header, SNUCL_RDMA_OFFER, sizeof(*offer));
}

/* Sends what is owed if it cannot wait for another message to ride on. */
static int settle(struct snucl_rdma *rdma)
{
	struct snucl_rdma_header *header;

	if (!rdma->acks_owed && rdma->credits_owed < SNUCL_RDMA_CREDITS / 2)
		return 0;
	if (!snucl_rdma_can_send(rdma))
		return 0;
	header = new_message(0);
	return header ? post_message(rdma, header, SNUCL_RDMA_BARE, 0) : -ENOMEM;
}

static bool is_stream(const struct snucl_rdma_buffer *buffer)
{
	const struct snucl_rdma_header *header = buffer->data;

	return buffer->size > sizeof(*header) && le32_to_cpu(header->type) == SNUCL_RDMA_STREAM;
}

static int handle_message(struct snucl_rdma *rdma, struct snucl_rdma_buffer *buffer)
{
	const struct snucl_rdma_header *header = buffer->data;
	u32 type = le32_to_cpu(header->type);
	int err;

	if (buffer->size < sizeof(*header) ||
	    le16_to_cpu(header->credits) > SNUCL_RDMA_CREDITS - rdma->credits)
		return -EPROTO;
	rdma->credits += le16_to_cpu(header->credits);
	err = snucl_rdma_bulk_acked(rdma, le16_to_cpu(header->acks));
	if (err || is_stream(buffer))
		return err;

	if (type == SNUCL_RDMA_OFFER &&
	    buffer->size == sizeof(*header) + sizeof(struct snucl_rdma_offer))
		err = snucl_rdma_bulk_offered(rdma, (const void *)(header + 1));
	else if (type != SNUCL_RDMA_BARE || buffer->size != sizeof(*header))
		err = -EPROTO;
	return err ?: post_buffer(rdma, buffer);
}

/* Once the channel has stopped or is about to, only the stream matters. */
static int sort_arrivals(struct snucl_rdma *rdma)
{
	struct snucl_rdma_buffer *buffer, *next;
	LIST_HEAD(arrived);
	int err = 0;

	lockdep_assert_held(&rdma->channel.lock);
	spin_lock_irq(&rdma->arrived_lock);
	list_splice_init(&rdma->arrived, &arrived);
	spin_unlock_irq(&rdma->arrived_lock);

	list_for_each_entry_safe(buffer, next, &arrived, link) {
		bool stream = is_stream(buffer);

		list_del(&buffer->link);
		if (stream)
			list_add_tail(&buffer->link, &rdma->unread);
		if (!err && !rdma->channel.stopped)
			err = handle_message(rdma, buffer);
	}
	return err;
}

int snucl_rdma_send(struct snucl_channel *channel, void __user *data, u32 size)
{
	struct snucl_rdma *rdma = to_rdma(channel);
	u32 sent = 0;
	int err;

	if (!size || snucl_rdma_state(rdma) != SNUCL_RDMA_CONNECTED)
		return 0;
	err = sort_arrivals(rdma);
	while (!err && sent < size && rdma->credits && snucl_rdma_can_send(rdma)) {
		u32 piece = min_t(u32, size - sent, MAX_PAYLOAD);
		struct snucl_rdma_header *header = new_message(piece);

		if (!header)
			return -ENOMEM;
		if (copy_from_user(header + 1, data + sent, piece)) {
			kfree(header);
			return -EFAULT;
		}
		err = post_message(rdma, header, SNUCL_RDMA_STREAM, piece);
		rdma->credits--;
		sent += piece;
	}
	return err ?: sent;
}

int snucl_rdma_advance(struct snucl_channel *channel)
{
	struct snucl_rdma *rdma = to_rdma(channel);

	if (snucl_rdma_state(rdma) != SNUCL_RDMA_CONNECTED)
		return 0;
	return sort_arrivals(rdma) ?: snucl_rdma_bulk_advance(rdma) ?: settle(rdma);
}

int snucl_rdma_receive(struct snucl_channel *channel, void __user *room, u32 size)
{
	struct snucl_rdma *rdma = to_rdma(channel);
	struct snucl_rdma_buffer *buffer, *next;
	u32 received = 0;
	int err = 0;

	if (!snucl_rdma_has_unread(channel))
		return 0;
	list_for_each_entry_safe(buffer, next, &rdma->unread, link) {
		u32 piece = min(size - received, buffer->size - buffer->consumed);

		if (copy_to_user(room + received, buffer->data + buffer->consumed, piece))
			return -EFAULT;
		received += piece;
		buffer->consumed += piece;
		if (buffer->consumed < buffer->size)
			break;
		list_del(&buffer->link);
		rdma->credits_owed++;
		if (!err && !channel->stopped)
			err = post_buffer(rdma, buffer);
	}
	if (!err && !channel->stopped)
		err = settle(rdma);
	if (err)
		snucl_channel_fail(channel, err);
	return received;
}

bool snucl_rdma_has_unread(struct snucl_channel *channel)
{
	if (channel->stopped)
		sort_arrivals(to_rdma(channel));
	return !list_empty(&to_rdma(channel)->unread);
}

bool snucl_rdma_is_ready(struct snucl_channel *channel)
{
	return !list_empty(&to_rdma(channel)->unread);
}
