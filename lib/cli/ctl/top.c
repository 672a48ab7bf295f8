// SPDX-License-Identifier: MIT
/* snuclctl top: each update is the difference between two reports. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/tally.h"

#define DEFAULT_INTERVAL_S 2
#define CLEAR_SCREEN "\033[H\033[2J"
#define USE_TITLES "WORKERS\tCPU%%\tRESIDENT\tGPU-MEMORY"

static void add_use(struct table *table, const struct use *use)
{
	table_add(table, "%u\t%.0f\t%s\t%s", use->workers, use->cpu_percent,
		  size_word(use->memory).text,
		  use->device_memory ? size_word(use->device_memory).text : "-");
}

static void add_reading(struct table *table, const struct reading *reading)
{
	table_add(table, "\t%s",
		  reading->flags & SNUCL_CONDITION_MEMORY_USED ?
			  size_word(reading->memory_used).text :
			  "-");
	if (reading->flags & SNUCL_CONDITION_LOAD)
		table_add(table, "\t%u", reading->load);
	else
		table_add(table, "\t-");
	if (reading->flags & SNUCL_CONDITION_TEMPERATURE)
		table_add(table, "\t%uC", reading->temperature);
	else
		table_add(table, "\t-");
}

static void print_devices(const struct tally *tally)
{
	const struct device_tally *row;
	struct table table = { 0 };

	table_add(
		&table,
		"DEVICE\tSTATE\tWORKERS\tCPU%%\tRESIDENT\tGPU-MEMORY\tGPU%%\tHEAT\tIN/S\tOUT/S\n");
	vector_for_each(row, &tally->devices) {
		table_add(&table, "%s/%s\t%s\t%u\t%.0f\t%s", row->node->name, row->device->label,
			  node_state_word(row->node), row->use.workers, row->use.cpu_percent,
			  size_word(row->use.memory).text);
		add_reading(&table, &row->device->status.reading);
		if (row->traffic)
			table_add(&table, "\t%s\t%s\n",
				  size_word((uint64_t)row->bytes_to_per_s).text,
				  size_word((uint64_t)row->bytes_from_per_s).text);
		else
			table_add(&table, "\t-\t-\n");
	}
	table_print(&table);
}

static void print_jobs(const struct tally *tally)
{
	const struct job_tally *job;
	struct table table = { 0 };

	table_add(&table, "JOB\tUSER\tCOMMAND\tAGE\t" USE_TITLES "\n");
	vector_for_each(job, &tally->jobs) {
		table_add(&table, "%s\t%s\t%s\t%s\t", job_word(job->tag).text,
			  user_word(job->uid).text,
			  job->application ? job->application->usage.command : "?",
			  duration_word(job->age_ms).text);
		add_use(&table, &job->use);
		table_add(&table, "\n");
	}
	table_print(&table);
}

static void print_users(const struct tally *tally)
{
	const struct user_tally *user;
	struct table table = { 0 };

	table_add(&table, "USER\tJOBS\t" USE_TITLES "\n");
	vector_for_each(user, &tally->users) {
		table_add(&table, "%s\t%u\t", user_word(user->uid).text, user->jobs);
		add_use(&table, &user->use);
		table_add(&table, "\n");
	}
	table_print(&table);
}

static void print_tables(const struct tally *tally, const struct view *view, bool live)
{
	if (live)
		fputs(CLEAR_SCREEN, stdout);
	print_devices(tally);
	putchar('\n');
	print_jobs(tally);
	putchar('\n');
	print_users(tally);
	putchar('\n');
	fflush(stdout);
	tell_unanswered(NULL, view);
}

static void describe_device(json_object *object, const struct device_tally *row)
{
	json_text(object, "node", row->node->name);
	json_text(object, "device", row->device->label);
	json_text(object, "state", node_state_word(row->node));
	describe_use(object, &row->use);
	describe_reading(object, &row->device->status.reading);
	if (row->traffic) {
		json_real(object, "bytes_to_device_per_s", row->bytes_to_per_s);
		json_real(object, "bytes_from_device_per_s", row->bytes_from_per_s);
	}
}

static void describe_user(json_object *object, const struct user_tally *user)
{
	json_text(object, "user", user_word(user->uid).text);
	json_count(object, "uid", user->uid);
	json_count(object, "job_count", user->jobs);
	describe_use(object, &user->use);
}

static void print_json(const struct tally *tally, const struct view *view)
{
	json_object *top = must(json_object_new_object()), *devices = json_array(top, "devices");
	json_object *jobs = json_array(top, "jobs"), *users = json_array(top, "users");
	const struct device_tally *device;
	const struct user_tally *user;
	const struct job_tally *job;

	vector_for_each(device, &tally->devices)
		describe_device(json_item(devices), device);
	vector_for_each(job, &tally->jobs)
		describe_job(json_item(jobs), job, view);
	vector_for_each(user, &tally->users)
		describe_user(json_item(users), user);
	tell_unanswered(top, view);
	json_print(top);
}

int run_top(const struct invocation *invocation)
{
	bool live = isatty(STDOUT_FILENO) && !invocation->json && !invocation->count;
	struct view earlier, view;

	view_open(&earlier);
	view_ask_usage(&earlier);
	for (unsigned int done = 0;
	     (live || done < max_u64(invocation->count, 1)) && !fflush(stdout); done++) {
		struct tally tally;

		sleep(invocation->interval_s ? invocation->interval_s :
		      done		     ? DEFAULT_INTERVAL_S :
					       1);
		view_open(&view);
		view_ask_usage(&view);
		tally_up(&tally, &view, &earlier, invocation->user);
		if (invocation->json)
			print_json(&tally, &view);
		else
			print_tables(&tally, &view, live);
		tally_free(&tally);
		view_close(&earlier);
		earlier = view;
	}
	view_close(&earlier);
	return EXIT_SUCCESS;
}
