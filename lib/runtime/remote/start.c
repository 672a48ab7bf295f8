// SPDX-License-Identifier: MIT
/* The runtime's start, in a process and in the child of its fork. */
#include "runtime/errand.h"
#include "runtime/guest.h"
#include "runtime/plan/planner.h"
#include "runtime/remote/stats.h"
#include "runtime/remote/trace.h"
#include "runtime/remote/worker.h"
#include "runtime/shared/pages.h"

#define HOST_BLOCK_SIZE (2 * MiB)
#define DEFAULT_HOST_CACHE_MIB 256
#define MAX_HOST_CACHE_MIB (1UL << 30)

static uint64_t host_cache_limit(void)
{
	const char *setting = getenv("SNUCL_HOST_CACHE");
	unsigned long mebibytes;
	char *end;

	if (!setting || !*setting)
		return DEFAULT_HOST_CACHE_MIB * MiB;
	mebibytes = strtoul(setting, &end, 10);
	if (end != setting && !*end && mebibytes <= MAX_HOST_CACHE_MIB)
		return mebibytes * MiB;
	log_line("SNUCL_HOST_CACHE is \"%s\", and not a number of MiB from 0 to %lu; using %d",
		 setting, MAX_HOST_CACHE_MIB, DEFAULT_HOST_CACHE_MIB);
	return DEFAULT_HOST_CACHE_MIB * MiB;
}

struct planner *runtime_planner(void)
{
	static struct planner planner;
	static struct holder host;

	if (!planner.host) {
		holder_init(&host, &host_ops, &planner, PEER_APPLICATION);
		planner_init(&planner, &host, HOST_BLOCK_SIZE, host_cache_limit());
		planner.find_worker = worker_find;
		planner.clock = clock_ns;
		split_settings_read(&planner.split);
	}
	return &planner;
}

/* The child is a new job: what it inherited has lost its workers, and new contexts work. */
static void after_fork_in_child(void)
{
	guest_after_fork();
	pages_after_fork();
	waiting_after_fork();
	pumps_after_fork();
	job_after_fork();
	errands_after_fork();
	workers_after_fork();
	trace_after_fork();
	stats_after_fork();
	lock_drop();
}

void runtime_init(void)
{
	trace_init();
	stats_init();
	pthread_atfork(lock_take, lock_drop, after_fork_in_child);
}
