/* SPDX-License-Identifier: MIT */
/* The nodes' reports, summed by device, job and user. It points into its view. */
#ifndef SNUCL_CLI_CTL_TALLY_H
#define SNUCL_CLI_CTL_TALLY_H

#include "cli/ctl/output.h"
#include "cli/ctl/view.h"

/* Of workers alone. */
struct use {
	unsigned int workers;
	uint64_t cpu_ms, memory, device_memory;
	/* 100 is one core: since the earlier view, or else since each worker began. */
	double cpu_percent;
};

struct device_tally {
	const struct view_node *node;
	const struct view_device *device;
	struct use use;
	/* NULL where its node has no module. */
	const struct usage *traffic;
	double bytes_to_per_s, bytes_from_per_s;
};

struct job_tally {
	uint64_t tag, age_ms;
	uint32_t uid;
	/* NULL if its node is not listed here, or did not answer. */
	const struct order_entry *application;
	/* There are use.workers of them. */
	const struct order_entry *workers;
	struct use use;
};

struct user_tally {
	uint32_t uid;
	unsigned int jobs;
	struct use use;
};

struct tally {
	vector(struct device_tally) devices;
	vector(struct job_tally) jobs;
	vector(struct user_tally) users;
};

/* @earlier and @user, a name or a number, may be NULL. Jobs come oldest first. */
void tally_up(struct tally *tally, const struct view *view, const struct view *earlier,
	      const char *user);
void tally_free(struct tally *tally);

void describe_reading(json_object *object, const struct reading *reading);
void describe_use(json_object *object, const struct use *use);
void describe_job(json_object *object, const struct job_tally *job, const struct view *view);

/* Names the nodes whose reports are missing: in @object, or if that is NULL on standard error. */
void tell_unanswered(json_object *object, const struct view *view);

#endif
