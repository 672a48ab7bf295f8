// SPDX-License-Identifier: MIT
#include <pwd.h>
#include <stdlib.h>

#include "cli/ctl/tally.h"

static uint32_t find_uid(const char *name)
{
	const struct passwd *user = getpwnam(name);
	unsigned int uid;

	if (user)
		return user->pw_uid;
	if (!text_to_number(name, 0, UINT32_MAX, &uid))
		log_fatal("there is no user %s here; give a name or a uid", name);
	return uid;
}

/* A counter that has gone back belongs to something that has started again. */
static double growth(uint64_t now, uint64_t before)
{
	return (double)(now >= before ? now - before : now);
}

static void add_worker(struct use *use, const struct order_entry *worker,
		       const struct view *earlier)
{
	const struct order_entry *before = earlier ? view_find_entry(earlier, worker) : NULL;
	const struct usage *now = &worker->usage;
	double elapsed_ms = growth(now->age_ms, before ? before->usage.age_ms : 0);

	use->workers++;
	use->cpu_ms += now->cpu_ms;
	use->memory += now->memory;
	use->device_memory += now->device_memory;
	if (elapsed_ms)
		use->cpu_percent +=
			100 * growth(now->cpu_ms, before ? before->usage.cpu_ms : 0) / elapsed_ms;
}

static void add_traffic(struct device_tally *device, const struct order_entry *entry,
			const struct view *view, const struct view *earlier)
{
	const struct order_entry *before = earlier ? view_find_entry(earlier, entry) : NULL;
	const struct usage *now = &entry->usage;
	double seconds;

	device->traffic = now;
	if (!before)
		return;
	seconds = (double)(view->asked_ns - earlier->asked_ns) / 1e9;
	device->bytes_to_per_s =
		growth(now->bytes_to_device, before->usage.bytes_to_device) / seconds;
	device->bytes_from_per_s =
		growth(now->bytes_from_device, before->usage.bytes_from_device) / seconds;
}

static struct device_tally *find_device(struct tally *tally, const struct view_device *device)
{
	struct device_tally *found;

	vector_for_each(found, &tally->devices)
		if (found->device == device)
			return found;
	return NULL;
}

/* Entries come by user, then by job, and a job's application before its workers. */
static void add_to_job(struct tally *tally, const struct order_entry *worker,
		       const struct view *view, const struct view *earlier)
{
	const struct order_entry *previous = worker > view->entries.items ? worker - 1 : NULL;
	struct user_tally *user = tally->users.count ? vector_last(&tally->users) : NULL;
	struct job_tally *job = tally->jobs.count ? vector_last(&tally->jobs) : NULL;
	const struct usage *usage = &worker->usage;

	if (!user || user->uid != usage->uid)
		user = vector_push(&tally->users, (struct user_tally){ .uid = usage->uid });
	if (!job || job->uid != usage->uid || job->tag != usage->job) {
		job = vector_push(&tally->jobs, (struct job_tally){ .tag = usage->job,
								    .uid = usage->uid,
								    .workers = worker });
		if (previous && previous->usage.kind == USAGE_APPLICATION &&
		    previous->usage.uid == job->uid && previous->usage.job == job->tag) {
			job->application = previous;
			job->age_ms = previous->usage.age_ms;
		}
		user->jobs++;
	}
	job->age_ms = max_u64(job->age_ms, usage->age_ms);
	add_worker(&job->use, worker, earlier);
	add_worker(&user->use, worker, earlier);
}

static int compare_ages(const void *left, const void *right)
{
	const struct job_tally *a = left, *b = right;

	return (a->age_ms < b->age_ms) - (a->age_ms > b->age_ms);
}

void tally_up(struct tally *tally, const struct view *view, const struct view *earlier,
	      const char *user)
{
	uint32_t uid = user ? find_uid(user) : 0;
	const struct order_entry *entry;
	const struct view_device *device;
	const struct view_node *node;

	*tally = (struct tally){ 0 };
	vector_for_each(node, &view->nodes)
		vector_for_each(device, &node->devices)
			vector_push(&tally->devices,
				    (struct device_tally){ .node = node, .device = device });
	vector_for_each(entry, &view->entries) {
		struct device_tally *place = find_device(tally, view_device_of(view, entry));

		if (entry->usage.kind == USAGE_DEVICE && place)
			add_traffic(place, entry, view, earlier);
		if (entry->usage.kind != USAGE_WORKER || (user && entry->usage.uid != uid))
			continue;
		if (place)
			add_worker(&place->use, entry, earlier);
		add_to_job(tally, entry, view, earlier);
	}
	if (tally->jobs.count)
		qsort(tally->jobs.items, tally->jobs.count, sizeof(struct job_tally), compare_ages);
}

void tally_free(struct tally *tally)
{
	vector_free(&tally->devices);
	vector_free(&tally->jobs);
	vector_free(&tally->users);
}

void describe_reading(json_object *object, const struct reading *reading)
{
	if (reading->flags & SNUCL_CONDITION_LOAD)
		json_count(object, "load_percent", reading->load);
	if (reading->flags & SNUCL_CONDITION_TEMPERATURE)
		json_count(object, "temperature_celsius", reading->temperature);
	if (reading->flags & SNUCL_CONDITION_MEMORY_USED)
		json_count(object, "memory_used_bytes", reading->memory_used);
}

void describe_use(json_object *object, const struct use *use)
{
	json_count(object, "worker_count", use->workers);
	json_real(object, "cpu_percent", use->cpu_percent);
	json_count(object, "cpu_ms", use->cpu_ms);
	json_count(object, "resident_bytes", use->memory);
	json_count(object, "gpu_bytes", use->device_memory);
}

void describe_job(json_object *object, const struct job_tally *job, const struct view *view)
{
	json_object *workers;

	json_text(object, "job", job_word(job->tag).text);
	json_text(object, "user", user_word(job->uid).text);
	json_count(object, "uid", job->uid);
	json_count(object, "age_ms", job->age_ms);
	if (job->application) {
		json_text(object, "node", job->application->node);
		json_count(object, "pid", job->application->usage.pid);
		json_text(object, "command", job->application->usage.command);
	}
	describe_use(object, &job->use);
	workers = json_array(object, "workers");
	for (unsigned int i = 0; i < job->use.workers; i++) {
		const struct view_device *device = view_device_of(view, &job->workers[i]);
		json_object *worker = json_item(workers);

		json_text(worker, "node", job->workers[i].node);
		json_text(worker, "device", device ? device->label : "");
		json_count(worker, "pid", job->workers[i].usage.pid);
	}
}

void tell_unanswered(json_object *object, const struct view *view)
{
	json_object *nodes = object ? json_array(object, "unanswered") : NULL;
	const struct order_entry *entry;

	vector_for_each(entry, &view->entries) {
		json_object *node = entry->error && nodes ? json_item(nodes) : NULL;

		if (node) {
			json_text(node, "node", entry->node);
			json_text(node, "problem", entry->reason.text);
		} else if (entry->error) {
			log_error("jobs on %s are missing: %s", entry->node, entry->reason.text);
		}
	}
}
