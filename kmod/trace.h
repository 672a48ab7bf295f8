/* SPDX-License-Identifier: GPL-2.0-only */
/* Each event here has a row in Documentation/operating.md. None shows an address. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM snucl

#if !defined(SNUCL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SNUCL_TRACE_H

#include <linux/tracepoint.h>

#include "channel.h"
#include "device.h"
#include "jobs.h"

/* clang-format off */
DECLARE_EVENT_CLASS(snucl_device,
	TP_PROTO(const struct snucl_device *device),
	TP_ARGS(device),
	TP_STRUCT__entry(
		__field(u32, minor)
		__field(u32, index)
		__array(char, node, SNUCL_NODE_SIZE)
	),
	TP_fast_assign(
		__entry->minor = MINOR(device->dev.devt);
		__entry->index = device->desc.index;
		memcpy(__entry->node, device->desc.node, SNUCL_NODE_SIZE);
	),
	TP_printk("device=%u node=%s index=%u", __entry->minor, __entry->node, __entry->index)
);

DEFINE_EVENT(snucl_device, snucl_device_add,
	TP_PROTO(const struct snucl_device *device),
	TP_ARGS(device)
);

DEFINE_EVENT(snucl_device, snucl_device_remove,
	TP_PROTO(const struct snucl_device *device),
	TP_ARGS(device)
);

TRACE_EVENT(snucl_connect,
	TP_PROTO(const struct snucl_device *device, const struct snucl_connect *connect, int error),
	TP_ARGS(device, connect, error),
	TP_STRUCT__entry(
		__field(u64, job)
		__field(u32, minor)
		__field(u32, worker)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->job = snucl_job_tag(connect->job);
		__entry->minor = MINOR(device->dev.devt);
		__entry->worker = connect->worker;
		__entry->error = error;
	),
	TP_printk("job=%012llx device=%u worker=%u error=%d", __entry->job, __entry->minor,
		  __entry->worker, __entry->error)
);

DECLARE_EVENT_CLASS(snucl_channel,
	TP_PROTO(const struct snucl_channel *channel),
	TP_ARGS(channel),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, job)
		__field(u32, minor)
		__field(u32, transport)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->id = channel->id;
		__entry->job = channel->job;
		__entry->minor = MINOR(channel->device->dev.devt);
		__entry->transport = channel->transport;
		__entry->error = READ_ONCE(channel->error);
	),
	TP_printk("channel=%llu job=%012llx device=%u transport=%s error=%d", __entry->id,
		  __entry->job, __entry->minor,
		  __print_symbolic(__entry->transport, { 1, "local" }, { 2, "tcp" }, { 3, "rdma" }),
		  __entry->error)
);

DEFINE_EVENT(snucl_channel, snucl_channel_open,
	TP_PROTO(const struct snucl_channel *channel),
	TP_ARGS(channel)
);

DEFINE_EVENT(snucl_channel, snucl_channel_fail,
	TP_PROTO(const struct snucl_channel *channel),
	TP_ARGS(channel)
);

DEFINE_EVENT(snucl_channel, snucl_channel_close,
	TP_PROTO(const struct snucl_channel *channel),
	TP_ARGS(channel)
);

TRACE_EVENT(snucl_exchange,
	TP_PROTO(const struct snucl_channel *channel, const struct snucl_exchange *done),
	TP_ARGS(channel, done),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, sent)
		__field(u32, received)
		__field(u32, commands)
		__field(u32, transfers)
		__field(u32, completions)
	),
	TP_fast_assign(
		__entry->id = channel->id;
		__entry->sent = done->send_size;
		__entry->received = done->receive_size;
		__entry->commands = done->commands;
		__entry->transfers = done->transfer_count;
		__entry->completions = done->completion_count;
	),
	TP_printk("channel=%llu sent=%u received=%u commands=%u transfers=%u completions=%u",
		  __entry->id, __entry->sent, __entry->received, __entry->commands,
		  __entry->transfers, __entry->completions)
);

DECLARE_EVENT_CLASS(snucl_transfer,
	TP_PROTO(struct snucl_ledger *ledger, const struct snucl_entry *item),
	TP_ARGS(ledger, item),
	TP_STRUCT__entry(
		__field(u64, channel)
		__field(u64, id)
		__field(u64, size)
		__field(u32, op)
	),
	TP_fast_assign(
		__entry->channel = container_of(ledger, struct snucl_channel, ledger)->id;
		__entry->id = item->request.id;
		__entry->size = item->request.size;
		__entry->op = item->request.op;
	),
	TP_printk("channel=%llu op=%s id=%llu size=%llu", __entry->channel,
		  __print_symbolic(__entry->op, { 1, "expose" }, { 2, "put" }), __entry->id,
		  __entry->size)
);

DEFINE_EVENT(snucl_transfer, snucl_transfer_start,
	TP_PROTO(struct snucl_ledger *ledger, const struct snucl_entry *item),
	TP_ARGS(ledger, item)
);

DEFINE_EVENT(snucl_transfer, snucl_transfer_done,
	TP_PROTO(struct snucl_ledger *ledger, const struct snucl_entry *item),
	TP_ARGS(ledger, item)
);

TRACE_EVENT(snucl_pages_set,
	TP_PROTO(const struct snucl_page_change *change, int error),
	TP_ARGS(change, error),
	TP_STRUCT__entry(
		__field(u64, offset)
		__field(u64, size)
		__field(u32, state)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->offset = change->range.offset;
		__entry->size = change->range.size;
		__entry->state = change->state;
		__entry->error = error;
	),
	TP_printk("offset=%llu size=%llu state=%s error=%d", __entry->offset, __entry->size,
		  __print_symbolic(__entry->state, { 0, "absent" }, { 1, "present" },
				   { 2, "withheld" }, { 3, "lost" }),
		  __entry->error)
);

TRACE_EVENT(snucl_pages_written,
	TP_PROTO(const struct snucl_page_range *range),
	TP_ARGS(range),
	TP_STRUCT__entry(
		__field(u64, offset)
		__field(u64, size)
	),
	TP_fast_assign(
		__entry->offset = range->offset;
		__entry->size = range->size;
	),
	TP_printk("offset=%llu size=%llu", __entry->offset, __entry->size)
);

DECLARE_EVENT_CLASS(snucl_page,
	TP_PROTO(pgoff_t index, int error),
	TP_ARGS(index, error),
	TP_STRUCT__entry(
		__field(u64, offset)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->offset = (u64)index << PAGE_SHIFT;
		__entry->error = error;
	),
	TP_printk("offset=%llu error=%d", __entry->offset, __entry->error)
);

DEFINE_EVENT(snucl_page, snucl_page_wait,
	TP_PROTO(pgoff_t index, int error),
	TP_ARGS(index, error)
);

DEFINE_EVENT(snucl_page, snucl_page_wake,
	TP_PROTO(pgoff_t index, int error),
	TP_ARGS(index, error)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kmod
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
