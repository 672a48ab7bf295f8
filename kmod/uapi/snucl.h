/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of snucl.ko.
 *
 * There are three kinds of file:
 *
 *   /dev/snucl/N        One device of the cluster. Opening it only checks
 *                       permission; SNUCL_IOC_CONNECT starts a worker on it.
 *                       An open one may also hold watched pages.
 *   a channel           Joins two processes of one job. It carries an ordered
 *                       byte stream each way, and bulk data between regions.
 *   /dev/snucl/control  Held by snucld, which publishes the devices, dials,
 *                       authenticates, and hands over finished connections.
 *
 * Addresses travel as __u64. Reserved fields and unknown flags must be zero.
 * Strings end in NUL. A released structure never changes; new needs get new
 * flags or new ioctls.
 */
#ifndef UAPI_SNUCL_H
#define UAPI_SNUCL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SNUCL_ABI_VERSION 1

#define SNUCL_MAX_DEVICES 4096
#define SNUCL_MAX_INFO_SIZE 65536
#define SNUCL_NODE_SIZE 64
#define SNUCL_NAME_SIZE 128
#define SNUCL_REASON_SIZE 256
#define SNUCL_JOB_SIZE 16
/* Operators know a job by its tag: the first bytes of its id, in hexadecimal. */
#define SNUCL_JOB_TAG_SIZE 6
#define SNUCL_TOKEN_SIZE 32

/* Exposed regions, and unfinished puts, that one channel may have of each. */
#define SNUCL_MAX_TRANSFERS 1024

enum snucl_device_type {
	SNUCL_DEVICE_CPU = 1,
	SNUCL_DEVICE_GPU = 2,
	SNUCL_DEVICE_ACCELERATOR = 3,
};

enum snucl_transport {
	SNUCL_TRANSPORT_LOCAL = 1,
	SNUCL_TRANSPORT_TCP = 2,
	SNUCL_TRANSPORT_RDMA = 3,
};

/**
 * struct snucl_device_desc - what every node knows of a device
 * @node: the node that has it: letters, digits, '.', '_' and '-'
 * @name: the vendor's name for it
 * @vendor: the vendor
 * @memory: its global memory in bytes
 * @rank: the node's place in the cluster's node list
 * @index: its place among all devices of its node
 * @type: an enum snucl_device_type
 * @ordinal: its place among its node's devices of that type: the 0 of "gpu0"
 * @transport: the enum snucl_transport that new channels to it will use
 * @compute_units: as its driver counts them
 * @info_size: length of the worker's full description, which only the
 *             library interprets
 * @reserved: zero
 */
struct snucl_device_desc {
	char node[SNUCL_NODE_SIZE];
	char name[SNUCL_NAME_SIZE];
	char vendor[SNUCL_NAME_SIZE];
	__u64 memory;
	__u32 rank;
	__u32 index;
	__u32 type;
	__u32 ordinal;
	__u32 transport;
	__u32 compute_units;
	__u32 info_size;
	__u32 reserved;
};

/**
 * struct snucl_device_info - a device with its full description
 * @desc: read by SNUCL_CTL_ADD_DEVICE, written by SNUCL_IOC_DESCRIBE
 * @info: @desc.info_size bytes; SNUCL_IOC_DESCRIBE needs room for
 *        SNUCL_MAX_INFO_SIZE, or 0 to skip them
 */
struct snucl_device_info {
	struct snucl_device_desc desc;
	__u64 info;
};

/**
 * struct snucl_connect - start a worker
 * @job: random, and the same for all workers of one application process
 * @worker: the job's own number for this worker, never 0
 * @reserved: zero
 * @reason: out: on failure, one line for the user, or empty
 *
 * The device must be open for writing (EBADF). Returns a close-on-exec channel.
 * The wait is timed (ETIMEDOUT), and only a fatal signal interrupts it.
 */
struct snucl_connect {
	__u8 job[SNUCL_JOB_SIZE];
	__u32 worker;
	__u32 reserved;
	char reason[SNUCL_REASON_SIZE];
};

/**
 * enum snucl_transfer_op - the steps of bulk transfer
 * @SNUCL_EXPOSE: Make [@address, +@size) the region @id, which the other end
 *	may fill. It completes, and ceases to exist, once @size bytes have
 *	landed.
 * @SNUCL_PUT: Move [@address, +@size) to @offset in the other end's @region.
 *	It completes, under @id, once the source may change again. Puts leave
 *	in order. Bytes for a region that does not exist are dropped; bytes
 *	beyond the end of one that does fail the channel with EPROTO.
 * @SNUCL_RETIRE: End region @id early. The region completes with ECANCELED
 *	once nothing can write to it. Ignored if it has completed already.
 */
enum snucl_transfer_op {
	SNUCL_EXPOSE = 1,
	SNUCL_PUT = 2,
	SNUCL_RETIRE = 3,
};

struct snucl_transfer {
	__u32 op;
	__u32 reserved;
	__u64 id;
	__u64 address;
	__u64 size;
	__u64 region;
	__u64 offset;
};

/* Each expose and each put gives exactly one, unless the channel fails. */
struct snucl_completion {
	__u64 id;
	__u32 op;
	__u32 error;
};

/**
 * struct snucl_exchange - do all that a channel can do without waiting
 * @transfers: struct snucl_transfer array; taken before @send leaves
 * @completions: struct snucl_completion array
 * @send: bytes for the stream
 * @receive: room for bytes from the stream
 * @transfer_count: in: entries; out: entries taken, fewer when the channel
 *                  is at SNUCL_MAX_TRANSFERS
 * @completion_count: in: room; out: entries written
 * @send_size: in: bytes offered; out: bytes taken
 * @receive_size: in: room; out: bytes written
 * @commands: how many commands to add to the device's sysfs counter
 * @shared_sent: bytes that left through the shared memory, for the counters
 * @shared_received: bytes that came that way
 * @reserved: zero
 *
 * Bulk data moves only within this call, a bounded amount each time. poll()
 * reports the channel readable whenever another call would get further: there
 * are stream bytes or completions to collect, bulk data to move, room for
 * stream bytes that the last call refused, or a failure to report.
 *
 * A call that leaves some transfers untaken takes no stream bytes either, since
 * they may announce those transfers. A transfer counts towards the limit until
 * its completion is collected. One that is malformed (EINVAL), names bad memory
 * (EFAULT) or reuses a live region's id (EEXIST) fails the channel.
 *
 * When a channel fails, stream bytes that had arrived are still delivered.
 * After them the call returns the cause, and from then on no region or source
 * is touched. The cause is EPIPE if the other end is gone, and ECONNABORTED if
 * snucld ended the channel.
 */
struct snucl_exchange {
	__u64 transfers;
	__u64 completions;
	__u64 send;
	__u64 receive;
	__u32 transfer_count;
	__u32 completion_count;
	__u32 send_size;
	__u32 receive_size;
	__u32 commands;
	__u32 shared_sent;
	__u32 shared_received;
	__u32 reserved;
};

/**
 * enum snucl_page_state - what a touch of a watched page does
 * @SNUCL_PAGE_ABSENT: SIGBUS, in the store too. Setting it frees the page and
 *	forgets that it was written. All pages start so.
 * @SNUCL_PAGE_PRESENT: The view shows the store's bytes, at first zeros.
 * @SNUCL_PAGE_WITHHELD: In the view it sleeps until the state changes. The
 *	bytes stay, and so does the note that the page was written.
 * @SNUCL_PAGE_LOST: SIGBUS in the view. The bytes and the note stay.
 *
 * A system call gets EFAULT for SIGBUS. So does whoever must not sleep on a
 * withheld page: another process, SNUCL_IOC_EXCHANGE, and a call that cannot
 * let go of the address space's lock.
 */
enum snucl_page_state {
	SNUCL_PAGE_ABSENT = 0,
	SNUCL_PAGE_PRESENT = 1,
	SNUCL_PAGE_WITHHELD = 2,
	SNUCL_PAGE_LOST = 3,
};

/* In bytes, of whole pages. */
struct snucl_page_range {
	__u64 offset;
	__u64 size;
};

/**
 * struct snucl_page_change - set the state of pages
 * @range: which
 * @state: an enum snucl_page_state
 * @reserved: zero
 *
 * A present page that is pinned cannot be withheld (EBUSY). After any failure
 * each page of the range has the state that it had.
 */
struct snucl_page_change {
	struct snucl_page_range range;
	__u32 state;
	__u32 reserved;
};

/**
 * struct snucl_written_pages - list what was written through the view
 * @range: where to look
 * @ranges: struct snucl_page_range array, filled in order
 * @room: its entries
 * @reserved: zero
 *
 * Returns how many entries it filled. A listed page is listed again once it is
 * written again, or if a device or direct I/O could still write to it.
 */
struct snucl_written_pages {
	struct snucl_page_range range;
	__u64 ranges;
	__u32 room;
	__u32 reserved;
};

/* Pages to add to the counters in sysfs. */
struct snucl_page_counts {
	__u64 fetched;
	__u64 written_back;
};

/* The device's node takes no new jobs. */
#define SNUCL_CONDITION_DRAINING (1U << 0)
/* Which of the readings are known. */
#define SNUCL_CONDITION_LOAD (1U << 1)
#define SNUCL_CONDITION_TEMPERATURE (1U << 2)
#define SNUCL_CONDITION_MEMORY_USED (1U << 3)
#define SNUCL_CONDITION_ALL ((1U << 4) - 1)

/**
 * struct snucl_condition - what changes about a device, for sysfs
 * @minor: the device
 * @flags: SNUCL_CONDITION_*
 * @load: percent of the time that it ran kernels, 0 to 100
 * @temperature: in degrees Celsius, 0 to 255
 * @memory_used: in bytes
 * @transport: the enum snucl_transport of new channels, or 0 for no change
 * @reserved: zero
 */
struct snucl_condition {
	__u32 minor;
	__u32 flags;
	__u32 load;
	__u32 temperature;
	__u64 memory_used;
	__u32 transport;
	__u32 reserved;
};

/* In a request's id: it comes from SNUCL_IOC_REJOIN. */
#define SNUCL_REQUEST_REJOIN (1ULL << 63)

/* read() on the control file gives one of these for each SNUCL_IOC_CONNECT and SNUCL_IOC_REJOIN. */
struct snucl_request {
	__u64 id;
	__u8 job[SNUCL_JOB_SIZE];
	__u32 worker;
	__u32 minor;
	__u32 uid;
	__u32 pid;
};

/**
 * struct snucl_answer - end a request
 * @id: the request; ENOENT if its caller has given up
 * @channel: from SNUCL_CTL_CREATE_CHANNEL; the caller gets the same open file
 * @error: 0, or the errno for the caller, and @channel is ignored
 * @reason: with @error, one line for the user
 */
struct snucl_answer {
	__u64 id;
	__s32 channel;
	__u32 error;
	char reason[SNUCL_REASON_SIZE];
};

/* A worker, as its application names it. @reserved is zero. */
struct snucl_worker_name {
	__u8 job[SNUCL_JOB_SIZE];
	__u32 worker;
	__u32 reserved;
};

/* This end is the worker of @minor, so the device's traffic runs backwards. */
#define SNUCL_CHANNEL_SERVING (1U << 0)
/* The other end is on this node and already counts the traffic. */
#define SNUCL_CHANNEL_UNCOUNTED (1U << 1)
/* This end joins two workers, and is not one of the device's open jobs. */
#define SNUCL_CHANNEL_PEER (1U << 2)
/* RDMA: wait for the other end to dial with @token. */
#define SNUCL_CHANNEL_PASSIVE (1U << 3)
/* Local: both ends may map @shared_memory. */
#define SNUCL_CHANNEL_SHARED (1U << 4)

/* A struct sockaddr_in or sockaddr_in6. */
struct snucl_address {
	__u64 storage[4];
};

/**
 * struct snucl_channel_name - what the daemons at both ends call a channel
 * @link: their connection that it was made by, or 0 for none
 * @id: which of that link's channels, never 0
 */
struct snucl_channel_name {
	__u64 link;
	__u64 id;
};

/**
 * enum snucl_event_type - what the module tells snucld
 * @SNUCL_EVENT_HANG_UP: An RDMA channel of a link has ended here. The other
 *	end may not have heard, so its snucld must be told.
 * @SNUCL_EVENT_ADAPTERS: An RDMA device has come or gone.
 */
enum snucl_event_type {
	SNUCL_EVENT_HANG_UP = 1,
	SNUCL_EVENT_ADAPTERS = 2,
};

struct snucl_event {
	__u32 type;
	__u32 reserved;
	struct snucl_channel_name name;
};

/**
 * struct snucl_channel_setup - make a channel of a finished connection
 * @transport: an enum snucl_transport
 * @flags: SNUCL_CHANNEL_*
 * @minor: the device that it is counted under, and whose removal aborts it
 * @timeout_ms: RDMA: how long the connection may take
 * @command_socket: TCP, local: a connected stream socket for the byte stream
 * @bulk_socket: TCP, local: another for bulk data
 * @shared_memory: with SNUCL_CHANNEL_SHARED, a memfd
 * @reserved: zero
 * @job: the job that it belongs to
 * @token: RDMA: the one-time secret that both ends were given
 * @address: RDMA, unless passive: where the other module listens
 * @name: for SNUCL_EVENT_HANG_UP and SNUCL_CTL_HANG_UP
 *
 * Returns a close-on-exec channel. An active RDMA end returns once connected.
 * A passive end returns at once, moves nothing until the other has dialled,
 * and fails with ETIMEDOUT if it does not.
 */
struct snucl_channel_setup {
	__u32 transport;
	__u32 flags;
	__u32 minor;
	__u32 timeout_ms;
	__s32 command_socket;
	__s32 bulk_socket;
	__s32 shared_memory;
	__u32 reserved;
	__u8 job[SNUCL_JOB_SIZE];
	__u8 token[SNUCL_TOKEN_SIZE];
	struct snucl_address address;
	struct snucl_channel_name name;
};

#define SNUCL_IOC_MAGIC 0xB9

/* Any file: returns SNUCL_ABI_VERSION. */
#define SNUCL_IOC_VERSION _IO(SNUCL_IOC_MAGIC, 0x00)

/*
 * Devices. Both fail with ENODEV once the device is removed. While it is
 * draining, so does a DESCRIBE that asks for the info: that keeps the device
 * from new programs' lists, and leaves it to those that have it.
 */
#define SNUCL_IOC_DESCRIBE _IOWR(SNUCL_IOC_MAGIC, 0x01, struct snucl_device_info)
#define SNUCL_IOC_CONNECT _IOWR(SNUCL_IOC_MAGIC, 0x02, struct snucl_connect)

/*
 * Watched pages. CREATE_PAGES takes their size, and gives them to an open
 * device (EBUSY if it has some, EBADF unless it is open for writing) for the
 * calling process alone (EPERM for others). Without them, the other calls fail
 * with ENXIO. They outlive the device's removal, but not the process.
 *
 * mmap(MAP_SHARED) gives them in two ways. From offset 0 lies the view, where
 * their states apply and writes are noted. From SNUCL_STORE_OFFSET lies the
 * store, through which withheld pages are filled. A child inherits neither.
 *
 * NEXT_FAULT gives the offset of a page on which a thread sleeps, once for each
 * sleep. It waits for one, unless the file has O_NONBLOCK (EAGAIN).
 */
#define SNUCL_MAX_PAGES_SIZE (1ULL << 45)
#define SNUCL_STORE_OFFSET SNUCL_MAX_PAGES_SIZE
#define SNUCL_IOC_CREATE_PAGES _IOW(SNUCL_IOC_MAGIC, 0x03, __u64)
#define SNUCL_IOC_SET_PAGES _IOW(SNUCL_IOC_MAGIC, 0x04, struct snucl_page_change)
#define SNUCL_IOC_TAKE_WRITTEN _IOW(SNUCL_IOC_MAGIC, 0x05, struct snucl_written_pages)
#define SNUCL_IOC_NEXT_FAULT _IOR(SNUCL_IOC_MAGIC, 0x06, __u64)
#define SNUCL_IOC_COUNT_PAGES _IOW(SNUCL_IOC_MAGIC, 0x07, struct snucl_page_counts)

/*
 * Channels. mmap(MAP_SHARED) at offset 0 gives fresh zeroed pages to hold
 * regions, for use on any channel; they last until they are unmapped, and a
 * child does not inherit them. At SNUCL_SHARED_OFFSET it gives the memory that
 * the two ends share, or ENXIO if they have none.
 *
 * REJOIN is CONNECT for a channel that either of them gave, with the same job
 * and worker (EINVAL). It returns a new channel to that very worker, or ESRCH.
 */
#define SNUCL_SHARED_OFFSET (1ULL << 40)
#define SNUCL_IOC_EXCHANGE _IOWR(SNUCL_IOC_MAGIC, 0x10, struct snucl_exchange)
#define SNUCL_IOC_REJOIN _IOWR(SNUCL_IOC_MAGIC, 0x11, struct snucl_connect)

/*
 * The control file needs CAP_SYS_ADMIN and is open once at a time. Closing it
 * removes every device.
 *
 * ADD_DEVICE returns the minor, the N of /dev/snucl/N. REMOVE_DEVICE takes a
 * minor by value and aborts the device's channels. LISTEN_RDMA accepts RDMA
 * connections at an address, which may be a wildcard, and may be repeated for
 * others. PROBE_RDMA succeeds if an RDMA device here has a route to an address.
 *
 * TAKE_EVENT gives the next event or EAGAIN; poll() reports one as POLLPRI.
 * HANG_UP fails the named channel with EPIPE, or with an id of 0 all of that
 * link with ECONNABORTED, and returns how many there were.
 *
 * COUNT_HELD returns how many channels to a worker its application has open.
 * Those that have failed count too, unless they were aborted.
 */
#define SNUCL_CTL_ADD_DEVICE _IOW(SNUCL_IOC_MAGIC, 0x20, struct snucl_device_info)
#define SNUCL_CTL_REMOVE_DEVICE _IO(SNUCL_IOC_MAGIC, 0x21)
#define SNUCL_CTL_CREATE_CHANNEL _IOW(SNUCL_IOC_MAGIC, 0x22, struct snucl_channel_setup)
#define SNUCL_CTL_ANSWER _IOW(SNUCL_IOC_MAGIC, 0x23, struct snucl_answer)
#define SNUCL_CTL_LISTEN_RDMA _IOW(SNUCL_IOC_MAGIC, 0x24, struct snucl_address)
#define SNUCL_CTL_PROBE_RDMA _IOW(SNUCL_IOC_MAGIC, 0x25, struct snucl_address)
#define SNUCL_CTL_SET_CONDITION _IOW(SNUCL_IOC_MAGIC, 0x26, struct snucl_condition)
#define SNUCL_CTL_TAKE_EVENT _IOR(SNUCL_IOC_MAGIC, 0x27, struct snucl_event)
#define SNUCL_CTL_HANG_UP _IOW(SNUCL_IOC_MAGIC, 0x28, struct snucl_channel_name)
#define SNUCL_CTL_COUNT_HELD _IOW(SNUCL_IOC_MAGIC, 0x29, struct snucl_worker_name)

#endif /* UAPI_SNUCL_H */
