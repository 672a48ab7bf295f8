// SPDX-License-Identifier: MIT
#include "runtime/remote/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "runtime/remote/stats.h"

#define WRITE_SIZE (64 * KiB)

/* A worker in the timeline. It outlives the worker. */
struct row {
	char *name;
	/* For each track of the timeline, when its last event ends. */
	vector(uint64_t) tracks;
};

static int file = -1;
static struct bytes unwritten;
/* By the worker's id. */
static vector(struct row) rows;

bool trace_enabled(void)
{
	return file >= 0 || stats_enabled();
}

static struct row *row_of(uint32_t id)
{
	while (rows.count <= id)
		vector_push(&rows, (struct row){});
	return &rows.items[id];
}

static const char *name_of(uint32_t id)
{
	return id ? row_of(id)->name : "host";
}

/* Whole events only, so that the processes of one run can share the file. */
static void write_events(void)
{
	write_fully(file, unwritten.data, unwritten.size);
	unwritten.size = 0;
}

static void put_json_text(const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			bytes_printf(&unwritten, "\\u%04x", *c);
		else
			bytes_append(&unwritten, c, 1);
	}
}

/* A device shows as a process. Viewers want a positive 32-bit number for it. */
static unsigned int process_of(uint32_t id)
{
	return (getpid() % (1 << 21)) << 10 | id % (1 << 10);
}

void trace_worker(const struct holder *worker)
{
	if (file < 0)
		return;
	row_of(worker->id)->name = must_strdup(worker->name);
	bytes_printf(&unwritten,
		     "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"",
		     process_of(worker->id));
	put_json_text(worker->name);
	bytes_printf(&unwritten, "\"}},\n");
}

/* Events of one track must not overlap. */
static size_t free_track(struct row *row, uint64_t start, uint64_t end)
{
	uint64_t *track;

	vector_for_each(track, &row->tracks) {
		if (*track <= start) {
			*track = end;
			return track - row->tracks.items;
		}
	}
	vector_push(&row->tracks, end);
	return row->tracks.count - 1;
}

static void put_event(const struct task *task, uint64_t start, uint64_t end)
{
	uint32_t id = task->holder->id;
	bool sends = task->type == ACTION_SEND;

	bytes_printf(&unwritten,
		     "{\"ph\":\"X\",\"pid\":%u,\"tid\":%zu,\"ts\":%" PRIu64 ".%03" PRIu64
		     ",\"dur\":%" PRIu64 ".%03" PRIu64 ",",
		     process_of(id), 1 + free_track(row_of(id), start, end), start / 1000,
		     start % 1000, (end - start) / 1000, (end - start) % 1000);
	if (task->size) {
		bytes_printf(
			&unwritten,
			"\"cat\":\"transfer\",\"name\":\"transfer\",\"args\":{\"bytes\":%" PRIu64
			",\"from\":\"",
			task->size);
		put_json_text(name_of(sends ? id : task->peer));
		bytes_printf(&unwritten, "\",\"to\":\"");
		put_json_text(name_of(sends ? task->peer : id));
		bytes_printf(&unwritten, "\",\"cause\":\"");
	} else {
		bytes_printf(&unwritten, "\"cat\":\"%s\",\"name\":\"",
			     task->type == ACTION_LAUNCH ? "kernel" : "command");
	}
	put_json_text(task->label);
	bytes_printf(&unwritten, task->size ? "\"}},\n" : "\"},\n");
	if (unwritten.size >= WRITE_SIZE)
		write_events();
}

void trace_task(const struct task *task, int status, uint64_t start, uint64_t end)
{
	bool moves = task->type == ACTION_SEND || task->type == ACTION_RECEIVE;
	bool with_host = !task->peer;

	if (file < 0 || status || task->type == ACTION_JOIN)
		return;
	/* A transfer between workers shows once, where it arrives. */
	if (!moves || (task->size && (with_host || task->type == ACTION_RECEIVE)))
		put_event(task, start, max_u64(start, end));
}

static void finish_trace(void)
{
	/* A signal handler may exit in the midst of a call. */
	if (lock_is_held())
		return;
	runtime_lock();
	/* A sender's report may trail that of the last command. */
	runtime_poll();
	write_events();
	runtime_unlock();
}

void trace_after_fork(void)
{
	unwritten.size = 0;
	rows.count = 0;
}

void trace_init(void)
{
	const char *path = secure_getenv("SNUCL_TRACE");
	struct stat status;

	if (path && *path) {
		file = above_standard_streams(
			open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
		if (file < 0)
			log_line("cannot write the trace %s: %m", path);
		else if (!fstat(file, &status) && !status.st_size)
			write_fully(file, "[\n", 2);
	}
	if (file >= 0)
		atexit(finish_trace);
}
