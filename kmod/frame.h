/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Bulk data on a stream socket, for the module and the socket fabric alike.
 *
 * Each put is one frame: a header, then its payload. A put of no bytes sends
 * nothing. The command connection beside it is a plain byte stream.
 */
#ifndef SNUCL_FRAME_H
#define SNUCL_FRAME_H

#include <asm/byteorder.h>
#include <linux/errno.h>
#include <linux/types.h>

/* Payload that one exchange moves each way, so that commands get their turn. */
#define SNUCL_BULK_BUDGET (1U << 20)

/* The largest region or put. */
#define SNUCL_MAX_TRANSFER_SIZE (1ULL << 47)

struct snucl_frame {
	__le64 region;
	__le64 offset;
	__le64 length;
};

/* Where one direction of a bulk connection stands. All zero at its start. */
struct snucl_frame_cursor {
	struct snucl_frame header;
	/* Bytes of the header that have crossed. */
	__u32 header_done;
	/* Bytes of payload that have not. */
	__u64 payload_left;
};

static inline void snucl_frame_pack(struct snucl_frame *frame, __u64 region, __u64 offset,
				    __u64 length)
{
	frame->region = __cpu_to_le64(region);
	frame->offset = __cpu_to_le64(offset);
	frame->length = __cpu_to_le64(length);
}

static inline __u64 snucl_frame_region(const struct snucl_frame *frame)
{
	return __le64_to_cpu(frame->region);
}

static inline __u64 snucl_frame_offset(const struct snucl_frame *frame)
{
	return __le64_to_cpu(frame->offset);
}

static inline __u64 snucl_frame_length(const struct snucl_frame *frame)
{
	return __le64_to_cpu(frame->length);
}

/* What must hold even of a frame that is to be dropped. */
static inline int snucl_frame_check(const struct snucl_frame *frame)
{
	__u64 length = snucl_frame_length(frame);

	if (!length || length > SNUCL_MAX_TRANSFER_SIZE ||
	    snucl_frame_offset(frame) > SNUCL_MAX_TRANSFER_SIZE - length)
		return -EPROTO;
	return 0;
}

/*
 * Admits a checked frame to a region of @size bytes, of which earlier frames
 * have *@claimed. Overlapping frames would complete a region with holes in it.
 */
static inline int snucl_frame_claim(const struct snucl_frame *frame, __u64 size, __u64 *claimed)
{
	__u64 length = snucl_frame_length(frame);

	if (snucl_frame_offset(frame) + length > size || length > size - *claimed)
		return -EPROTO;
	*claimed += length;
	return 0;
}

static inline void *snucl_cursor_header(struct snucl_frame_cursor *cursor)
{
	return (__u8 *)&cursor->header + cursor->header_done;
}

static inline __u32 snucl_cursor_header_left(const struct snucl_frame_cursor *cursor)
{
	return sizeof(cursor->header) - cursor->header_done;
}

/* Sender: the header goes first, then the payload. */
static inline void snucl_cursor_start(struct snucl_frame_cursor *cursor, __u64 region, __u64 offset,
				      __u64 length)
{
	snucl_frame_pack(&cursor->header, region, offset, length);
	cursor->header_done = 0;
	cursor->payload_left = length;
}

/* Sender: @count bytes have left. Returns how many of them were payload. */
static inline __u32 snucl_cursor_sent(struct snucl_frame_cursor *cursor, __u32 count)
{
	__u32 header = snucl_cursor_header_left(cursor);

	if (header > count)
		header = count;
	cursor->header_done += header;
	cursor->payload_left -= count - header;
	return count - header;
}

/*
 * Receiver: @count bytes have come, of which the payload's rest is first and
 * the next header second. Returns how many of them were payload.
 */
static inline __u32 snucl_cursor_received(struct snucl_frame_cursor *cursor, __u32 count)
{
	__u32 payload = count < cursor->payload_left ? count : (__u32)cursor->payload_left;

	cursor->payload_left -= payload;
	cursor->header_done += count - payload;
	return payload;
}

/* Receiver: the header is whole, and its payload is next. */
static inline int snucl_cursor_open(struct snucl_frame_cursor *cursor)
{
	cursor->header_done = 0;
	cursor->payload_left = snucl_frame_length(&cursor->header);
	return snucl_frame_check(&cursor->header);
}

#endif
