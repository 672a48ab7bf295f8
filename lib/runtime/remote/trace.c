// SPDX-License-Identifier: MIT
#include "runtime/remote/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"

#define WRITE_SIZE (64 * KiB)

/* What one worker did. It outlives the worker. */
struct tally {
	char *name;
	uint64_t kernels, kernel_ns, failures;
	uint64_t from_host, to_host, from_devices, to_devices;
	/* For each track of the timeline, when its last event ends. */
	vector(uint64_t) tracks;
};

static int file = -1;
static bool summarise;
static struct bytes unwritten;
/* By the worker's id. */
static vector(struct tally) tallies;

bool trace_enabled(void)
{
	return file >= 0 || summarise;
}

static struct tally *tally_of(uint32_t id)
{
	while (tallies.count <= id)
		vector_push(&tallies, (struct tally){});
	return &tallies.items[id];
}

static const char *name_of(uint32_t id)
{
	return id ? tally_of(id)->name : "host";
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
	if (!trace_enabled())
		return;
	tally_of(worker->id)->name = must_strdup(worker->name);
	if (file < 0)
		return;
	bytes_printf(&unwritten,
		     "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"",
		     process_of(worker->id));
	put_json_text(worker->name);
	bytes_printf(&unwritten, "\"}},\n");
}

/* Events of one track must not overlap. */
static size_t free_track(struct tally *tally, uint64_t start, uint64_t end)
{
	uint64_t *track;

	vector_for_each(track, &tally->tracks) {
		if (*track <= start) {
			*track = end;
			return track - tally->tracks.items;
		}
	}
	vector_push(&tally->tracks, end);
	return tally->tracks.count - 1;
}

static void put_event(const struct task *task, uint64_t start, uint64_t end)
{
	uint32_t id = task->holder->id;
	bool sends = task->type == ACTION_SEND;

	bytes_printf(&unwritten,
		     "{\"ph\":\"X\",\"pid\":%u,\"tid\":%zu,\"ts\":%" PRIu64 ".%03" PRIu64
		     ",\"dur\":%" PRIu64 ".%03" PRIu64 ",",
		     process_of(id), 1 + free_track(tally_of(id), start, end), start / 1000,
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
	struct tally *tally;

	if (!trace_enabled())
		return;
	tally = tally_of(task->holder->id);
	if (status) {
		tally->failures++;
		return;
	}
	end = max_u64(start, end);
	if (task->type == ACTION_LAUNCH) {
		tally->kernels++;
		tally->kernel_ns += end - start;
	} else if (task->type == ACTION_SEND) {
		*(with_host ? &tally->to_host : &tally->to_devices) += task->size;
	} else if (task->type == ACTION_RECEIVE) {
		*(with_host ? &tally->from_host : &tally->from_devices) += task->size;
	}
	/* A transfer between workers shows once, where it arrives. */
	if (file >= 0 && task->type != ACTION_JOIN &&
	    (!moves || (task->size && (with_host || task->type == ACTION_RECEIVE))))
		put_event(task, start, end);
}

static void print_summary(void)
{
	struct tally *tally;

	log_line("%-20s %8s %10s %12s %12s %12s %12s %6s", "device", "kernels", "busy ms",
		 "from host", "to host", "from devices", "to devices", "failed");
	vector_for_each(tally, &tallies)
		if (tally->name)
			log_line("%-20s %8" PRIu64 " %10.1f %12" PRIu64 " %12" PRIu64 " %12" PRIu64
				 " %12" PRIu64 " %6" PRIu64,
				 tally->name, tally->kernels, (double)tally->kernel_ns / 1e6,
				 tally->from_host, tally->to_host, tally->from_devices,
				 tally->to_devices, tally->failures);
	log_line("traffic is in bytes; the program waited for the network %" PRIu64 " times",
		 runtime_wait_count());
}

static void finish_trace(void)
{
	/* A signal handler may exit in the midst of a call. */
	if (lock_is_held())
		return;
	runtime_lock();
	/* A sender's report may trail that of the last command. */
	runtime_poll();
	if (file >= 0)
		write_events();
	if (summarise && tallies.count)
		print_summary();
	runtime_unlock();
}

void trace_after_fork(void)
{
	unwritten.size = 0;
	tallies.count = 0;
}

void trace_init(void)
{
	const char *path = secure_getenv("SNUCL_TRACE"), *stats = getenv("SNUCL_STATS");
	struct stat status;

	summarise = stats && *stats && strcmp(stats, "0") != 0;
	if (path && *path) {
		file = above_standard_streams(
			open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
		if (file < 0)
			log_line("cannot write the trace %s: %m", path);
		else if (!fstat(file, &status) && !status.st_size)
			write_fully(file, "[\n", 2);
	}
	if (trace_enabled())
		atexit(finish_trace);
}
