// SPDX-License-Identifier: MIT
#include "runtime/remote/stats.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/plan/planner.h"
#include "runtime/remote/stats_kernels.h"
#include "runtime/remote/worker.h"

#define MAX_NAMES_IN_LINE 8
/* A device is mostly idle if another works this many times as long. */
#define IDLE_RATIO 10

/* What one worker did. It outlives the worker. */
struct worker_row {
	const struct fabric_device *described;
	char *name;
	uint64_t kernels, kernel_ns, failures;
	uint64_t from_host, to_host, from_devices, to_devices;
};

/* Of one GPU or group of cores, by all the workers that it has had. */
struct use {
	uint64_t workers, kernels, kernel_ns;
};

enum idleness {
	NEVER_OPENED,
	IDLE,
	MOSTLY_IDLE,
	WORKING
};

static bool enabled;
/* As of the last launch. */
static struct network network;
/* By the worker's id. */
static vector(struct worker_row) rows;
static vector(const struct fabric_device *) offered;

static bool is_switched_on(const char *variable)
{
	const char *setting = getenv(variable);

	return setting && *setting && strcmp(setting, "0") != 0;
}

bool stats_enabled(void)
{
	return enabled;
}

void stats_offer(const struct fabric_device *described)
{
	if (enabled)
		vector_push(&offered, described);
}

static struct worker_row *row_of(uint32_t id)
{
	while (rows.count <= id)
		vector_push(&rows, (struct worker_row){});
	return &rows.items[id];
}

static void note_launch(const struct command *command)
{
	network = gauges_read(command->queue->device);
	kernel_stats_add_launch(command);
}

void stats_worker(const struct holder *worker)
{
	if (!enabled)
		return;
	*row_of(worker->id) = (struct worker_row){ .described = worker_of(worker)->described,
						   .name = must_strdup(worker->name) };
	worker->planner->on_launch_ended = note_launch;
}

/* For both ends, since the program may end before the sender's report has come. */
static void count_received(const struct task *task)
{
	if (task->is_hosts) {
		row_of(task->peer)->to_host += task->size;
	} else if (task->peer) {
		row_of(task->peer)->to_devices += task->size;
		row_of(task->holder->id)->from_devices += task->size;
	} else {
		row_of(task->holder->id)->from_host += task->size;
	}
}

void stats_task(const struct task *task, int status, uint64_t start, uint64_t end)
{
	uint64_t ns = max_u64(start, end) - start;
	struct worker_row *row;

	if (!enabled || task->is_trial)
		return;
	row = row_of(task->holder->id);
	if (status) {
		row->failures++;
	} else if (task->type == ACTION_LAUNCH) {
		row->kernels++;
		row->kernel_ns += ns;
		if (task->command)
			kernel_stats_add_time(task->command, task->holder->id, ns);
	} else if (task->type == ACTION_RECEIVE) {
		count_received(task);
	}
}

static void print_workers(void)
{
	const struct worker_row *row;

	log_line("%-20s %8s %10s %12s %12s %12s %12s %6s", "device", "kernels", "busy ms",
		 "from host", "to host", "from devices", "to devices", "failed");
	vector_for_each(row, &rows)
		if (row->name)
			log_line("%-20s %8" PRIu64 " %10.1f %12" PRIu64 " %12" PRIu64 " %12" PRIu64
				 " %12" PRIu64 " %6" PRIu64,
				 row->name, row->kernels, (double)row->kernel_ns / 1e6,
				 row->from_host, row->to_host, row->from_devices, row->to_devices,
				 row->failures);
	log_line("traffic is in bytes; the program waited for the network %" PRIu64 " times",
		 runtime_wait_count());
}

static struct use use_of(const struct fabric_device *described)
{
	const struct worker_row *row;
	struct use use = {};

	vector_for_each(row, &rows) {
		if (row->described != described)
			continue;
		use.workers++;
		use.kernels += row->kernels;
		use.kernel_ns += row->kernel_ns;
	}
	return use;
}

/* NULL if no kernel has run. */
static const struct fabric_device *find_busiest(void)
{
	const struct fabric_device **described, *busiest = NULL;
	uint64_t most = 0;

	vector_for_each(described, &offered) {
		struct use use = use_of(*described);

		if (use.kernels && use.kernel_ns >= most) {
			busiest = *described;
			most = use.kernel_ns;
		}
	}
	return busiest;
}

static enum idleness idleness_of(const struct fabric_device *described, uint64_t busiest_ns)
{
	struct use use = use_of(described);

	if (!use.workers)
		return NEVER_OPENED;
	if (!use.kernels)
		return IDLE;
	return use.kernel_ns < busiest_ns / IDLE_RATIO ? MOSTLY_IDLE : WORKING;
}

static void print_those(enum idleness idleness, const char *heading, uint64_t busiest_ns)
{
	const struct fabric_device **described;
	struct bytes names = {};
	size_t count = 0;

	vector_for_each(described, &offered) {
		const struct snucl_device_desc *desc = &(*described)->desc;

		if (idleness_of(*described, busiest_ns) == idleness && count++ < MAX_NAMES_IN_LINE)
			bytes_printf(&names, " %s/%s%u", desc->node, device_type_name(desc->type),
				     desc->ordinal);
	}
	if (count > MAX_NAMES_IN_LINE)
		bytes_printf(&names, " and %zu more", count - MAX_NAMES_IN_LINE);
	if (count)
		log_line("%s:%s", heading, names.data);
	bytes_free(&names);
}

/* For a program that works on one device, while others of the same model do nothing. */
static void suggest_joining(const struct fabric_device *busiest)
{
	const struct kernel_totals *totals = kernel_stats_totals();
	const struct fabric_device **other;
	size_t alike = 0;

	vector_for_each(other, &offered) {
		if (*other != busiest && use_of(*other).kernels)
			return;
		alike += (*other)->desc.type == busiest->desc.type &&
			 !strcmp((*other)->desc.name, busiest->desc.name);
	}
	if (alike < 2)
		return;
	if (totals->promising_ns > totals->busy_ns / 2)
		log_line("try snuclrun --as-one, which can share these launches among %zu devices",
			 alike);
	else
		log_line("these launches are too small for more devices to help");
}

static void print_idle(void)
{
	const struct fabric_device *busiest = find_busiest();
	bool joined = is_switched_on("SNUCL_AS_ONE");
	uint64_t busiest_ns;

	if (!busiest)
		return;
	busiest_ns = use_of(busiest).kernel_ns;
	print_those(MOSTLY_IDLE, joined ? "mostly idle members" : "mostly idle devices",
		    busiest_ns);
	print_those(IDLE, joined ? "idle members" : "idle devices", busiest_ns);
	print_those(NEVER_OPENED,
		    joined ? "idle devices, which are not members" :
			     "idle devices, which the program never opened",
		    busiest_ns);
	if (!joined)
		suggest_joining(busiest);
}

/* Rounded down, so that 100% means all. */
static void print_share(const struct kernel_totals *totals)
{
	double share = (double)totals->split_ns / (double)max_u64(totals->busy_ns, 1);
	unsigned int thousandths = (unsigned int)(1000 * share);

	log_line("%u.%u%% of the kernels' busy time was split", thousandths / 10, thousandths % 10);
}

static void print_stats(void)
{
	const struct kernel_totals *totals = kernel_stats_totals();

	/* A signal handler may exit in the midst of a call. */
	if (lock_is_held())
		return;
	runtime_lock();
	/* A sender's report may trail that of the last command. */
	runtime_poll();
	if (rows.count)
		print_workers();
	if (totals->launches) {
		kernel_stats_print();
		print_idle();
		if (network.is_measured)
			log_line("transfers to members ran at %.0f MB/s",
				 1000 / network.time_per_byte);
		print_share(totals);
	}
	runtime_unlock();
}

void stats_after_fork(void)
{
	while (rows.count)
		free(vector_pop(&rows).name);
	kernel_stats_clear();
}

void stats_init(void)
{
	enabled = is_switched_on("SNUCL_STATS");
	if (enabled)
		atexit(print_stats);
}
