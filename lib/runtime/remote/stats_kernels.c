// SPDX-License-Identifier: MIT
#include "runtime/remote/stats_kernels.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/table.h"

/* Further kernels share one row, and further reasons of a kernel one line. */
#define MAX_KERNELS 1000
#define MAX_REASONS 8
#define OTHER_KERNELS "(other kernels)"
#define OTHER_REASONS "other reasons"
/* A longer name gets a line of its own. */
#define NAME_WIDTH 20
/* A shorter launch seldom repays the messages that splitting it takes. */
#define PROMISING_NS 1000000

struct reason {
	char *text;
	uint32_t line;
	uint64_t launches;
};

struct kernel_row {
	char *name;
	uint64_t launches, split, failed, bytes_moved;
	/* Summed over the launches: the time of the slowest member, and that of all members. */
	uint64_t longest_ns, busy_ns;
	vector(struct reason) reasons;
};

struct member_time {
	uint32_t worker_id;
	uint64_t ns;
};

DEFINE_VECTOR(member_times, struct member_time);

static vector(struct kernel_row) rows;
/* The member_times of launches that have not ended, by their serials. */
static struct table unended;
static struct kernel_totals totals;

void kernel_stats_add_time(const struct command *command, uint32_t worker_id, uint64_t ns)
{
	struct member_times *times = table_get(&unended, command->serial);
	struct member_time *time;

	if (!times) {
		times = must_zalloc(sizeof(*times));
		table_add(&unended, command->serial, times);
	}
	vector_for_each(time, times) {
		if (time->worker_id == worker_id) {
			time->ns += ns;
			return;
		}
	}
	vector_push(times, (struct member_time){ worker_id, ns });
}

static void free_times(struct member_times *times)
{
	vector_free(times);
	free(times);
}

/* Returns the time of all members. */
static uint64_t take_times(struct kernel_row *row, const struct command *command)
{
	struct member_times *times = table_remove(&unended, command->serial);
	uint64_t longest = 0, sum = 0;
	struct member_time *time;

	if (!times)
		return 0;
	vector_for_each(time, times) {
		longest = max_u64(longest, time->ns);
		sum += time->ns;
	}
	free_times(times);
	row->longest_ns += longest;
	row->busy_ns += sum;
	return sum;
}

static struct kernel_row *row_of(const char *name)
{
	struct kernel_row *row;

	vector_for_each(row, &rows)
		if (!strcmp(row->name, name))
			return row;
	if (rows.count > MAX_KERNELS)
		return vector_last(&rows);
	if (rows.count == MAX_KERNELS)
		name = OTHER_KERNELS;
	return vector_push(&rows, (struct kernel_row){ .name = must_strdup(name) });
}

static struct reason *reason_of(struct kernel_row *row, struct cause cause)
{
	struct reason *reason;

	vector_for_each(reason, &row->reasons)
		if (reason->line == cause.line && !strcmp(reason->text, cause.text))
			return reason;
	if (row->reasons.count > MAX_REASONS)
		return vector_last(&row->reasons);
	if (row->reasons.count == MAX_REASONS)
		cause = (struct cause){ OTHER_REASONS, 0 };
	return vector_push(&row->reasons,
			   (struct reason){ must_strdup(cause.text), cause.line, 0 });
}

static bool may_have_several_groups(const struct launch_geometry *geometry)
{
	for (unsigned int i = 0; i < geometry->dimensions; i++)
		if (geometry->global[i] > max_u64(geometry->local[i], 1))
			return true;
	return false;
}

void kernel_stats_add_launch(const struct command *command)
{
	const struct operation *operation = command->operation;
	const struct tally *tally = &command->tally;
	struct kernel_row *row = row_of(operation->name);
	uint64_t busy_ns = take_times(row, command);

	row->launches++;
	row->failed += command->status < 0;
	row->bytes_moved += tally->bytes_moved;
	totals.launches++;
	totals.busy_ns += busy_ns;
	if (busy_ns >= PROMISING_NS && may_have_several_groups(&operation->launch.geometry))
		totals.promising_ns += busy_ns;
	if (tally->members > 1) {
		row->split++;
		totals.split_ns += busy_ns;
	} else if (tally->whole.text) {
		reason_of(row, tally->whole)->launches++;
	}
}

const struct kernel_totals *kernel_stats_totals(void)
{
	return &totals;
}

static int busiest_first(const void *left, const void *right)
{
	const struct kernel_row *a = left, *b = right;

	if (a->busy_ns != b->busy_ns)
		return a->busy_ns > b->busy_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void print_row(const struct kernel_row *row)
{
	bool fits = strlen(row->name) <= NAME_WIDTH;
	const struct reason *reason;

	if (!fits)
		log_line("%s", row->name);
	log_line("%-*s %8" PRIu64 " %10" PRIu64 " %12.1f %12.1f %12" PRIu64, NAME_WIDTH,
		 fits ? row->name : "", row->launches, row->split, (double)row->longest_ns / 1e6,
		 (double)row->busy_ns / 1e6, row->bytes_moved);
	vector_for_each(reason, &row->reasons) {
		char line[32] = "";

		if (reason->line)
			snprintf(line, sizeof(line), " (line %" PRIu32 ")", reason->line);
		log_line("  %" PRIu64 " ran whole: %s%s", reason->launches, reason->text, line);
	}
	if (row->failed)
		log_line("  %" PRIu64 " failed", row->failed);
}

void kernel_stats_print(void)
{
	const struct kernel_row *row;

	if (!rows.count)
		return;
	qsort(rows.items, rows.count, sizeof(*rows.items), busiest_first);
	log_line("%-*s %8s %10s %12s %12s %12s", NAME_WIDTH, "kernel", "launches", "split",
		 "time ms", "busy ms", "bytes moved");
	vector_for_each(row, &rows)
		print_row(row);
}

void kernel_stats_clear(void)
{
	struct member_times *times;
	struct kernel_row *row;
	struct reason *reason;

	vector_for_each(row, &rows) {
		vector_for_each(reason, &row->reasons)
			free(reason->text);
		vector_free(&row->reasons);
		free(row->name);
	}
	vector_free(&rows);
	table_for_each(times, &unended)
		free_times(times);
	table_free(&unended);
	totals = (struct kernel_totals){};
}
