// SPDX-License-Identifier: MIT
/* Watched pages, through lib/fabric/pages.h and the bare ioctls. Needs a guest with soft RoCE. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/touch.h"
#include "../../support/fabric/traffic.h"
#include "fabric/pages.h"

#define PAGE 4096UL
#define SIZE (1UL << 40)
#define CGROUPS "/run/pages-cgroups"
#define CGROUP CGROUPS "/pages"

static char *const view = (char *)0x300000000000;
static struct fabric_pages *pages;
static char *store;

static void map_pages(void)
{
	struct fabric_device device = rig_device(rig_minor(), RIG_INDEX);

	assert_int_equal(fabric_pages_map(&device, view, SIZE, &pages), 0);
	store = fabric_pages_store(pages);
}

static int set_up(void **state)
{
	/* Ends a hang. */
	alarm(10 * PATIENCE_MS / 1000);
	map_pages();
	return 0;
}

static int tear_down(void **state)
{
	munmap(view, SIZE);
	munmap(store, SIZE);
	fabric_pages_abandon(pages);
	free(pages);
	await_class_value("pages_mapped", 0);
	return rig_reset(state);
}

static int open_device(int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/snucl/%d", rig_minor());
	return open(path, flags);
}

static void set(size_t first, size_t count, enum snucl_page_state state)
{
	assert_int_equal(fabric_pages_set(pages, first * PAGE, count * PAGE, state), 0);
}

/* Takes all written pages, which must be just these. */
static void assert_written(size_t first, size_t count)
{
	struct snucl_page_range ranges[2];

	assert_int_equal(fabric_pages_take_written(pages, 0, SIZE, ranges, 2), count > 0);
	assert_true(!count || (ranges[0].offset == first * PAGE && ranges[0].size == count * PAGE));
}

static void await_fault(size_t page)
{
	uint64_t offset;

	assert_int_equal(fabric_pages_next_fault(pages, &offset), 0);
	assert_int_equal(offset, page * PAGE);
}

static void serve(size_t page, char byte)
{
	await_fault(page);
	memset(store + page * PAGE, byte, PAGE);
	set(page, 1, SNUCL_PAGE_PRESENT);
}

/* As a debugger would. Returns the byte, or -1. */
static int peek(const char *address)
{
	unsigned char byte;

	return process_vm_readv(getpid(), &(struct iovec){ &byte, 1 }, 1,
				&(struct iovec){ (char *)address, 1 }, 1, 0) == 1 ?
		       byte :
		       -1;
}

/* A thread that makes one access to a page. */
struct toucher {
	pthread_t thread;
	int (*access)(char *page);
	char *page;
	int result;
};

/* What the accesses below read or write. */
static int file;

static int load(char *page)
{
	return try_load(page);
}

static int store_7(char *page)
{
	return try_store(page, 7);
}

static int read_file(char *page)
{
	return pread(file, page, PAGE, 0) < 0 ? -errno : page[0];
}

static int write_file(char *page)
{
	return pwrite(file, page, PAGE, 0) < 0 ? -errno : 0;
}

static void *run_toucher(void *argument)
{
	struct toucher *toucher = argument;

	toucher->result = toucher->access(toucher->page);
	return NULL;
}

static struct toucher *start(int (*access)(char *page), size_t page)
{
	struct toucher *toucher = malloc(sizeof(*toucher));

	*toucher = (struct toucher){ .access = access, .page = view + page * PAGE };
	assert_int_equal(pthread_create(&toucher->thread, NULL, run_toucher, toucher), 0);
	return toucher;
}

static int finish(struct toucher *toucher)
{
	int result;

	pthread_join(toucher->thread, NULL);
	result = toucher->result;
	free(toucher);
	return result;
}

/* A failed assertion aborts the child. */
static pid_t spawn(void (*body)(void))
{
	pid_t pid = fork();

	if (pid)
		return pid;
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	body();
	_exit(0);
}

static int status_of(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	return status;
}

TEST(bad_calls_are_refused)
{
	const uint64_t bad_sizes[] = { 0, PAGE + 1, SNUCL_MAX_PAGES_SIZE + PAGE };
	const struct snucl_page_range bad_ranges[] = {
		{ 1, PAGE }, { 0, 1 }, { SIZE, PAGE }, { SIZE + PAGE, 0 }, { 2 * PAGE, -PAGE },
	};
	struct fabric_device device = { .minor = -1 };
	int fd = open_device(O_RDWR | O_NONBLOCK), reader = open_device(O_RDONLY);
	struct fabric_pages *other;
	uint64_t size = PAGE;

	assert_int_equal(fabric_pages_map(&device, view, SIZE, &other), -EOPNOTSUPP);
	device = rig_device(rig_minor(), RIG_INDEX);
	assert_int_equal(fabric_pages_map(&device, view - PAGE, 2 * PAGE, &other), -EEXIST);
	for (size_t i = 0; i < ARRAY_SIZE(bad_ranges); i++) {
		struct snucl_page_range bad = bad_ranges[i];

		assert_int_equal(fabric_pages_set(pages, bad.offset, bad.size, SNUCL_PAGE_LOST),
				 -EINVAL);
		assert_int_equal(fabric_pages_take_written(pages, bad.offset, bad.size, &bad, 1),
				 -EINVAL);
	}
	assert_int_equal(fabric_pages_set(pages, 0, PAGE, SNUCL_PAGE_LOST + 1), -EINVAL);
	set(0, 0, SNUCL_PAGE_PRESENT);
	assert_int_equal(class_value("pages_mapped"), 0);

	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_NEXT_FAULT, &size), -ENXIO);
	assert_ptr_equal(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_int_equal(rig_ioctl(reader, SNUCL_IOC_CREATE_PAGES, &size), -EBADF);
	for (size_t i = 0; i < ARRAY_SIZE(bad_sizes); i++)
		assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CREATE_PAGES, (void *)&bad_sizes[i]),
				 -EINVAL);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CREATE_PAGES, &size), 0);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CREATE_PAGES, &size), -EBUSY);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_NEXT_FAULT, &size), -EAGAIN);
	assert_ptr_equal(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, SNUCL_STORE_OFFSET + PAGE),
			 MAP_FAILED);
	close(fd);
	close(reader);
}

TEST(a_bad_address_loses_no_note_and_no_fault)
{
	struct toucher *toucher;

	set(0, 1, SNUCL_PAGE_PRESENT);
	view[0] = 1;
	assert_int_equal(fabric_pages_take_written(pages, 0, SIZE, NULL, 1), -EFAULT);
	set(0, 1, SNUCL_PAGE_WITHHELD);
	assert_written(0, 1);
	toucher = start(load, 0);
	assert_int_equal(fabric_pages_next_fault(pages, NULL), -EFAULT);
	serve(0, 2);
	assert_int_equal(finish(toucher), 2);
}

#define MODEL_PAGES 200

static struct {
	enum snucl_page_state state;
	unsigned char byte;
	bool written;
} model[MODEL_PAGES];

static void model_set(size_t first, size_t count, enum snucl_page_state state)
{
	long mapped = 0;

	set(first, count, state);
	for (size_t page = first; page < first + count; page++) {
		model[page].state = state;
		if (state == SNUCL_PAGE_ABSENT)
			memset(&model[page], 0, sizeof(*model));
	}
	for (size_t page = 0; page < MODEL_PAGES; page++)
		mapped += model[page].state != SNUCL_PAGE_ABSENT;
	assert_int_equal(class_value("pages_mapped"), mapped);
}

static void model_take(size_t page, size_t end, unsigned int room)
{
	struct snucl_page_range ranges[4];
	int count =
		fabric_pages_take_written(pages, page * PAGE, (end - page) * PAGE, ranges, room);
	int expected = 0;

	while (page < end && expected < (int)room) {
		size_t first = page;

		while (page < end && model[page].written)
			model[page++].written = false;
		if (page++ == first)
			continue;
		assert_true(expected < count);
		assert_int_equal(ranges[expected].offset, first * PAGE);
		assert_int_equal(ranges[expected++].size, (page - 1 - first) * PAGE);
	}
	assert_int_equal(count, expected);
}

static void model_touch(size_t page, unsigned int how, unsigned char byte)
{
	bool shown = model[page].state == SNUCL_PAGE_PRESENT;
	bool stored = model[page].state != SNUCL_PAGE_ABSENT;

	if (how == 0 && model[page].state != SNUCL_PAGE_WITHHELD) {
		assert_int_equal(try_store(view + page * PAGE, byte), shown ? byte : -SIGBUS);
		model[page].byte = shown ? byte : model[page].byte;
		model[page].written |= shown;
	} else if (how == 1) {
		assert_int_equal(try_store(store + page * PAGE, byte), stored ? byte : -SIGBUS);
		model[page].byte = stored ? byte : 0;
	} else {
		assert_int_equal(peek(view + page * PAGE), shown ? model[page].byte : -1);
	}
}

TEST(random_steps_match_a_model)
{
	uint64_t random = 1;

	for (int step = 0; step < 1500; step++) {
		size_t first = next_random(&random) % MODEL_PAGES;
		size_t count = 1 + next_random(&random) % min_u64(MODEL_PAGES - first, 70);
		unsigned int what = next_random(&random) % 16;

		if (what < 6)
			model_set(first, count, what < 4 ? what : SNUCL_PAGE_PRESENT);
		else if (what < 9)
			model_take(first, first + count, next_random(&random) % 5);
		for (size_t i = 0; what >= 9 && i < min_u64(count, 10); i++)
			model_touch(first + i, next_random(&random) % 3, step);
	}
}

TEST(the_whole_range_costs_only_what_is_touched)
{
	set(0, SIZE / PAGE, SNUCL_PAGE_PRESENT);
	assert_int_equal(class_value("pages_mapped"), SIZE / PAGE);
	view[SIZE - 1] = 1;
	set(0, SIZE / PAGE, SNUCL_PAGE_WITHHELD);
	assert_written(SIZE / PAGE - 1, 1);
	assert_int_equal(store[SIZE - 1], 1);
	set(0, SIZE / PAGE, SNUCL_PAGE_ABSENT);
}

TEST(loads_and_stores_sleep_until_the_page_is_present)
{
	struct toucher *first, *second;

	set(0, 8, SNUCL_PAGE_WITHHELD);
	first = start(load, 5);
	await_fault(5);
	second = start(store_7, 5);
	await_fault(5);
	/* Neither of these is for them. */
	set(5, 1, SNUCL_PAGE_WITHHELD);
	set(0, 5, SNUCL_PAGE_PRESENT);
	memset(store + 5 * PAGE, 7, PAGE);
	assert_written(0, 0);
	set(5, 1, SNUCL_PAGE_PRESENT);
	assert_int_equal(finish(first), 7);
	assert_int_equal(finish(second), 7);
	assert_written(5, 1);
}

TEST(system_calls_sleep_too)
{
	/* The lab's folder is on 9p, whose direct I/O takes the pages themselves. */
	const char *const paths[] = { "/run/pages-file", "/run/lab/pages-file" };

	for (int direct = 0; direct < 2; direct++) {
		struct toucher *toucher;

		file = open(paths[direct], O_RDWR | O_CREAT | (direct ? O_DIRECT : 0), 0600);
		assert_return_code(file, errno);
		set(0, 2, SNUCL_PAGE_WITHHELD);
		toucher = start(write_file, 0);
		serve(0, 10 + direct);
		assert_int_equal(finish(toucher), 0);
		assert_written(0, 0);
		toucher = start(read_file, 1);
		serve(1, 0);
		assert_int_equal(finish(toucher), 10 + direct);
		assert_written(1, 1);
		close(file);
		unlink(paths[direct]);
	}
}

TEST(those_who_wait_for_a_lost_page_fail)
{
	struct toucher *loader, *reader;

	file = open("/proc/self/exe", O_RDONLY);
	set(0, 2, SNUCL_PAGE_WITHHELD);
	loader = start(load, 0);
	await_fault(0);
	reader = start(read_file, 1);
	await_fault(1);
	set(0, 2, SNUCL_PAGE_LOST);
	assert_int_equal(finish(loader), -SIGBUS);
	assert_int_equal(finish(reader), -EFAULT);
	close(file);
}

TEST(the_view_can_be_unmapped_under_a_sleeper)
{
	struct toucher *toucher;

	set(0, 1, SNUCL_PAGE_WITHHELD);
	toucher = start(load, 0);
	await_fault(0);
	assert_return_code(munmap(view, SIZE), errno);
	set(0, 1, SNUCL_PAGE_PRESENT);
	assert_int_equal(finish(toucher), -SIGSEGV);
}

static void do_nothing(int number)
{
}

TEST(a_sleeper_takes_signals)
{
	struct toucher *toucher;

	signal(SIGUSR1, do_nothing);
	set(0, 1, SNUCL_PAGE_WITHHELD);
	toucher = start(load, 0);
	await_fault(0);
	pthread_kill(toucher->thread, SIGUSR1);
	serve(0, 3);
	assert_int_equal(finish(toucher), 3);
}

static void stop_with_a_sleeper(void)
{
	map_pages();
	set(0, 1, SNUCL_PAGE_WITHHELD);
	start(load, 0);
	await_fault(0);
	raise(SIGSTOP);
}

static void leave_sleepers(void)
{
	map_pages();
	file = open("/proc/self/exe", O_RDONLY);
	set(0, 3, SNUCL_PAGE_WITHHELD);
	start(store_7, 0);
	await_fault(0);
	start(read_file, 1);
	await_fault(1);
}

static void exec_with_sleepers(void)
{
	leave_sleepers();
	execl("/bin/true", "true", NULL);
	abort();
}

static void dump_core_with_sleepers(void)
{
	leave_sleepers();
	assert_false(chdir("/run") ||
		     setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	raise(SIGQUIT);
}

TEST(a_process_with_sleepers_stops_and_ends)
{
	pid_t pid = spawn(stop_with_a_sleeper);
	struct stat core;

	assert_true(WIFSTOPPED(status_of(pid)));
	kill(pid, SIGKILL);
	assert_int_equal(status_of(pid), SIGKILL);
	assert_int_equal(status_of(spawn(leave_sleepers)), 0);
	assert_int_equal(status_of(spawn(exec_with_sleepers)), 0);
	/* A shell ignores it for what runs in the background. */
	signal(SIGQUIT, SIG_DFL);
	assert_int_equal(status_of(spawn(dump_core_with_sleepers)), SIGQUIT | WCOREFLAG);
	assert_return_code(stat("/run/core", &core), errno);
	assert_in_range(core.st_size, 1, 1024 * MiB);
	unlink("/run/core");
}

static void find_nothing_mapped(void)
{
	assert_int_equal(try_load(view), -SIGSEGV);
	assert_int_equal(try_load(store), -SIGSEGV);
	assert_int_equal(fabric_pages_set(pages, 0, PAGE, SNUCL_PAGE_ABSENT), -EPERM);
	fabric_pages_abandon(pages);
}

static void touch_the_parents_view(void)
{
	assert_int_equal(try_store(view, 9), -SIGBUS);
	assert_int_equal(try_load(view + PAGE), -SIGBUS);
}

TEST(a_child_has_no_part_in_them)
{
	set(0, 1, SNUCL_PAGE_PRESENT);
	set(1, 1, SNUCL_PAGE_WITHHELD);
	assert_int_equal(view[0], 0);
	assert_int_equal(status_of(spawn(find_nothing_mapped)), 0);
	assert_return_code(madvise(view, SIZE, MADV_DOFORK), errno);
	assert_int_equal(status_of(spawn(touch_the_parents_view)), 0);
	assert_int_equal(view[0], 0);
	assert_written(0, 0);
}

TEST(changes_to_the_mapping_lose_no_byte_and_no_note)
{
	const int advice[] = { MADV_DONTNEED, MADV_PAGEOUT, MADV_WILLNEED, MADV_COLD, MADV_RANDOM };
	char *moved = view + 100 * PAGE;

	set(0, 4, SNUCL_PAGE_PRESENT);
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++) {
		view[PAGE] = (char)i;
		assert_return_code(madvise(view, 4 * PAGE, advice[i]), errno);
		assert_int_equal(view[PAGE], i);
		assert_written(1, 1);
	}

	assert_int_equal(view[2 * PAGE], 0);
	assert_return_code(mprotect(view + 2 * PAGE, PAGE, PROT_READ), errno);
	assert_int_equal(try_store(view + 2 * PAGE, 1), -SIGSEGV);
	assert_return_code(mprotect(view + 2 * PAGE, PAGE, PROT_READ | PROT_WRITE), errno);
	assert_written(0, 0);
	view[2 * PAGE] = 2;
	assert_written(2, 1);

	assert_ptr_equal(mremap(store, SIZE, 2 * SIZE, MREMAP_MAYMOVE), MAP_FAILED);
	assert_ptr_equal(mremap(view + 2 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved),
			 moved);
	assert_int_equal(++*moved, 3);
	assert_written(2, 1);
	set(2, 1, SNUCL_PAGE_LOST);
	assert_int_equal(try_load(moved), -SIGBUS);
}

static void lock_all_memory(void)
{
	assert_return_code(mlockall(MCL_FUTURE), errno);
	map_pages();
	set(0, 1, SNUCL_PAGE_PRESENT);
	set(1, 1, SNUCL_PAGE_ABSENT);
	assert_return_code(mlockall(MCL_CURRENT), errno);
}

TEST(locking_all_memory_allocates_no_absent_page)
{
	assert_int_equal(status_of(spawn(lock_all_memory)), 0);
}

static long faults_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

TEST(a_sweep_takes_few_faults)
{
	const long count = 2048;

	set(0, count, SNUCL_PAGE_WITHHELD);
	for (int backwards = 0; backwards < 2; backwards++) {
		long before, sum = 0;

		for (long page = 0; page < count; page++)
			store[page * PAGE] = 1;
		set(0, count, SNUCL_PAGE_PRESENT);
		before = faults_so_far();
		for (long page = 0; page < count; page++)
			sum += view[(backwards ? count - 1 - page : page) * PAGE];
		assert_int_equal(sum, count);
		/* It is one for 64 pages, unless the kernel is busy with some. */
		assert_in_range(faults_so_far() - before, 1, count / 4);
		set(0, count, SNUCL_PAGE_WITHHELD);
	}
	assert_written(0, 0);
}

#define RACED_PAGES 16

static atomic_int racers;

static int count_up(char *start_of_page)
{
	for (unsigned int value = 1; value <= 300; value++) {
		for (size_t page = 0; page < RACED_PAGES / 2; page++)
			((volatile unsigned int *)(start_of_page + 2 * page * PAGE))[0] = value;
		sched_yield();
	}
	racers--;
	return 0;
}

TEST(no_write_escapes_a_concurrent_take)
{
	unsigned int copy[RACED_PAGES] = { 0 };
	struct toucher *touchers[2];
	bool last = false;

	set(0, RACED_PAGES, SNUCL_PAGE_PRESENT);
	racers = 2;
	for (int i = 0; i < 2; i++)
		touchers[i] = start(count_up, i);
	for (int round = 0; !last; round++) {
		struct snucl_page_range ranges[RACED_PAGES];
		bool withholds = round % 2;
		int count;

		last = !racers;
		if (withholds)
			set(0, RACED_PAGES, SNUCL_PAGE_WITHHELD);
		count = fabric_pages_take_written(pages, 0, SIZE, ranges, RACED_PAGES);
		for (int i = 0; i < count; i++) {
			for (size_t at = 0; at < ranges[i].size; at += PAGE)
				memcpy(&copy[(ranges[i].offset + at) / PAGE],
				       store + ranges[i].offset + at, sizeof(*copy));
		}
		for (size_t page = 0; (withholds || last) && page < RACED_PAGES; page++)
			assert_memory_equal(&copy[page], store + page * PAGE, sizeof(*copy));
		set(0, RACED_PAGES, SNUCL_PAGE_PRESENT);
		sched_yield();
	}
	for (int i = 0; i < 2; i++)
		finish(touchers[i]);
	assert_int_equal(copy[RACED_PAGES - 1], 300);
}

TEST(a_pinned_page_stays_present_and_written)
{
	struct pair pair = rig_pair(kind_named("module-rdma"));

	set(0, 1, SNUCL_PAGE_WITHHELD);
	set(1, 2, SNUCL_PAGE_PRESENT);
	view[2 * PAGE] = 1;
	/* The other end never reads it. */
	put(pair.ends[0], 1, 0, view + 2 * PAGE, PAGE);
	assert_int_equal(class_value("pinned_pages"), 1);
	assert_int_equal(fabric_pages_set(pages, 0, 3 * PAGE, SNUCL_PAGE_WITHHELD), -EBUSY);
	assert_true(peek(view) == -1 && peek(view + PAGE) == 0 && peek(view + 2 * PAGE) == 1);
	assert_written(2, 1);
	assert_written(2, 1);
	rig_close(&pair);
	assert_written(2, 1);
	assert_written(0, 0);
	set(0, 3, SNUCL_PAGE_WITHHELD);
}

/* As direct I/O holds it before Linux 6.5, and on NFS. */
TEST(so_does_one_that_is_held_by_a_plain_reference)
{
	int pipe_ends[2];

	set(0, 1, SNUCL_PAGE_PRESENT);
	view[0] = 1;
	assert_return_code(pipe(pipe_ends), errno);
	assert_int_equal(vmsplice(pipe_ends[1], &(struct iovec){ view, PAGE }, 1, 0), PAGE);
	assert_written(0, 1);
	close(pipe_ends[0]);
	close(pipe_ends[1]);
	assert_written(0, 1);
	assert_written(0, 0);
}

static void transfer_within(const char *kind)
{
	struct pair pair = rig_pair(kind_named(kind));
	struct snucl_transfer transfer = { SNUCL_PUT, .address = (uintptr_t)view, .size = PAGE };
	struct snucl_exchange exchange = { .transfers = (uintptr_t)&transfer, .transfer_count = 1 };
	struct fabric *fabric;

	set(0, 600, SNUCL_PAGE_ABSENT);
	set(0, 400, SNUCL_PAGE_PRESENT);
	set(400, 200, SNUCL_PAGE_WITHHELD);
	pattern_fill(store, 0, 200 * PAGE);
	assert_int_equal(fabric_create(&fabric), 0);
	for (int end = 0; end < 2; end++)
		assert_int_equal(fabric_attach(fabric, pair.ends[end], end), 0);
	expose(pair.ends[1], 1, view + 200 * PAGE, 200 * PAGE);
	expose(pair.ends[1], 2, store + 400 * PAGE, 200 * PAGE);
	put(pair.ends[0], 1, 0, view, 200 * PAGE);
	put(pair.ends[0], 2, 0, store, 200 * PAGE);
	await_completions(fabric, pair.ends, 4);
	set(400, 200, SNUCL_PAGE_PRESENT);
	assert_true(pattern_matches(view + 200 * PAGE, 0, 200 * PAGE));
	assert_true(pattern_matches(view + 400 * PAGE, 0, 200 * PAGE));
	assert_written(200, 200);

	set(0, 1, SNUCL_PAGE_WITHHELD);
	assert_int_equal(fabric_exchange(pair.ends[0], &exchange), -EFAULT);
	rig_close(&pair);
	fabric_destroy(fabric);
}

TEST(channels_move_them_but_never_sleep_on_them)
{
	transfer_within("module-rdma");
	transfer_within("module-tcp");
}

static long number_in(const char *path, const char *label)
{
	char text[1024] = "", *found;
	int fd = open(path, O_RDONLY);

	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	found = strstr(text, label);
	assert_non_null(found);
	return strtol(found + strlen(label), NULL, 10);
}

TEST(they_outlive_their_device_and_hold_the_module)
{
	struct toucher *toucher;

	set(0, 1, SNUCL_PAGE_WITHHELD);
	toucher = start(load, 0);
	rig_reset(NULL);
	serve(0, 4);
	assert_int_equal(finish(toucher), 4);
	fabric_pages_abandon(pages);
	assert_true(number_in("/sys/module/snucl/refcnt", "") > 0);
	assert_return_code(madvise(view, PAGE, MADV_DONTNEED), errno);
	assert_int_equal(try_store(view, 5), 5);
}

TEST(sysfs_shows_what_the_library_counts)
{
	long fetched = class_value("pages_fetched"), written = class_value("pages_written_back");

	fabric_pages_count(pages, 3, 5);
	assert_int_equal(class_value("pages_fetched"), fetched + 3);
	assert_int_equal(class_value("pages_written_back"), written + 5);
}

static void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static int set_up_cgroup(void **state)
{
	assert_false(mkdir(CGROUPS, 0700) || mount("none", CGROUPS, "cgroup2", 0, NULL));
	write_text(CGROUPS "/cgroup.subtree_control", "+memory");
	assert_return_code(mkdir(CGROUP, 0700), errno);
	write_text(CGROUP "/memory.max", "48M");
	return set_up(state);
}

static int tear_down_cgroup(void **state)
{
	assert_false(rmdir(CGROUP) || umount(CGROUPS) || rmdir(CGROUPS));
	return tear_down(state);
}

/* Its parent has the same open file, which so outlasts it. */
static int hogs_device;

/* Fills 32 MiB, none of which it leaves mapped. */
static void hog(void)
{
	struct snucl_page_change change = { .range = { 0, SIZE }, .state = SNUCL_PAGE_PRESENT };

	write_text(CGROUP "/cgroup.procs", "0");
	assert_int_equal(rig_ioctl(hogs_device, SNUCL_IOC_CREATE_PAGES, &change.range.size), 0);
	assert_ptr_equal(mmap(view, SIZE, PROT_WRITE, MAP_SHARED | MAP_FIXED, hogs_device, 0),
			 view);
	assert_int_equal(rig_ioctl(hogs_device, SNUCL_IOC_SET_PAGES, &change), 0);
	memset(view, 1, 32 * MiB);
	change = (struct snucl_page_change){ .range = { 0, 32 * MiB },
					     .state = SNUCL_PAGE_WITHHELD };
	assert_int_equal(rig_ioctl(hogs_device, SNUCL_IOC_SET_PAGES, &change), 0);
	raise(SIGSTOP);
	memset(view + 32 * MiB, 1, 32 * MiB);
}

static pid_t start_hog(void)
{
	pid_t pid;

	hogs_device = open_device(O_RDWR);
	pid = spawn(hog);
	assert_true(WIFSTOPPED(status_of(pid)));
	assert_true(number_in(CGROUP "/memory.current", "") >= (long)(32 * MiB));
	return pid;
}

static void use_24_mib(void)
{
	write_text(CGROUP "/cgroup.procs", "0");
	memset(fabric_map_private(24 * MiB), 1, 24 * MiB);
}

TEST(the_oom_killer_takes_their_owner_and_nobody_else)
{
	pid_t pid = start_hog();

	assert_int_equal(status_of(spawn(use_24_mib)), 0);
	assert_int_equal(status_of(pid), SIGKILL);
	assert_int_equal(number_in(CGROUP "/memory.events", "oom_kill "), 1);
	close(hogs_device);
}

static int read_other_process(char *page)
{
	return (int)pread(file, page, 1, (off_t)(uintptr_t)&file);
}

TEST(the_reaper_frees_those_of_a_victim_that_lingers)
{
	pid_t pid = start_hog();
	struct toucher *reader;
	char path[32];

	/* While this sleeps, it keeps the hog's address space from being torn down. */
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	file = open(path, O_RDONLY);
	set(0, 1, SNUCL_PAGE_WITHHELD);
	reader = start(read_other_process, 0);
	await_fault(0);

	kill(pid, SIGCONT);
	assert_int_equal(status_of(pid), SIGKILL);
	while (number_in(CGROUP "/memory.stat", "\nshmem ") > (long)(8 * MiB))
		usleep(10000);
	set(0, 1, SNUCL_PAGE_PRESENT);
	assert_int_equal(finish(reader), 1);
	close(file);
	close(hogs_device);
}

#define WITH_PAGES(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define IN_CGROUP(name) cmocka_unit_test_setup_teardown(name, set_up_cgroup, tear_down_cgroup)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WITH_PAGES(bad_calls_are_refused),
		WITH_PAGES(a_bad_address_loses_no_note_and_no_fault),
		WITH_PAGES(random_steps_match_a_model),
		WITH_PAGES(the_whole_range_costs_only_what_is_touched),
		WITH_PAGES(loads_and_stores_sleep_until_the_page_is_present),
		WITH_PAGES(system_calls_sleep_too),
		WITH_PAGES(those_who_wait_for_a_lost_page_fail),
		WITH_PAGES(the_view_can_be_unmapped_under_a_sleeper),
		WITH_PAGES(a_sleeper_takes_signals),
		WITH_PAGES(a_process_with_sleepers_stops_and_ends),
		WITH_PAGES(a_child_has_no_part_in_them),
		WITH_PAGES(changes_to_the_mapping_lose_no_byte_and_no_note),
		WITH_PAGES(locking_all_memory_allocates_no_absent_page),
		WITH_PAGES(a_sweep_takes_few_faults),
		WITH_PAGES(no_write_escapes_a_concurrent_take),
		WITH_PAGES(a_pinned_page_stays_present_and_written),
		WITH_PAGES(so_does_one_that_is_held_by_a_plain_reference),
		WITH_PAGES(channels_move_them_but_never_sleep_on_them),
		WITH_PAGES(they_outlive_their_device_and_hold_the_module),
		WITH_PAGES(sysfs_shows_what_the_library_counts),
		IN_CGROUP(the_oom_killer_takes_their_owner_and_nobody_else),
		IN_CGROUP(the_reaper_frees_those_of_a_victim_that_lingers),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
