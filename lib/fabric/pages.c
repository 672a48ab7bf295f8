// SPDX-License-Identifier: MIT
#include "fabric/pages.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabric/internal.h"

struct fabric_pages {
	int fd;
	char *store;
};

static int call(int fd, unsigned long request, void *argument)
{
	int result = (int)TEMP_FAILURE_RETRY(ioctl(fd, request, argument));

	return result < 0 ? -errno : result;
}

static int map_both(struct fabric_pages *pages, void *view, size_t size)
{
	const int protection = PROT_READ | PROT_WRITE;
	int err;

	if (mmap(view, size, protection, MAP_SHARED | MAP_FIXED_NOREPLACE, pages->fd, 0) ==
	    MAP_FAILED)
		return -errno;
	pages->store = mmap(NULL, size, protection, MAP_SHARED, pages->fd, SNUCL_STORE_OFFSET);
	if (pages->store != MAP_FAILED)
		return 0;
	err = -errno;
	munmap(view, size);
	return err;
}

int fabric_pages_map(const struct fabric_device *device, void *view, size_t size,
		     struct fabric_pages **pages)
{
	int fd = device->minor < 0 ? -EOPNOTSUPP : module_open(device);
	struct fabric_pages *new;
	int err;

	if (fd < 0)
		return fd;
	new = malloc(sizeof(*new));
	err = new ? call(fd, SNUCL_IOC_CREATE_PAGES, &(uint64_t){ size }) : -ENOMEM;
	if (!err) {
		new->fd = fd;
		err = map_both(new, view, size);
	}
	if (err) {
		close(fd);
		free(new);
		return err == -ENOTTY ? -EOPNOTSUPP : err;
	}
	*pages = new;
	return 0;
}

char *fabric_pages_store(const struct fabric_pages *pages)
{
	return pages->store;
}

void fabric_pages_abandon(struct fabric_pages *pages)
{
	close(pages->fd);
	pages->fd = -1;
}

int fabric_pages_set(struct fabric_pages *pages, uint64_t offset, uint64_t size,
		     enum snucl_page_state state)
{
	struct snucl_page_change change = { .range = { offset, size }, .state = state };

	return call(pages->fd, SNUCL_IOC_SET_PAGES, &change);
}

int fabric_pages_take_written(struct fabric_pages *pages, uint64_t offset, uint64_t size,
			      struct snucl_page_range *ranges, unsigned int room)
{
	struct snucl_written_pages written = {
		.range = { offset, size },
		.ranges = (uintptr_t)ranges,
		.room = room,
	};

	return call(pages->fd, SNUCL_IOC_TAKE_WRITTEN, &written);
}

int fabric_pages_next_fault(struct fabric_pages *pages, uint64_t *offset)
{
	return call(pages->fd, SNUCL_IOC_NEXT_FAULT, offset);
}

void fabric_pages_count(struct fabric_pages *pages, uint64_t fetched, uint64_t written_back)
{
	call(pages->fd, SNUCL_IOC_COUNT_PAGES,
	     &(struct snucl_page_counts){ fetched, written_back });
}
