/* SPDX-License-Identifier: MIT */
/*
 * Everything that the library and the workers of one job say to each other.
 *
 * A message is a header, its structure, and the fields named beside it, in the
 * encoding of base/bytes.h. The library names all objects and tasks, from one
 * counter. A reply's status is 0 or an OpenCL error; for others, see status.h.
 */
#ifndef SNUCL_PROTOCOL_MESSAGES_H
#define SNUCL_PROTOCOL_MESSAGES_H

#include <CL/cl.h>

#include "base/box.h"
#include "program/kernels.h"
#include "protocol/build_step.h"
#include "protocol/limits.h"
#include "protocol/status.h"
#include "uapi/snucl.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
	       "messages and buffers' contents are those of a little-endian 64-bit machine");

#define PROTOCOL_VERSION 2

/* Workers are peers 1 and up. */
#define PEER_APPLICATION 0

enum message_op {
	/* Either end of a transfer to the other. */
	MSG_OFFER = 1,
	MSG_GRANT,
	MSG_ABORT,
	MSG_PART,
	/* Empty: the oldest part's slot is free again. */
	MSG_PART_TAKEN,

	/* Library to worker. */
	MSG_HELLO,
	MSG_PEER,
	MSG_QUEUE,
	MSG_MEMORY,
	MSG_SAMPLER,
	/* u64 id: no task uses this object any more. */
	MSG_RELEASE,
	/* u64 id: free this memory's storage; its contents are held elsewhere. */
	MSG_EVICT,
	MSG_TASK,
	/* u64 id: no later task will name this failed one. */
	MSG_FORGET,
	/* Questions: u64 id first, and a MSG_REPLY comes back under it. */
	MSG_BUILD,
	/* u64 program. The reply is a blob. */
	MSG_GET_BINARY,
	MSG_SUB_GROUP_INFO,
	/*
	 * The body of a TASK_LAUNCH that names no object: an image is given by its
	 * type. Nothing runs, and the reply's status is the driver's refusal, if any.
	 */
	MSG_TRY_LAUNCH,
	/*
	 * Runs a program of program/survey.h: u64 count of headers, then options, source
	 * and headers as in MSG_BUILD. The reply is its report, a string. The status is
	 * CL_DEVICE_NOT_AVAILABLE if the device did not get to it in time.
	 */
	MSG_SURVEY,
	/* No question. u64 program, then to the end the names of its kernels, in their new order. */
	MSG_ORDER_KERNELS,

	/* Worker to library. */
	MSG_REPLY,
	/* u64 the worker's clock, then struct task_report to the end. */
	MSG_DONE,
	/* A blob that kernels printed. It precedes their reports. */
	MSG_OUTPUT,
	/* A string that explains a failure, and u64: whether the worker cannot start. */
	MSG_NOTICE,

	/*
	 * Both ways. u64 peer: there will be no channel to it, until it is introduced again.
	 * Then u64: the introduction's @first_id.
	 */
	MSG_PEER_LOST,

	/* Between nodes, both ways. u64: so many bytes of the stream have come. */
	MSG_RECEIVED,
	/* Between nodes, from the receiver of a put. u64 id: all of its bytes have come. */
	MSG_LANDED,

	MSG_COUNT
};

/* Between nodes, each channel opens with this both ways, and then the stream goes on from there. */
struct greeting {
	/* The link's; see struct msg_peer. */
	uint64_t first_id;
	/* The bytes of the stream that came over the link's earlier channels. */
	uint64_t received;
};

struct message_header {
	uint32_t size;
	uint32_t op;
};

/*
 * The sender of a transfer makes exactly one offer, once it is ready or has
 * failed; a blob holds the bytes if they fit inline. A sound offer without
 * them gets exactly one grant, whose status may refuse it; the receiver's
 * region has the transfer's id. A sender that fails after that aborts.
 */
struct msg_transfer {
	uint64_t id;
	int64_t status;
};

/* Within one node, in place of a put: the transfer's next bytes are in this slot of the ring. */
struct msg_part {
	uint64_t id, slot;
};

/* With @units, the worker keeps to that run of its cores. */
struct msg_hello {
	uint32_t version;
	uint32_t reserved;
	uint32_t first_unit, units;
};

/*
 * Introduces another worker. One of the two is told to dial. A transfer below @first_id
 * was for an earlier link between them, and fails.
 */
struct msg_peer {
	uint32_t peer;
	uint32_t dial;
	uint64_t index, first_id;
	char node[SNUCL_NODE_SIZE];
};

struct msg_queue {
	uint64_t id;
	uint32_t profiling;
	uint32_t out_of_order;
};

/*
 * With @parent, a view of that memory: a sub-buffer or an image of a buffer. With @address,
 * an allocation, which must lie there. Only a device with DESCRIBE_SHARED_MEMORY is given one.
 */
struct msg_memory {
	uint64_t id, parent, address;
	uint64_t origin, size;
	uint64_t flags;
	uint32_t type;
	uint32_t channel_order, channel_type, pixel_size;
	uint64_t width, height, depth, array_size;
	uint64_t row_pitch, slice_pitch;
};

struct msg_sampler {
	uint64_t id;
	uint32_t normalized, addressing, filter;
	uint32_t reserved;
};

enum task_op {
	TASK_MARKER,
	TASK_SEND,
	TASK_RECEIVE,
	TASK_COPY,
	TASK_FILL,
	TASK_LAUNCH,
	/* u64 id: give this memory its storage now. */
	TASK_RESERVE,
	TASK_COUNT
};

/* Someone can observe it, so its report is not kept back to be merged. */
#define TASK_WATCHED (1U << 0)
#define TASK_TIMED (1U << 1)

/*
 * Followed by its dependencies, and by the body for @op. Each is a u64: an enum
 * dependency_kind in this many low bits, and above them the id of a task of the
 * same worker. One that the worker does not know has succeeded.
 *
 * A task that fails, or arrives with a @status, still waits for all of them,
 * since later tasks rely on the order. Markers and moves need no @queue.
 */
#define DEPENDENCY_KIND_BITS 2

struct msg_task {
	uint64_t id;
	uint64_t queue;
	uint16_t op, flags;
	int32_t status;
	uint32_t dependencies;
	uint32_t reserved;
};

/*
 * TASK_SEND and TASK_RECEIVE; the two halves share one id. With no @memory
 * only the status moves, which is how workers wait for each other.
 */
struct task_move {
	uint64_t peer;
	uint64_t memory;
	struct box box;
};

/*
 * May follow the range of a TASK_RECEIVE from a worker. The bytes that come are compared
 * with those of the buffer @twin, and only the changes are applied; see base/combine.h.
 */
struct task_merge {
	uint64_t twin, twin_offset;
	uint32_t combination, width;
};

/* A place in a buffer or an image, as the OpenCL call gave it. */
struct task_place {
	uint64_t memory;
	size_t origin[3];
	size_t row_pitch, slice_pitch;
};

struct task_copy {
	struct task_place from, to;
	size_t region[3];
};

/* Followed by a blob: the pattern or the colour. */
struct task_fill {
	struct task_place to;
	size_t region[3];
};

/* Followed by an axis for each dimension, and then by the arguments. */
struct task_launch {
	uint64_t program;
	uint32_t kernel, dimensions;
};

struct task_axis {
	size_t offset, global;
	/* 0 lets the driver choose. */
	size_t local;
};

/*
 * An argument is a u64: its enum argument_kind in this many low bits, and above
 * them the size of local memory, an object's id or 0, or the size of a value,
 * whose bytes follow.
 */
#define ARGUMENT_KIND_BITS 8
/* A u64 address follows. The id is that of the allocation which it points into, or 0. */
#define ARGUMENT_POINTER 0x80
/* These follow the last argument: the ids of further allocations that the kernel may reach. */
#define ARGUMENT_REACHED 0x81

static inline void put_argument(struct bytes *body, unsigned int kind, uint64_t number)
{
	put_u64(body, number << ARGUMENT_KIND_BITS | kind);
}

static inline unsigned int take_argument(struct reader *body, uint64_t *number)
{
	uint64_t word = take_u64(body);

	*number = word >> ARGUMENT_KIND_BITS;
	return word - (*number << ARGUMENT_KIND_BITS);
}

static inline void put_value_argument(struct bytes *body, const void *value, size_t size)
{
	put_argument(body, ARGUMENT_VALUE, size);
	put_field(body, value, size);
}

/* Times are on the worker's clock, and 0 unless the task was timed. */
struct task_report {
	uint64_t id;
	int32_t status;
	/* It may have printed. */
	uint32_t printed;
	uint64_t start, end;
};

/*
 * Makes the new object @program. Followed by the ids of @inputs programs to
 * link, a string of options, a blob of source or binary, and the name and text
 * of @files headers.
 *
 * The reply is a u64 cl_program_binary_type, a u64 size of global variables, a
 * string log, and a blob from program/kernels.h. The object exists, and needs
 * releasing, even if the build fails.
 */
struct msg_build {
	uint64_t program;
	uint32_t step;
	/* @silent: the binary is known not to call printf. */
	uint16_t from_binary, silent;
	uint32_t files, inputs;
};

/* Followed by a blob of input. The reply is a blob of at most @room bytes. */
struct msg_sub_group_info {
	uint64_t program;
	uint32_t kernel, name;
	uint64_t room;
};

struct msg_reply {
	uint64_t id;
	int64_t status;
};

#endif
