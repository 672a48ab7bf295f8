// SPDX-License-Identifier: MIT
/* snuclctl jobs and kill. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/tally.h"

#define MAX_DEVICES_SHOWN 4
#define MIN_TAG_DIGITS 4

static void add_row(struct table *table, const struct job_tally *job, const struct view *view)
{
	const struct order_entry *application = job->application;

	table_add(table, "%s\t%s\t", job_word(job->tag).text, user_word(job->uid).text);
	if (application)
		table_add(table, "%s\t%u\t%s\t", application->node, application->usage.pid,
			  application->usage.command);
	else
		table_add(table, "?\t?\t?\t");
	table_add(table, "%s\t%s\t%s\t", duration_word(job->age_ms).text,
		  duration_word(job->use.cpu_ms).text, size_word(job->use.memory).text);
	for (unsigned int i = 0; i < min_u64(job->use.workers, MAX_DEVICES_SHOWN); i++) {
		const struct view_device *device = view_device_of(view, &job->workers[i]);

		table_add(table, "%s%s/%s", i ? " " : "", job->workers[i].node,
			  device ? device->label : "?");
	}
	if (job->use.workers > MAX_DEVICES_SHOWN)
		table_add(table, " and %u more", job->use.workers - MAX_DEVICES_SHOWN);
	table_add(table, "\n");
}

static void print_table(const struct tally *tally, const struct view *view)
{
	const struct job_tally *job;
	struct table table = { 0 };

	table_add(&table, "JOB\tUSER\tNODE\tPID\tCOMMAND\tAGE\tCPU-TIME\tRESIDENT\tDEVICES\n");
	vector_for_each(job, &tally->jobs)
		add_row(&table, job, view);
	table_print(&table);
	tell_unanswered(NULL, view);
}

static void print_json(const struct tally *tally, const struct view *view)
{
	json_object *top = must(json_object_new_object()), *jobs = json_array(top, "jobs");
	const struct job_tally *job;

	vector_for_each(job, &tally->jobs)
		describe_job(json_item(jobs), job, view);
	tell_unanswered(top, view);
	json_print(top);
}

int run_jobs(const struct invocation *invocation)
{
	struct tally tally;
	struct view view;

	view_open(&view);
	view_ask_usage(&view);
	tally_up(&tally, &view, NULL, invocation->user);
	if (invocation->json)
		print_json(&tally, &view);
	else
		print_table(&tally, &view);
	tally_free(&tally);
	view_close(&view);
	return EXIT_SUCCESS;
}

static const struct job_tally *find_job(const struct tally *tally, const char *start)
{
	const struct job_tally *job, *found = NULL;

	vector_for_each(job, &tally->jobs) {
		if (strncasecmp(job_word(job->tag).text, start, strlen(start)) != 0)
			continue;
		if (found)
			log_fatal("%s fits several jobs; give more digits, or --user", start);
		found = job;
	}
	if (!found)
		log_fatal("there is no job %s; snuclctl jobs lists them", start);
	return found;
}

static bool runs_on(const struct job_tally *job, const char *node)
{
	for (unsigned int i = 0; i < job->use.workers; i++)
		if (!strcmp(job->workers[i].node, node))
			return true;
	return job->application && !strcmp(job->application->node, node);
}

/* Every node gets the order, as the job may have grown since the report. */
static bool kill_job(const struct job_tally *job, const struct view *view)
{
	struct order order = { .verb = ORDER_KILL, .uid = job->uid, .job = job->tag };
	struct order_entries outcomes = view_give_order(view, "", order);
	const struct order_entry *outcome;
	bool whole = true;

	vector_for_each(outcome, &outcomes) {
		if (!outcome->error || !runs_on(job, outcome->node))
			continue;
		log_error("job %s may live on at %s: %s", job_word(job->tag).text, outcome->node,
			  outcome->reason.text);
		whole = false;
	}
	vector_free(&outcomes);
	return whole;
}

int run_kill(const struct invocation *invocation)
{
	const struct job_tally *job;
	struct tally tally;
	struct view view;
	bool whole = true;

	if (!invocation->words[0] && !invocation->user)
		misuse("a job or --user must follow", "kill");
	for (char **word = invocation->words; *word; word++)
		if (strlen(*word) < MIN_TAG_DIGITS || strlen(*word) > JOB_TAG_DIGITS ||
		    (*word)[strspn(*word, "0123456789abcdefABCDEF")])
			misuse("a job is 4 to 12 hexadecimal digits, not", *word);
	view_open(&view);
	view_ask_usage(&view);
	tally_up(&tally, &view, NULL, invocation->user);

	tell_unanswered(NULL, &view);
	/* One mistyped job kills none. */
	for (char **word = invocation->words; *word; word++)
		find_job(&tally, *word);
	for (char **word = invocation->words; *word; word++)
		whole &= kill_job(find_job(&tally, *word), &view);
	if (!invocation->words[0])
		vector_for_each(job, &tally.jobs)
			whole &= kill_job(job, &view);
	tally_free(&tally);
	view_close(&view);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
