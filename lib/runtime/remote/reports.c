// SPDX-License-Identifier: MIT
/* A worker's tasks, from when they are sent until they are reported. */
#include "runtime/graph/command.h"
#include "runtime/remote/encode.h"
#include "runtime/remote/stats.h"
#include "runtime/remote/trace.h"

/* Two machines' clocks part by at most one part in this many. */
#define CLOCK_DRIFT 5000
#define PREFETCHED_REPORTS 16

void worker_start_task(struct holder *holder, struct task *task, const struct draft *draft,
		       const struct action *action)
{
	struct worker *worker = worker_of(holder);
	struct holder *peer = action->peer;

	table_prefetch(&worker->tasks, task->id);
	if (peer && !holder_is_host(peer)) {
		workers_introduce(worker, worker_of(peer), task->id);
		/* Neither worker's own reports can be relied on to carry off the other's half. */
		runtime_flush();
	}
	trace_start_task(task, draft, action);
	encode_task(worker, task, draft, action);
	table_add(&worker->tasks, task->id, task);
	count_in_flight(1);
}

static void finish(struct task *task, int status, uint64_t start, uint64_t end)
{
	count_in_flight(-1);
	trace_task(task, status, start, end);
	stats_task(task, status, start, end);
	task_end(task, status, start, end);
}

/* A report is late by an unknown time, so the smallest difference seen is the best. */
static void read_clock(struct worker *worker, uint64_t its_time)
{
	uint64_t now = monotonic_ns();
	int64_t seen = (int64_t)(now - its_time);
	int64_t known =
		(int64_t)(worker->clock_offset + (now - worker->clock_read_at) / CLOCK_DRIFT);

	worker->clock_offset = !worker->clock_read_at || seen < known ? seen : known;
	worker->clock_read_at = now;
}

/*
 * What a backlog is made of has left the cache by the time it is reported. Ending a task misses on
 * one block after another, whereas here the misses of several tasks overlap.
 */
static void prefetch_tasks(const struct worker *worker, struct reader reports)
{
	const struct task *tasks[PREFETCHED_REPORTS];
	const struct task_report *report;
	size_t count = 0;

	while (count < PREFETCHED_REPORTS && (report = take(&reports, struct task_report))) {
		tasks[count] = table_get(&worker->tasks, report->id);
		if (tasks[count])
			prefetch(tasks[count++], sizeof(struct task));
	}
	for (size_t i = 0; i < count; i++) {
		prefetch(tasks[i]->command, sizeof(struct command));
		prefetch(tasks[i]->changes.items, tasks[i]->changes.count * sizeof(struct change));
	}
	for (size_t i = 0; i < count; i++) {
		const struct command *command = tasks[i]->command;
		const struct change *change;

		vector_for_each(change, &tasks[i]->changes) {
			prefetch(change->before, 2 * CACHE_LINE);
			if (change->frees_host)
				prefetch(change->memory, sizeof(struct memory));
		}
		if (command) {
			prefetch(command->operation, sizeof(struct operation) + 3 * CACHE_LINE);
			prefetch(command->ends.items, 1);
		}
	}
	for (size_t i = 0; i < count; i++) {
		const struct operation *operation =
			tasks[i]->command ? tasks[i]->command->operation : NULL;

		for (size_t j = 0; operation && j < operation->object_count; j++)
			prefetch(operation->objects[j], 1);
	}
}

bool tasks_on_done(struct link *link, struct reader *body)
{
	struct worker *worker = container_of(link, struct worker, link);

	read_clock(worker, take_u64(body));
	for (size_t i = 0; body->left; i++) {
		const struct task_report *report;
		struct task *task;
		int64_t offset;

		if (i % PREFETCHED_REPORTS == 0 &&
		    body->left >= PREFETCHED_REPORTS * sizeof(*report))
			prefetch_tasks(worker, *body);
		report = take(body, struct task_report);
		if (!report || report->status > 0)
			return false;
		task = table_remove(&worker->tasks, report->id);
		if (!task)
			return false;
		if (report->status)
			link_post_id(worker_batch(worker), MSG_FORGET, task->id);
		if (report->printed && task->command)
			output_hold(task->command);
		offset = report->end ? worker->clock_offset : 0;
		finish(task, report->status, report->start + offset, report->end + offset);
	}
	trace_flush();
	return true;
}

void tasks_fail_all(struct worker *worker)
{
	struct table tasks = worker->tasks;
	struct task *task;

	worker->tasks = (struct table){};
	/* All of them first: ending one may place commands that look at the others. */
	table_for_each(task, &tasks)
		task->status = STATUS_LOST;
	table_for_each(task, &tasks)
		finish(task, STATUS_LOST, 0, 0);
	table_free(&tasks);
}
