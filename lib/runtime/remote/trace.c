// SPDX-License-Identifier: MIT
#include "runtime/remote/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/utf8.h"
#include "program/analysis/analysis.h"
#include "runtime/remote/stats.h"

#define WRITE_SIZE (64 * KiB)

/* A worker in the timeline. It outlives the worker. */
struct row {
	char *name;
	/* For each track of the timeline, when its last event ends. */
	vector(uint64_t) tracks;
};

static int file = -1;
static char *path;
/* A file of snuclrun's, whose removal says that events are missing. That needs no free space. */
static char *seal;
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

static void give_up(void)
{
	log_line("cannot write the trace %s: %m; it will lack this process's further events", path);
	if (seal)
		unlink(seal);
	if (file >= 0)
		close(file);
	file = -1;
}

/* Whole events only, so that the processes of one run can share the file. */
void trace_flush(void)
{
	for (size_t done = 0; file >= 0 && done < unwritten.size;) {
		ssize_t size = write(file, unwritten.data + done, unwritten.size - done);

		if (size >= 0)
			done += size;
		else if (errno != EINTR)
			give_up();
	}
	unwritten.size = 0;
}

static void put_json_text(struct bytes *out, const char *text)
{
	while (*text) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (!length)
			bytes_printf(out, "\\ufffd");
		else if (character < ' ' || character == '"' || character == '\\')
			bytes_printf(out, "\\u%04x", character);
		else
			bytes_append(out, text, length);
		text += length ?: 1;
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
	put_json_text(&unwritten, worker->name);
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

static void describe_transfer(struct bytes *out, const struct task *task, const char *cause)
{
	uint32_t id = task->holder->id;
	bool sends = task->type == ACTION_SEND;

	bytes_printf(out,
		     "\"cat\":\"transfer\",\"name\":\"transfer\",\"args\":{\"bytes\":%" PRIu64
		     ",\"from\":\"",
		     task->size);
	put_json_text(out, name_of(sends ? id : task->peer));
	bytes_printf(out, "\",\"to\":\"");
	put_json_text(out, name_of(sends ? task->peer : id));
	bytes_printf(out, "\",\"cause\":\"");
	put_json_text(out, cause);
	bytes_printf(out, "\"}");
}

static void describe_command(struct bytes *out, const struct task *task, const char *cause,
			     const struct launch_part *part)
{
	bytes_printf(out, "\"cat\":\"%s\",\"name\":\"",
		     task->type == ACTION_LAUNCH ? "kernel" : "command");
	put_json_text(out, cause);
	bytes_printf(out, "\"");
	if (part)
		bytes_printf(out,
			     ",\"args\":{\"launch\":%" PRIu64
			     ",\"dimension\":%u,\"first_group\":%" PRIu64 ",\"groups\":%" PRIu64
			     ",\"of\":%" PRIu64 "}",
			     task->serial, part->cut, part->first, part->count,
			     part->geometry->global[part->cut] / part->geometry->local[part->cut]);
}

/* The label is the end of the task's event. One that is not to be shown gets none. */
void trace_start_task(struct task *task, const struct draft *draft, const struct action *action)
{
	bool moves = task->type == ACTION_SEND || task->type == ACTION_RECEIVE;
	struct bytes label = {};

	if (file < 0 || task->type == ACTION_JOIN)
		return;
	if (!moves)
		describe_command(&label, task, draft->cause ?: "", action->part);
	/* A transfer between workers shows once, where it arrives. */
	else if (task->size && (!task->peer || task->type == ACTION_RECEIVE))
		describe_transfer(&label, task, draft->cause ?: "");
	task->label = label.data;
}

void trace_task(const struct task *task, int status, uint64_t start, uint64_t end)
{
	uint32_t id = task->holder->id;

	if (!task->label || status || file < 0)
		return;
	end = max_u64(start, end);
	bytes_printf(&unwritten,
		     "{\"ph\":\"X\",\"pid\":%u,\"tid\":%zu,\"ts\":%" PRIu64 ".%03" PRIu64
		     ",\"dur\":%" PRIu64 ".%03" PRIu64 ",",
		     process_of(id), 1 + free_track(row_of(id), start, end), start / 1000,
		     start % 1000, (end - start) / 1000, (end - start) % 1000);
	bytes_printf(&unwritten, "%s},\n", task->label);
	if (unwritten.size >= WRITE_SIZE)
		trace_flush();
}

static void finish_trace(void)
{
	/* A signal handler may exit in the midst of a call. */
	if (lock_is_held())
		return;
	runtime_lock();
	/* A sender's report may trail that of the last command. */
	runtime_poll();
	trace_flush();
	runtime_unlock();
}

void trace_after_fork(void)
{
	unwritten.size = 0;
	rows.count = 0;
}

static char *copy_variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? must_strdup(value) : NULL;
}

void trace_init(void)
{
	struct stat status;

	path = copy_variable("SNUCL_TRACE");
	if (!path)
		return;
	seal = copy_variable("SNUCL_RUN_TRACE_SEAL");
	file = above_standard_streams(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
	if (file < 0) {
		give_up();
		return;
	}
	if (!fstat(file, &status) && !status.st_size)
		write_fully(file, "[\n", 2);
	atexit(finish_trace);
}
