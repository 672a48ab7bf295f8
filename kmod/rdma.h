/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The RDMA transport. Completions only take note and wake the channel; all
 * the work is done in the exchange, under the channel's lock.
 */
#ifndef SNUCL_RDMA_H
#define SNUCL_RDMA_H

#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include "channel.h"
#include "rdma_wire.h"
#include "window.h"

/* Messages, and READs, that may be in the send queue. */
#define SNUCL_RDMA_SENDS 6
#define SNUCL_RDMA_READS 2
#define SNUCL_RDMA_READ_PAGES 128

/* A receive buffer. It is posted, or on "arrived" or "unread". */
struct snucl_rdma_buffer {
	struct ib_cqe cqe;
	struct list_head link;
	void *data;
	u64 dma;
	u32 size;
	u32 consumed;
};

/* A window of a put: registered, offered, acknowledged, invalidated, unpinned. */
struct snucl_rdma_source {
	struct snucl_window window;
	/* Allocated at first use. */
	struct ib_mr *mr;
	/* The put that this is the last window of, or NULL. */
	struct snucl_entry *completes;
};

/* A window of a region that is being filled. */
struct snucl_rdma_read {
	struct snucl_window window;
	struct rdma_rw_ctx ctx;
	/* Held. */
	struct snucl_entry *region;
	/* Offers that are done with once this is. */
	u16 acks;
};

/* Each array is a ring, and each counter only grows. */
struct snucl_rdma_bulk {
	struct snucl_pinner pinner;

	struct snucl_rdma_source sources[SNUCL_RDMA_WINDOWS];
	u32 offered, acked, unpinned;
	/* Written by completions. */
	u32 invalidated;
	struct ib_cqe register_cqe, invalidate_cqe;

	struct snucl_rdma_offer offers[SNUCL_RDMA_WINDOWS];
	u32 offers_received, offers_started;
	/* The oldest offer's held region, if READs of some of its bytes have started. */
	struct snucl_entry *target;
	u64 target_started;

	struct snucl_rdma_read reads[SNUCL_RDMA_READS];
	u32 reads_started, reads_finished;
	/* Written by completions. */
	u32 reads_landed;
	struct ib_cqe read_cqe;
	/* Only on soft RoCE, and never registered. */
	struct ib_mr *idle_mr;
};

enum snucl_rdma_state {
	SNUCL_RDMA_NEW,
	SNUCL_RDMA_ADDRESS_KNOWN,
	SNUCL_RDMA_ROUTE_KNOWN,
	SNUCL_RDMA_CONNECTED,
};

struct snucl_rdma {
	struct snucl_channel channel;
	/* Only events move it. An exchange touches no queue before it is CONNECTED. */
	enum snucl_rdma_state state;
	u32 timeout_ms;
	/* Until it stops, if it belongs to a link. */
	struct snucl_farewell *farewell;

	/* A passive end, until it is dialled. Guarded by the lock in rdma_listen.c. */
	struct list_head passive_link;
	u8 token[SNUCL_TOKEN_SIZE];
	struct delayed_work deadline;

	/* The id is destroyed last: its device's removal waits for that. */
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;

	struct snucl_rdma_buffer buffers[SNUCL_RDMA_BUFFERS];
	spinlock_t arrived_lock;
	struct list_head arrived;
	/* Stream messages. They outlast the queues. */
	struct list_head unread;
	u16 credits, credits_owed, acks_owed;
	atomic_t sends;
	/* The next send to complete wakes the channel. */
	int send_wanted;

	struct snucl_rdma_bulk bulk;

	/* It runs while there are requests. Each completion sets @answered. */
	struct delayed_work watchdog;
	int answered;
	unsigned int silent_looks;
};

static inline struct snucl_rdma *to_rdma(struct snucl_channel *channel)
{
	return container_of(channel, struct snucl_rdma, channel);
}

static inline enum snucl_rdma_state snucl_rdma_state(struct snucl_rdma *rdma)
{
	/* Pairs with the release in rdma_connect.c, after which the queues may be used. */
	return smp_load_acquire(&rdma->state);
}

static inline bool snucl_rdma_is_soft_roce(struct rdma_cm_id *id)
{
	return ib_uses_virt_dma(id->device) && rdma_protocol_roce(id->device, id->port_num);
}

/* rdma_adapter.c */
int snucl_rdma_init(void);
void snucl_rdma_exit(void);
int snucl_rdma_probe(const struct snucl_address __user *arg);

/* rdma_connect.c */
int snucl_rdma_event(struct rdma_cm_id *id, struct rdma_cm_event *event);
int snucl_rdma_copy_address(struct sockaddr_storage *to, const struct snucl_address *from);
void snucl_rdma_conn_param(struct snucl_rdma *rdma, struct rdma_conn_param *param);

/* rdma_listen.c */
int snucl_rdma_listen(const struct snucl_address __user *arg);
void snucl_rdma_stop_listening(void);
void snucl_rdma_expect(struct snucl_rdma *rdma, const u8 *token);
void snucl_rdma_stop_expecting(struct snucl_rdma *rdma);

/* rdma_queue.c */
bool snucl_rdma_device_is_usable(const struct ib_device *device);
int snucl_rdma_create_queues(struct snucl_rdma *rdma);
void snucl_rdma_destroy_queues(struct snucl_rdma *rdma);
struct snucl_rdma *snucl_rdma_completed(struct ib_cq *cq, const struct ib_wc *wc);

/* rdma_message.c */
int snucl_rdma_create_buffers(struct snucl_rdma *rdma);
void snucl_rdma_unmap_buffers(struct snucl_rdma *rdma);
void snucl_rdma_free_buffers(struct snucl_rdma *rdma);
bool snucl_rdma_can_send(struct snucl_rdma *rdma);
int snucl_rdma_send_offer(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer);
int snucl_rdma_send(struct snucl_channel *channel, void __user *data, u32 size);
int snucl_rdma_advance(struct snucl_channel *channel);
int snucl_rdma_receive(struct snucl_channel *channel, void __user *room, u32 size);
bool snucl_rdma_has_unread(struct snucl_channel *channel);
bool snucl_rdma_is_ready(struct snucl_channel *channel);
void snucl_rdma_linger(struct snucl_channel *channel);

/* rdma_bulk.c */
void snucl_rdma_bulk_init(struct snucl_rdma *rdma);
int snucl_rdma_bulk_offered(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer);
int snucl_rdma_bulk_acked(struct snucl_rdma *rdma, u16 count);
int snucl_rdma_bulk_advance(struct snucl_rdma *rdma);
void snucl_rdma_bulk_stop(struct snucl_rdma *rdma);

/* rdma_watchdog.c: call the first whenever a request has been counted. */
void snucl_rdma_watch(struct snucl_rdma *rdma);
void snucl_rdma_look(struct work_struct *work);

#endif
