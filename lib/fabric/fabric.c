// SPDX-License-Identifier: MIT
/* Waiting on many channels, and what all channels have in common. */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "fabric/internal.h"

#define MAX_EVENTS 64
/* The step is in pages, and odd, so that all offsets come up. */
#define COLOUR_RANGE MiB
#define COLOUR_STEP 25

/* An event's data is its watch's address, with the descriptor's slot in the low bits. */
#define SLOT_MASK ((uintptr_t)3)

int fabric_watch(struct fabric *fabric, int op, int fd, struct watch *watch, unsigned int slot,
		 bool writer)
{
	struct epoll_event event = {
		.events = EPOLLIN | (writer ? EPOLLOUT : 0),
		.data.ptr = (char *)watch + slot,
	};

	return epoll_ctl(fabric->epoll, op, fd, &event) ? -errno : 0;
}

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

int fabric_create(struct fabric **fabric)
{
	struct fabric *new = calloc(1, sizeof(*new));
	int err;

	if (!new)
		return -ENOMEM;
	list_init(&new->channels);
	list_init(&new->unused_watches);
	new->daemon = -1;
	new->epoll = above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
	new->wake = new->epoll < 0 ? -1 :
				     above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (new->wake < 0)
		err = -errno;
	else
		err = fabric_watch(new, EPOLL_CTL_ADD, new->wake, &new->wake_watch, 0, false);
	if (err) {
		fabric_destroy(new);
		return err;
	}
	*fabric = new;
	return 0;
}

/* The epoll set is shared with the parent, so nothing may be taken out of it. */
void fabric_abandon(struct fabric *fabric)
{
	struct fabric_channel *channel;

	list_for_each(channel, &fabric->channels, link) {
		for (unsigned int slot = 0; slot < channel->fd_count; slot++)
			close_fd(&channel->fds[slot]);
	}
	close_fd(&fabric->epoll);
	close_fd(&fabric->wake);
	close_fd(&fabric->daemon);
}

void fabric_destroy(struct fabric *fabric)
{
	struct watch *watch;

	fabric_abandon(fabric);
	list_for_each(watch, &fabric->unused_watches, unused)
		free(watch);
	free(fabric);
}

/* Closing is not enough: snucld or a child may still hold the same open files. */
void fabric_detach(struct fabric_channel *channel)
{
	struct fabric *fabric = channel->fabric;

	for (unsigned int slot = 0; slot < channel->fd_count; slot++)
		epoll_ctl(fabric->epoll, EPOLL_CTL_DEL, channel->fds[slot], NULL);
	list_append(&fabric->unused_watches, &channel->watch->unused);
	list_remove(&channel->link);
	channel->fabric = NULL;
	channel->watch = NULL;
}

int fabric_attach(struct fabric *fabric, struct fabric_channel *channel, uint32_t key)
{
	struct watch *watch;

	if (channel->fabric)
		return -EBUSY;
	if (list_empty(&fabric->unused_watches))
		watch = calloc(1, sizeof(*watch));
	else
		watch = list_pop(&fabric->unused_watches, struct watch, unused);
	if (!watch)
		return -ENOMEM;
	watch->key = key;
	watch->ready = 0;
	channel->fabric = fabric;
	channel->watch = watch;
	list_append(&fabric->channels, &channel->link);

	for (unsigned int slot = 0; slot < channel->fd_count; slot++) {
		int err = fabric_watch(fabric, EPOLL_CTL_ADD, channel->fds[slot], watch, slot,
				       channel->writers & 1U << slot);

		if (err) {
			fabric_detach(channel);
			return err;
		}
	}
	return 0;
}

int channel_set_writers(struct fabric_channel *channel, unsigned int writers)
{
	unsigned int changed = channel->fabric ? channel->writers ^ writers : 0;
	int err = 0;

	channel->writers = writers;
	for (unsigned int slot = 0; !err && changed >> slot; slot++) {
		if (changed & 1U << slot)
			err = fabric_watch(channel->fabric, EPOLL_CTL_MOD, channel->fds[slot],
					   channel->watch, slot, writers & 1U << slot);
	}
	return err;
}

int channel_map_shared(struct fabric_channel *channel, int fd, uint64_t offset)
{
	void *address = mmap(NULL, FABRIC_SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     (off_t)offset);

	if (address == MAP_FAILED)
		return -errno;
	madvise(address, FABRIC_SHARED_SIZE, MADV_DONTFORK);
	channel->shared = address;
	return 0;
}

char *fabric_shared_memory(const struct fabric_channel *channel)
{
	return channel->shared;
}

static int take_shared_memory(struct fabric_channel **channel, int fd)
{
	int err = channel_map_shared(*channel, fd, 0);

	close(fd);
	if (err) {
		fabric_close(*channel);
		*channel = NULL;
	}
	return err;
}

int channel_from_packet(struct local_packet *packet, struct fabric_channel **channel)
{
	int err = -ENOMEM;

	*channel = NULL;
	if (packet->fd_count == 1)
		*channel = module_channel_create(packet->fds[0]);
	else if (packet->fd_count >= LOCAL_SOCKET_FDS)
		*channel = socket_channel_create(packet->fds);
	else
		err = -EPROTO;
	if (*channel && packet->fd_count > LOCAL_SOCKET_FDS)
		return take_shared_memory(channel, packet->fds[LOCAL_SOCKET_FDS]);
	if (*channel)
		return 0;
	while (packet->fd_count)
		close(packet->fds[--packet->fd_count]);
	return err;
}

void fabric_close(struct fabric_channel *channel)
{
	if (channel->fabric)
		fabric_detach(channel);
	for (unsigned int slot = 0; slot < channel->fd_count; slot++)
		close_fd(&channel->fds[slot]);
	fabric_unmap_region(channel->shared, FABRIC_SHARED_SIZE);
	channel->ops->free(channel);
}

void fabric_allow_faults(struct fabric_channel *channel)
{
	channel->allows_faults = true;
}

int fabric_exchange(struct fabric_channel *channel, struct snucl_exchange *exchange)
{
	return channel->ops->exchange(channel, exchange);
}

int fabric_wait(struct fabric *fabric, int timeout_ms, uint32_t *keys, int max_keys)
{
	struct epoll_event events[MAX_EVENTS];
	struct watch *previous = NULL;
	int count, written = 0;

	count = epoll_wait(fabric->epoll, events, max_keys < MAX_EVENTS ? max_keys : MAX_EVENTS,
			   timeout_ms);
	if (count < 0)
		return errno == EINTR ? 0 : -errno;

	for (int i = 0; i < count; i++) {
		unsigned int slot = (uintptr_t)events[i].data.ptr & SLOT_MASK;
		struct watch *watch = (struct watch *)((char *)events[i].data.ptr - slot);
		eventfd_t wakes;

		if (watch == &fabric->wake_watch) {
			eventfd_read(fabric->wake, &wakes);
			continue;
		}
		watch->ready |= (events[i].events & ~EPOLLOUT ? WATCH_IN(slot) : 0) |
				(events[i].events & EPOLLOUT ? WATCH_OUT(slot) : 0);
		if (watch != previous)
			keys[written++] = watch->key;
		previous = watch;
	}
	return written;
}

int fabric_stream_of(const struct fabric_channel *channel)
{
	return channel->writers ? -1 : channel->fds[0];
}

bool fabric_glance(int stream)
{
	return poll(&(struct pollfd){ .fd = stream, .events = POLLIN }, 1, 0) > 0;
}

bool fabric_doze(struct fabric *fabric, long nanoseconds)
{
	return ppoll(&(struct pollfd){ .fd = fabric->epoll, .events = POLLIN }, 1,
		     &(struct timespec){ .tv_nsec = nanoseconds }, NULL) > 0;
}

void fabric_wake(struct fabric *fabric)
{
	eventfd_write(fabric->wake, 1);
}

static char *map_zeroes(size_t size)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return address == MAP_FAILED ? NULL : address;
}

/*
 * On huge pages, arrays that start at equal offsets collide in the processor's caches and
 * store buffer at every index. So each starts at another offset within COLOUR_RANGE.
 */
static char *map_coloured(size_t size)
{
	static atomic_size_t turn;
	size_t page = sysconf(_SC_PAGESIZE), colour = turn++ * COLOUR_STEP * page, head;
	char *area = size < SIZE_MAX / 2 ? map_zeroes(size + COLOUR_RANGE) : NULL;

	if (!area)
		return NULL;
	head = (colour - (uintptr_t)area) % COLOUR_RANGE;
	if (head)
		munmap(area, head);
	munmap(area + head + ALIGN_UP(size, page), COLOUR_RANGE - head);
	return area + head;
}

void *fabric_map_private(size_t size)
{
	void *address = size >= 2 * MiB ? map_coloured(size) : map_zeroes(size);

	if (!address)
		return NULL;
	if (madvise(address, size, MADV_DONTFORK)) {
		munmap(address, size);
		return NULL;
	}
	if (size >= 2 * MiB)
		madvise(address, size, MADV_HUGEPAGE);
	return address;
}

void fabric_unmap_region(void *address, size_t size)
{
	if (address)
		munmap(address, size);
}
