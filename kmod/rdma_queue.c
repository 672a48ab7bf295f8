// SPDX-License-Identifier: GPL-2.0-only
/* A channel's own protection domain, completion queue and queue pair. */
#include "rdma.h"

/* More would make each entry of the send queue larger, and an idle channel with it. */
#define MAX_SEGMENTS 16

bool snucl_rdma_device_is_usable(const struct ib_device *device)
{
	return device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS &&
	       device->attrs.max_fast_reg_page_list_len && device->attrs.max_sge_rd > 0;
}

/* Every completion passes through here. Returns its channel, or NULL after an error. */
struct snucl_rdma *snucl_rdma_completed(struct ib_cq *cq, const struct ib_wc *wc)
{
	struct snucl_rdma *rdma = cq->cq_context;
	int err;

	switch (wc->status) {
	case IB_WC_SUCCESS:
		WRITE_ONCE(rdma->answered, true);
		return rdma;
	case IB_WC_WR_FLUSH_ERR:
		/* The connection manager flushes the queues before its event gives the cause. */
		if (snucl_rdma_state(rdma) != SNUCL_RDMA_CONNECTED)
			return NULL;
		err = -EPIPE;
		break;
	case IB_WC_RETRY_EXC_ERR:
		err = -ETIMEDOUT;
		break;
	default:
		err = -EIO;
	}
	snucl_channel_fail(&rdma->channel, err);
	return NULL;
}

static void queue_pair_event(struct ib_event *event, void *context)
{
	struct snucl_rdma *rdma = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		rdma_notify(rdma->id, event->event);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		snucl_channel_fail(&rdma->channel, -EIO);
		break;
	default:
		break;
	}
}

static void size_queues(struct rdma_cm_id *id, struct ib_qp_cap *cap)
{
	const struct ib_device_attr *attrs = &id->device->attrs;
	u32 contexts = rdma_rw_mr_factor(id->device, id->port_num, SNUCL_RDMA_READ_PAGES);
	int segments = min(attrs->max_send_sge, MAX_SEGMENTS);
	u32 requests = DIV_ROUND_UP(SNUCL_RDMA_READ_PAGES, min(segments, attrs->max_sge_rd));

	cap->max_send_sge = segments;
	cap->max_recv_sge = 1;
	cap->max_rdma_ctxs = SNUCL_RDMA_READS * contexts;
	/* A source is fenced, registered and invalidated. Draining takes an entry of each queue. */
	cap->max_send_wr = SNUCL_RDMA_SENDS + 3 * SNUCL_RDMA_WINDOWS + 1;
	if (snucl_rdma_is_soft_roce(id))
		cap->max_send_wr += SNUCL_RDMA_READS;
	cap->max_recv_wr = SNUCL_RDMA_BUFFERS + 1;
	/* rdma_rw adds room for READs as if each had all the segments that the device allows. */
	if (!rdma_protocol_iwarp(id->device, id->port_num) && requests > contexts)
		cap->max_send_wr += SNUCL_RDMA_READS * (requests - contexts);
}

/*
 * When a queue is flushed, every request completes. rdma_rw may put an invalidation
 * and a registration before a READ on any device, since ib_core.force_mr is not ours to see.
 */
static u32 max_completions(const struct ib_qp_cap *cap)
{
	return cap->max_send_wr + cap->max_recv_wr + 3 * cap->max_rdma_ctxs;
}

/* What it has made when it fails is for snucl_rdma_destroy_queues(). */
int snucl_rdma_create_queues(struct snucl_rdma *rdma)
{
	struct ib_device *device = rdma->id->device;
	struct ib_qp_init_attr attr = {
		.event_handler = queue_pair_event,
		.qp_context = rdma,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		.port_num = rdma->id->port_num,
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	int err;

	if (!snucl_rdma_device_is_usable(device))
		return -EOPNOTSUPP;
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	rdma->pd = pd;

	size_queues(rdma->id, &attr.cap);
	cq = ib_alloc_cq_any(device, rdma, max_completions(&attr.cap), IB_POLL_SOFTIRQ);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	rdma->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	err = rdma_create_qp(rdma->id, pd, &attr);
	if (err)
		return err;
	rdma->qp = rdma->id->qp;
	return snucl_rdma_create_buffers(rdma);
}

void snucl_rdma_destroy_queues(struct snucl_rdma *rdma)
{
	if (rdma->qp)
		rdma_destroy_qp(rdma->id);
	if (rdma->cq)
		ib_free_cq(rdma->cq);
	if (rdma->qp)
		snucl_rdma_unmap_buffers(rdma);
	if (rdma->pd)
		ib_dealloc_pd(rdma->pd);
	rdma->qp = NULL;
	rdma->cq = NULL;
	rdma->pd = NULL;
}
