// SPDX-License-Identifier: MIT
/* Holds tasks until their dependencies are met, and reports their ends. */
#include "worker/task.h"

#include <stdlib.h>
#include <string.h>

#define MAX_MERGED_REPORTS 256

/* Unfinished tasks, and failed ones until the library says to forget them. */
static struct table tasks;
static struct list ready_tasks = LIST_INIT(ready_tasks);
static vector(struct task_report) reports;
static bool reports_due;

static cl_int enqueue_marker(struct task *task)
{
	return CL_SUCCESS;
}

static cl_int (*const enqueue_functions[TASK_COUNT])(struct task *task) = {
	[TASK_MARKER] = enqueue_marker,	      [TASK_SEND] = enqueue_inline_move,
	[TASK_RECEIVE] = enqueue_inline_move, [TASK_COPY] = enqueue_copy,
	[TASK_FILL] = enqueue_fill,	      [TASK_LAUNCH] = enqueue_launch,
	[TASK_RESERVE] = enqueue_reserve,
};

static bool is_move(const struct task *task)
{
	return task->header.op == TASK_SEND || task->header.op == TASK_RECEIVE;
}

static bool runs_on_lane(const struct task *task)
{
	return task->is_inline || (task->queue && !is_move(task));
}

/* A lane keeps order by itself, so @waiter need not wait for the end of @task. */
static bool can_run_behind(const struct task *waiter, const struct task *task)
{
	return task->submitted && waiter->queue == task->queue && runs_on_lane(waiter) &&
	       (!waiter->lane || waiter->lane == task->lane) && !lane_is_deep(task->lane);
}

static bool only_its_lane_waits(const struct task *task)
{
	struct dependency *dependency;

	list_for_each(dependency, &task->waiters, node)
		if (dependency->waiter->queue != task->queue || !runs_on_lane(dependency->waiter))
			return false;
	return !list_empty(&task->waiters);
}

/* On a GPU, an event costs half as much again as a small launch. */
cl_event *task_event(struct task *task)
{
	task->submission.unmarked = !task->header.flags && !task->prints &&
				    task->lane->unmarked < MAX_UNMARKED &&
				    only_its_lane_waits(task);
	return task->submission.unmarked ? NULL : &task->submission.event;
}

static void inherit(struct task *waiter, const struct task *task, enum dependency_kind kind)
{
	waiter->submission.status =
		status_inherit(waiter->submission.status, kind, task->submission.status);
	if (!task->finished && !waiter->lane) {
		waiter->lane = task->lane;
		waiter->known_faults = task->lane->faults;
	}
}

static void count_down(struct task *task)
{
	if (!--task->unmet)
		list_append(&ready_tasks, &task->ready);
}

static void release_waiters(struct task *task)
{
	struct dependency *dependency;

	list_for_each(dependency, &task->waiters, node) {
		if (task->finished || can_run_behind(dependency->waiter, task)) {
			list_remove(&dependency->node);
			inherit(dependency->waiter, task, dependency->kind);
			count_down(dependency->waiter);
		} else {
			task->submission.awaited = true;
		}
	}
}

static void depend(struct task *waiter, struct dependency *dependency, uint64_t word)
{
	enum dependency_kind kind = word % (1 << DEPENDENCY_KIND_BITS);
	struct task *task = table_get(&tasks, word >> DEPENDENCY_KIND_BITS);

	if (!task)
		return;
	if (task->finished || can_run_behind(waiter, task)) {
		inherit(waiter, task, kind);
		return;
	}
	*dependency = (struct dependency){ .waiter = waiter, .kind = kind };
	list_append(&task->waiters, &dependency->node);
	task->submission.awaited |= task->submitted;
	waiter->unmet++;
}

static struct task *create_task(const struct msg_task *header, const struct reader *body)
{
	size_t size =
		sizeof(struct task) + header->dependencies * sizeof(struct dependency) + body->left;
	struct task *task = pool_take_from(&worker.pool, size);

	*task = (struct task){
		.size = size,
		.header = *header,
		.queue = queue_find(header->queue),
		.submission = { .status = header->status, .awaited = header->flags & TASK_WATCHED },
	};
	task->body =
		reader_of(memcpy(task->dependencies + header->dependencies, body->at, body->left),
			  body->left);
	list_init(&task->waiters);
	return task;
}

static void free_task(struct task *task)
{
	pool_give_to(&worker.pool, task, task->size);
}

bool on_task(struct link *link, struct reader *body)
{
	const struct msg_task *header = take(body, struct msg_task);
	size_t count = header ? header->dependencies : 0;
	const uint64_t *words = take_field(body, count * sizeof(*words));
	struct task *task;

	if (!header || !words || header->op >= TASK_COUNT || header->status > 0 ||
	    table_get(&tasks, header->id))
		return false;
	task = create_task(header, body);
	if (!task->queue && !is_move(task) && header->op != TASK_MARKER) {
		free_task(task);
		return false;
	}
	if (task->queue && is_move(task))
		move_try_inline(task);
	if (task->queue && runs_on_lane(task))
		task->queue->object.users++;

	task->unmet = 1;
	for (size_t i = 0; i < count; i++)
		depend(task, &task->dependencies[i], words[i]);
	table_add(&tasks, header->id, task);
	count_down(task);
	return true;
}

bool on_forget(struct link *link, struct reader *body)
{
	uint64_t id = take_u64(body);
	struct task *task = table_get(&tasks, id);

	if (!task || !task->finished)
		return false;
	free_task(table_remove(&tasks, id));
	return true;
}

static cl_ulong event_time(cl_event event, cl_profiling_info name)
{
	cl_ulong time = 0;

	cl->clGetEventProfilingInfo(event, name, sizeof(time), &time, NULL);
	return time;
}

static void time_task(const struct task *task, struct task_report *report)
{
	cl_event event = task->submission.event;

	if (event && task->queue->profiling) {
		/* The moment of queueing is known on both clocks. */
		uint64_t offset = task->started_at - event_time(event, CL_PROFILING_COMMAND_QUEUED);

		report->start = event_time(event, CL_PROFILING_COMMAND_START) + offset;
		report->end = event_time(event, CL_PROFILING_COMMAND_END) + offset;
	} else {
		report->end = monotonic_ns();
		report->start = task->header.op == TASK_MARKER ? report->end : task->started_at;
	}
}

void task_finish(struct task *task, cl_int status)
{
	struct task_report report = { .id = task->header.id, .status = status };

	if (task->prints && !status) {
		/* Some drivers print only when someone waits. */
		cl->clWaitForEvents(1, &task->submission.event);
		report.printed = true;
		output_expect();
	}
	if ((task->header.flags & TASK_TIMED) && !status)
		time_task(task, &report);
	vector_push(&reports, report);
	/* Any other report can ride with that of a later task on the lane. */
	reports_due |= (task->header.flags & TASK_WATCHED) || !task->lane ||
		       list_empty(&task->lane->submissions);

	task->finished = true;
	task->submission.status = status;
	release_waiters(task);
	if (task->is_inline)
		move_end_inline(task, status);
	if (runs_on_lane(task))
		task->queue->object.users--;
	objects_let_go(&task->held);
	if (!status)
		free_task(table_remove(&tasks, task->header.id));
}

static void left_lane(struct submission *submission)
{
	task_finish(container_of(submission, struct task, submission), submission->status);
}

static void submit(struct task *task)
{
	struct submission *submission = &task->submission;

	if (!task->lane)
		task->lane = queue_pick_lane(task->queue);
	else if (task->known_faults != task->lane->faults)
		submission->status = status_worse(submission->status, task->lane->fault);
	if (!submission->status) {
		submission->status = task->lane->handle ? enqueue_functions[task->header.op](task) :
							  unstarted(CL_OUT_OF_RESOURCES);
		if (submission->status)
			notice("the driver refused a command: error %d",
			       status_error(submission->status));
	}
	if (!submission->event && !submission->unmarked && list_empty(&task->lane->submissions)) {
		task_finish(task, submission->status);
		return;
	}
	submission->done = left_lane;
	lane_submit(task->lane, submission);
	task->submitted = true;
	release_waiters(task);
}

void tasks_run(void)
{
	while (!list_empty(&ready_tasks)) {
		struct task *task = list_pop(&ready_tasks, struct task, ready);

		if (task->header.flags & TASK_TIMED)
			task->started_at = monotonic_ns();
		if (runs_on_lane(task))
			submit(task);
		else if (is_move(task))
			move_start(task);
		else
			task_finish(task, task->submission.status);
	}
}

void tasks_report(void)
{
	struct bytes *out;

	if (!reports_due && reports.count < MAX_MERGED_REPORTS)
		return;
	output_forward();
	out = link_begin(worker.application, MSG_DONE);
	put_u64(out, monotonic_ns());
	bytes_append(out, reports.items, reports.count * sizeof(*reports.items));
	link_end(worker.application);
	reports.count = 0;
	reports_due = false;
}
