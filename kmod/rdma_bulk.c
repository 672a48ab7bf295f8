// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts over RDMA. The putter registers a window of its source and offers it.
 * The receiver checks the offer against its region, READs it into place and
 * acknowledges. So no peer can ever write to this node's memory, and it can
 * read only what is being put to it.
 */
#include "rdma.h"

static void register_done(struct ib_cq *cq, struct ib_wc *wc)
{
	snucl_rdma_completed(cq, wc);
}

/* A queue completes in order, so counting is enough. */
static void count_completion(struct snucl_rdma *rdma, u32 *counter)
{
	/* Pairs with the acquires in reap_sources() and reap_reads(). */
	smp_store_release(counter, *counter + 1);
	snucl_channel_wake(&rdma->channel);
}

static void invalidate_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct snucl_rdma *rdma = snucl_rdma_completed(cq, wc);

	if (rdma)
		count_completion(rdma, &rdma->bulk.invalidated);
}

static void read_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct snucl_rdma *rdma = snucl_rdma_completed(cq, wc);

	if (rdma)
		count_completion(rdma, &rdma->bulk.reads_landed);
}

void snucl_rdma_bulk_init(struct snucl_rdma *rdma)
{
	snucl_pinner_init(&rdma->bulk.pinner, &rdma->channel);
	rdma->bulk.register_cqe.done = register_done;
	rdma->bulk.invalidate_cqe.done = invalidate_done;
	rdma->bulk.read_cqe.done = read_done;
}

static struct snucl_rdma_source *source_at(struct snucl_rdma *rdma, u32 number)
{
	return &rdma->bulk.sources[number % SNUCL_RDMA_WINDOWS];
}

static struct snucl_rdma_read *read_at(struct snucl_rdma *rdma, u32 number)
{
	return &rdma->bulk.reads[number % SNUCL_RDMA_READS];
}

/* One page short of a READ, so that one READ takes it at any alignment. */
static u32 source_pages(struct snucl_rdma *rdma)
{
	return min_t(u32, rdma->id->device->attrs.max_fast_reg_page_list_len,
		     SNUCL_RDMA_READ_PAGES - 1);
}

/* Behind bounce buffers, as in a confidential guest, one mapping holds at most 256 KiB. */
static unsigned int max_segment(struct ib_device *device)
{
	size_t size = ib_dma_max_seg_size(device);

	if (!ib_uses_virt_dma(device))
		size = min(size, dma_max_mapping_size(device->dma_device));
	return max_t(size_t, round_down(size, PAGE_SIZE), PAGE_SIZE);
}

static int pin_source(struct snucl_rdma *rdma, struct snucl_rdma_source *source,
		      struct snucl_entry *put)
{
	struct sg_table *table = &source->window.table;
	struct ib_device *device = rdma->id->device;
	struct snucl_span span = {
		.kind = SNUCL_WINDOW_SOURCE,
		.address = snucl_entry_address(put, put->progress),
		.size = put->request.size - put->progress,
		.max_pages = source_pages(rdma),
		.max_segment = max_segment(device),
	};
	int err;

	if (!source->mr) {
		struct ib_mr *mr = ib_alloc_mr(rdma->pd, IB_MR_TYPE_MEM_REG, span.max_pages);

		if (IS_ERR(mr))
			return PTR_ERR(mr);
		source->mr = mr;
	}
	err = snucl_window_pin(&rdma->bulk.pinner, &source->window, &span);
	if (err)
		return err;
	table->nents = ib_dma_map_sg(device, table->sgl, table->orig_nents, DMA_TO_DEVICE);
	if (table->nents)
		return 0;
	snucl_window_unpin(&rdma->bulk.pinner, &source->window);
	return -ENOMEM;
}

static void unpin_source(struct snucl_rdma *rdma, struct snucl_rdma_source *source)
{
	struct sg_table *table = &source->window.table;

	ib_dma_unmap_sg(rdma->id->device, table->sgl, table->orig_nents, DMA_TO_DEVICE);
	snucl_window_unpin(&rdma->bulk.pinner, &source->window);
}

static int register_source(struct snucl_rdma *rdma, struct snucl_rdma_source *source)
{
	struct sg_table *table = &source->window.table;
	struct ib_mr *mr = source->mr;
	struct ib_reg_wr wr = {
		.wr = { .opcode = IB_WR_REG_MR, .wr_cqe = &rdma->bulk.register_cqe },
		.mr = mr,
		.access = IB_ACCESS_REMOTE_READ,
	};
	/*
	 * When rxe retransmits, it repeats every registration that is queued behind
	 * the unacknowledged request, and the repeat breaks the connection. It holds an
	 * invalidation back until all earlier requests are complete, so one goes first.
	 */
	struct ib_send_wr fence = {
		.next = &wr.wr,
		.opcode = IB_WR_LOCAL_INV,
		.wr_cqe = &rdma->bulk.register_cqe,
		.ex.invalidate_rkey = mr->rkey,
	};

	if (ib_map_mr_sg(mr, table->sgl, table->nents, NULL, PAGE_SIZE) != table->nents)
		return -EIO;
	/* This goes to the peer, and on a software device it is a kernel address. */
	mr->iova = offset_in_page(mr->iova);
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	return ib_post_send(rdma->qp, snucl_rdma_is_soft_roce(rdma->id) ? &fence : &wr.wr, NULL);
}

static int offer_window(struct snucl_rdma *rdma, struct snucl_entry *put)
{
	struct snucl_rdma_source *source = source_at(rdma, rdma->bulk.offered);
	struct snucl_rdma_offer offer = {};
	int err;

	err = pin_source(rdma, source, put);
	if (err)
		return err;
	rdma->bulk.offered++;
	err = register_source(rdma, source);
	if (err)
		return err;

	snucl_frame_pack(&offer.frame, put->request.region, put->request.offset + put->progress,
			 source->window.size);
	offer.address = cpu_to_le64(source->mr->iova);
	offer.key = cpu_to_le32(source->mr->rkey);
	put->progress += source->window.size;
	source->completes = put->progress == put->request.size ? put : NULL;
	if (source->completes)
		list_move_tail(&put->link, &rdma->channel.ledger.active);
	snucl_channel_count(&rdma->channel, source->window.size, 0);
	return snucl_rdma_send_offer(rdma, &offer);
}

static int offer_windows(struct snucl_rdma *rdma)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;
	int err = 0;

	while (!err && bulk->offered - bulk->unpinned < SNUCL_RDMA_WINDOWS) {
		struct snucl_entry *put = snucl_ledger_next_put(&rdma->channel.ledger);

		if (!put || !snucl_rdma_can_send(rdma))
			break;
		err = offer_window(rdma, put);
	}
	return err == -EAGAIN ? 0 : err;
}

int snucl_rdma_bulk_acked(struct snucl_rdma *rdma, u16 count)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;
	int err = 0;

	if (count > bulk->offered - bulk->acked)
		return -EPROTO;
	while (!err && count--) {
		struct ib_send_wr wr = {
			.opcode = IB_WR_LOCAL_INV,
			.send_flags = IB_SEND_SIGNALED,
			.wr_cqe = &bulk->invalidate_cqe,
			.ex.invalidate_rkey = source_at(rdma, bulk->acked++)->mr->rkey,
		};

		err = ib_post_send(rdma->qp, &wr, NULL);
	}
	return err;
}

static void reap_sources(struct snucl_rdma *rdma)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;

	/* Pairs with count_completion(). */
	while (bulk->unpinned != smp_load_acquire(&bulk->invalidated)) {
		struct snucl_rdma_source *source = source_at(rdma, bulk->unpinned++);

		unpin_source(rdma, source);
		if (source->completes)
			snucl_ledger_complete(&rdma->channel.ledger, source->completes);
	}
}

int snucl_rdma_bulk_offered(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;

	if (offer->reserved || bulk->offers_received - bulk->offers_started == SNUCL_RDMA_WINDOWS)
		return -EPROTO;
	bulk->offers[bulk->offers_received++ % SNUCL_RDMA_WINDOWS] = *offer;
	return snucl_frame_check(&offer->frame);
}

/* On iWARP a READ names its destination to the peer, and rdma_rw has registered that. */
static void hide_destination(struct rdma_rw_ctx *ctx)
{
	u32 i;

	for (i = 0; i < ctx->nr_ops; i++) {
		struct rdma_rw_reg_ctx *reg = &ctx->reg[i];

		reg->mr->iova = offset_in_page(reg->mr->iova);
		reg->sge.addr = reg->mr->iova;
	}
}

/*
 * When a READ's responses are out of sequence, rxe ends the connection but completes the READ as
 * a success. What is queued behind it is flushed, so there an idle key's invalidation reports it.
 */
static int post_read(struct snucl_rdma *rdma, struct snucl_rdma_read *read)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;
	struct ib_send_wr witness = {
		.opcode = IB_WR_LOCAL_INV,
		.send_flags = IB_SEND_SIGNALED,
		.wr_cqe = &bulk->read_cqe,
	};

	if (!snucl_rdma_is_soft_roce(rdma->id))
		return rdma_rw_ctx_post(&read->ctx, rdma->qp, rdma->id->port_num, &bulk->read_cqe,
					NULL);
	if (!bulk->idle_mr) {
		struct ib_mr *mr = ib_alloc_mr(rdma->pd, IB_MR_TYPE_MEM_REG, 1);

		if (IS_ERR(mr))
			return PTR_ERR(mr);
		bulk->idle_mr = mr;
	}
	witness.ex.invalidate_rkey = bulk->idle_mr->rkey;
	return rdma_rw_ctx_post(&read->ctx, rdma->qp, rdma->id->port_num, NULL, &witness);
}

/* Reads as much of the offer's rest as can be pinned. */
static int start_read(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;
	struct snucl_rdma_read *read = read_at(rdma, bulk->reads_started);
	struct sg_table *table = &read->window.table;
	u64 started = bulk->target_started;
	struct snucl_span span = {
		.kind = SNUCL_WINDOW_DESTINATION,
		.address = snucl_entry_address(bulk->target,
					       snucl_frame_offset(&offer->frame) + started),
		.size = snucl_frame_length(&offer->frame) - started,
		.max_pages = SNUCL_RDMA_READ_PAGES,
		.max_segment = max_segment(rdma->id->device),
	};
	int ret;

	if (bulk->reads_started - bulk->reads_finished == SNUCL_RDMA_READS)
		return -EAGAIN;
	ret = snucl_window_pin(&bulk->pinner, &read->window, &span);
	if (ret)
		return ret;
	ret = rdma_rw_ctx_init(&read->ctx, rdma->qp, rdma->id->port_num, table->sgl,
			       table->orig_nents, 0, le64_to_cpu(offer->address) + started,
			       le32_to_cpu(offer->key), DMA_FROM_DEVICE);
	if (ret < 0) {
		snucl_window_unpin(&bulk->pinner, &read->window);
		return -ENOMEM;
	}
	if (rdma_protocol_iwarp(rdma->id->device, rdma->id->port_num))
		hide_destination(&read->ctx);
	read->region = bulk->target;
	read->region->holds++;
	read->acks = 0;
	WRITE_ONCE(bulk->reads_started, bulk->reads_started + 1);
	snucl_rdma_watch(rdma);
	bulk->target_started += read->window.size;
	return post_read(rdma, read);
}

/* Returns 0 once the offer needs no further READ. */
static int start_offer(struct snucl_rdma *rdma, const struct snucl_rdma_offer *offer)
{
	struct snucl_ledger *ledger = &rdma->channel.ledger;
	struct snucl_rdma_bulk *bulk = &rdma->bulk;

	if (!bulk->target) {
		struct snucl_entry *region = snucl_region_claim(ledger, &offer->frame);

		if (IS_ERR_OR_NULL(region))
			return PTR_ERR_OR_ZERO(region);
		bulk->target = region;
		bulk->target_started = 0;
	}
	while (!bulk->target->retired && bulk->target_started < snucl_frame_length(&offer->frame)) {
		int err = start_read(rdma, offer);

		if (err)
			return err;
	}
	snucl_region_release(ledger, bulk->target);
	bulk->target = NULL;
	return 0;
}

static int start_offers(struct snucl_rdma *rdma)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;

	for (; bulk->offers_started != bulk->offers_received; bulk->offers_started++) {
		int err =
			start_offer(rdma, &bulk->offers[bulk->offers_started % SNUCL_RDMA_WINDOWS]);

		if (err)
			return err == -EAGAIN ? 0 : err;
		/* Even a dropped offer is acknowledged only after those before it. */
		if (bulk->reads_started == bulk->reads_finished)
			rdma->acks_owed++;
		else
			read_at(rdma, bulk->reads_started - 1)->acks++;
	}
	return 0;
}

static void end_read(struct snucl_rdma *rdma, struct snucl_rdma_read *read)
{
	struct sg_table *table = &read->window.table;

	rdma_rw_ctx_destroy(&read->ctx, rdma->qp, rdma->id->port_num, table->sgl, table->orig_nents,
			    DMA_FROM_DEVICE);
	snucl_window_unpin(&rdma->bulk.pinner, &read->window);
}

static void reap_reads(struct snucl_rdma *rdma)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;

	/* Pairs with count_completion(). */
	while (bulk->reads_finished != smp_load_acquire(&bulk->reads_landed)) {
		struct snucl_rdma_read *read = read_at(rdma, bulk->reads_finished++);

		end_read(rdma, read);
		snucl_channel_count(&rdma->channel, 0, read->window.size);
		snucl_region_release(&rdma->channel.ledger, read->region);
		rdma->acks_owed += read->acks;
	}
}

int snucl_rdma_bulk_advance(struct snucl_rdma *rdma)
{
	lockdep_assert_held(&rdma->channel.lock);
	reap_sources(rdma);
	reap_reads(rdma);
	return start_offers(rdma) ?: offer_windows(rdma);
}

/* The queue pair is drained. Unfinished transfers keep their holds, and never complete. */
void snucl_rdma_bulk_stop(struct snucl_rdma *rdma)
{
	struct snucl_rdma_bulk *bulk = &rdma->bulk;
	int i;

	lockdep_assert_held(&rdma->channel.lock);
	reap_sources(rdma);
	reap_reads(rdma);
	while (bulk->reads_finished != bulk->reads_started)
		end_read(rdma, read_at(rdma, bulk->reads_finished++));
	if (bulk->idle_mr)
		ib_dereg_mr(bulk->idle_mr);
	/* The keys go before their pages. */
	for (i = 0; i < SNUCL_RDMA_WINDOWS; i++) {
		if (bulk->sources[i].mr)
			ib_dereg_mr(bulk->sources[i].mr);
	}
	while (bulk->unpinned != bulk->offered)
		unpin_source(rdma, source_at(rdma, bulk->unpinned++));
	snucl_pinner_exit(&bulk->pinner);
}
