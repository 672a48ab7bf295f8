// SPDX-License-Identifier: MIT
/*
 * pages-churn SEED ROUNDS
 *
 * In each round a process's threads touch watched pages while others withhold and serve them, until
 * it is killed. Any call on the module may fail for lack of memory or with EFAULT, but no thread may
 * see the bytes of a withheld page, or lose one of its own.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/touch.h"
#include "../../support/fabric/traffic.h"
#include "fabric/pages.h"

#define PAGE 4096UL
#define PAGES 256
/* Pages lie this far apart, so that each needs bookkeeping of its own. */
#define STRIDE (67 * PAGE)
#define SIZE (PAGES * STRIDE)
#define TOUCHERS 3
/* In the first byte of a page that is withheld or lost. Toucher n owns byte n. */
#define STALE 0xee

static char *const view = (char *)0x300000000000;
static struct fabric_pages *pages;
static pthread_mutex_t states = PTHREAD_MUTEX_INITIALIZER;
static uint64_t seed;
/* Shared with the parent. */
static atomic_ulong *served;

static bool failed(int result)
{
	if (result < 0 && result != -ENOMEM && result != -EFAULT)
		errx(1, "a call failed with %d", result);
	return result < 0;
}

static void make_present(uint64_t offset)
{
	pthread_mutex_lock(&states);
	fabric_pages_store(pages)[offset] = 0;
	while (failed(fabric_pages_set(pages, offset, STRIDE, SNUCL_PAGE_PRESENT)))
		;
	pthread_mutex_unlock(&states);
}

static void *serve(void *unused)
{
	for (uint64_t offset;;) {
		if (failed(fabric_pages_next_fault(pages, &offset)))
			continue;
		make_present(offset);
		++*served;
	}
	return NULL;
}

static void *touch(void *argument)
{
	uintptr_t own = (uintptr_t)argument;
	unsigned char last[PAGES] = { 0 }, byte;
	uint64_t random = seed * 4 + own;
	int file = memfd_create("byte", 0);

	for (;;) {
		size_t page = next_random(&random) % PAGES;
		char *start = view + page * STRIDE;
		int found = try_load(start + own);

		if (found != -SIGBUS && found != last[page])
			errx(1, "page %zu holds %d in place of %d", page, found, last[page]);
		if (try_store(start + own, last[page] + 1) >= 0)
			last[page]++;
		if (try_load(start) == STALE ||
		    (pwrite(file, start, 1, 0) == 1 && pread(file, &byte, 1, 0) == 1 && byte))
			errx(1, "page %zu was seen while it was withheld", page);
		if (next_random(&random) % 16 == 0)
			madvise(start, PAGE,
				next_random(&random) % 2 ? MADV_DONTNEED : MADV_PAGEOUT);
	}
	return NULL;
}

static void withhold_some(uint64_t *random)
{
	size_t first = next_random(random) % PAGES;
	size_t count = 1 + next_random(random) % min_u64(PAGES - first, 16);
	enum snucl_page_state state =
		next_random(random) % 8 ? SNUCL_PAGE_WITHHELD : SNUCL_PAGE_LOST;
	struct snucl_page_range ranges[8];

	pthread_mutex_lock(&states);
	if (!failed(fabric_pages_set(pages, first * STRIDE, count * STRIDE, state))) {
		for (size_t page = first; page < first + count; page++)
			fabric_pages_store(pages)[page * STRIDE] = (char)STALE;
	}
	pthread_mutex_unlock(&states);
	failed(fabric_pages_take_written(pages, first * STRIDE, SIZE - first * STRIDE, ranges,
					 ARRAY_SIZE(ranges)));
	/* Also for a sleeper whose report was lost to a failed copy. */
	make_present(next_random(random) % PAGES * STRIDE);
}

static _Noreturn void run_job(int minor)
{
	struct fabric_device device = rig_device(minor, RIG_INDEX);
	uint64_t random = seed * 4;
	pthread_t thread;
	int result;

	/* The kernel makes ENOSPC of some failures to allocate an inode. */
	do
		result = fabric_pages_map(&device, view, SIZE, &pages);
	while (result == -ENOSPC || failed(result));
	while (failed(fabric_pages_set(pages, 0, SIZE, SNUCL_PAGE_PRESENT)))
		;
	for (uintptr_t i = 0; i <= TOUCHERS; i++)
		assert_int_equal(pthread_create(&thread, NULL, i ? touch : serve, (void *)i), 0);
	for (;;) {
		withhold_some(&random);
		usleep(next_random(&random) % 2000);
	}
}

static void play_round(int minor)
{
	unsigned long enough = *served + 1 + next_random(&(uint64_t){ seed }) % 300;
	pid_t pid = fork();
	int status = 0;

	if (!pid)
		run_job(minor);
	while (!waitpid(pid, &status, WNOHANG)) {
		if (*served >= enough)
			kill(pid, SIGKILL);
		usleep(5000);
	}
	if (status != SIGKILL)
		errx(1, "seed %lu ended with status %#x", (unsigned long)seed, status);
}

int main(int argc, char **argv)
{
	int minor;

	if (argc != 3) {
		fputs("usage: pages-churn SEED ROUNDS\n", stderr);
		return 2;
	}
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	seed = strtoull(argv[1], NULL, 10);
	served = mmap(NULL, sizeof(*served), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	while (failed(minor = rig_add_device("rig", 1, RIG_INDEX)))
		;
	for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--, seed++)
		play_round(minor);
	printf("%lu faults were served\n", *served);
	return 0;
}
