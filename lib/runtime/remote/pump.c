// SPDX-License-Identifier: MIT
/*
 * The kernel copies a link's bulk bytes on the core of the thread that polls it,
 * so one thread limits the sum of all links. A lone stream stays with whoever
 * receives, which spares it two wake-ups.
 */
#include "base/spin.h"
#include "runtime/errand.h"
#include "runtime/remote/worker.h"

#define MAX_PUMPS 16
/* Less is moved before a pump would have woken. */
#define MIN_STREAM (256 * KiB)

struct pump {
	struct fabric *fabric;
	unsigned int links;
};

static struct pump pumps[MAX_PUMPS];
static int pump_count;

static void *run_pump(void *fabric)
{
	struct spin spin = {};
	uint32_t keys[8];

	for (;;) {
		int count = fabric_wait(fabric, spin_on(&spin) ? 0 : -1, keys, ARRAY_SIZE(keys));

		if (count <= 0)
			continue;
		runtime_lock();
		for (int i = 0; i < count; i++)
			worker_poll(keys[i]);
		batches_flush_if_due();
		runtime_unlock();
		spin_start(&spin);
	}
	return NULL;
}

static int most_pumps(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return MAX_PUMPS;
	return min_u64(CPU_COUNT(&cores), MAX_PUMPS);
}

static struct pump *add_pump(void)
{
	struct pump *pump = &pumps[pump_count];

	if (pump_count >= most_pumps() || fabric_create(&pump->fabric))
		return NULL;
	if (!start_thread(run_pump, pump->fabric, "snucl-pump")) {
		fabric_destroy(pump->fabric);
		return NULL;
	}
	pump->links = 0;
	pump_count++;
	return pump;
}

/* NULL if there is none to be had. */
static struct pump *least_busy(void)
{
	struct pump *best = NULL;

	for (struct pump *pump = pumps; pump < pumps + pump_count; pump++)
		if (!best || pump->links < best->links)
			best = pump;
	return best && !best->links ? best : add_pump() ?: best;
}

void pumps_forget(struct worker *worker)
{
	if (worker->pump)
		worker->pump->links--;
	worker->pump = NULL;
}

int pumps_consider(struct worker *worker)
{
	struct link *link = &worker->link;

	if (!link->channel)
		return 0;
	if (worker->pump) {
		if (link->moving)
			return 0;
		pumps_forget(worker);
	} else {
		if (link->moving < MIN_STREAM || !workers_stream_beside(worker))
			return 0;
		worker->pump = least_busy();
		if (!worker->pump)
			return 0;
		worker->pump->links++;
	}
	fabric_detach(link->channel);
	return fabric_attach(worker->pump ? worker->pump->fabric : runtime_fabric(), link->channel,
			     worker->holder.id);
}

void pumps_after_fork(void)
{
	while (pump_count)
		fabric_abandon(pumps[--pump_count].fabric);
}
