// SPDX-License-Identifier: MIT
#include "runtime/remote/connect.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "runtime/guest.h"
#include "runtime/remote/worker.h"

/* Each start is a wait for some node's daemon. */
#define MAX_SIDE_BY_SIDE 64

struct dialling {
	struct hardware *hardware;
	uint32_t id;
	int error;
	struct fabric_channel *channel;
};

struct diallings {
	vector(struct dialling) all;
	atomic_size_t next;
};

static uint8_t job[SNUCL_JOB_SIZE];
static bool job_named;
static uint32_t last_worker_id;

const uint8_t *job_name(void)
{
	return job;
}

const char *device_type_name(uint32_t type)
{
	if (type == SNUCL_DEVICE_CPU)
		return "cpu";
	return type == SNUCL_DEVICE_GPU ? "gpu" : "accelerator";
}

static void *dial_until_done(void *argument)
{
	struct diallings *diallings = argument;

	for (size_t index; (index = diallings->next++) < diallings->all.count;) {
		struct dialling *own = &diallings->all.items[index];

		own->error = fabric_connect(own->hardware->described, job, own->id, &own->channel,
					    own->hardware->reason);
	}
	return NULL;
}

/* Drops the lock. The caller dials too, so one member needs no thread. */
static void dial_side_by_side(struct diallings *diallings)
{
	size_t wanted = min_u64(diallings->all.count, MAX_SIDE_BY_SIDE), started = 0;
	pthread_t threads[MAX_SIDE_BY_SIDE];
	sigset_t blocked, before;

	runtime_unlock();
	if (wanted > 1) {
		asynchronous_signals(&blocked);
		pthread_sigmask(SIG_SETMASK, &blocked, &before);
		while (started + 1 < wanted &&
		       !pthread_create(&threads[started], NULL, dial_until_done, diallings))
			started++;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	dial_until_done(diallings);
	while (started)
		pthread_join(threads[--started], NULL);
	runtime_lock();
}

static struct holder *greet(const struct dialling *dialling)
{
	struct hardware *hardware = dialling->hardware;
	struct msg_hello hello = { PROTOCOL_VERSION, .first_unit = hardware->first_unit,
				   .units = hardware->units };
	struct worker *worker;
	int error;

	if (dialling->error)
		return NULL;
	worker = worker_create(hardware->described, dialling->id, dialling->channel);
	worker->kind = hardware->kind;
	worker->has_shared_memory = hardware->has_shared_memory;
	link_post(worker_batch(worker), MSG_HELLO, &hello, sizeof(hello));
	error = fabric_attach(runtime_fabric(), dialling->channel, dialling->id);
	if (!error)
		return &worker->holder;
	holder_put(&worker->holder);
	snprintf(hardware->reason, SNUCL_REASON_SIZE, "%s", strerror(-error));
	return NULL;
}

/* Held, or NULL. */
static struct holder *find_survivor(const struct device *device, const struct hardware *hardware)
{
	for (size_t i = 0; device && i < device->member_count; i++)
		if (!device->members[i]->lost &&
		    worker_of(device->members[i])->described == hardware->described)
			return holder_get(device->members[i]);
	return NULL;
}

/* @workers has a place for each of @members. Those that fail leave theirs empty. */
static void start_missing(struct hardware *members, struct holder **workers, size_t count)
{
	struct diallings diallings = {};
	struct dialling *dialling;

	if (!job_named)
		job_named = !getentropy(job, sizeof(job));
	for (size_t i = 0; i < count; i++) {
		members[i].reason[0] = '\0';
		if (workers[i])
			continue;
		if (job_named && runtime_fabric())
			vector_push(&diallings.all,
				    (struct dialling){ &members[i], .id = ++last_worker_id });
		else
			snprintf(members[i].reason, SNUCL_REASON_SIZE,
				 "this process cannot start a job: %m");
	}
	dial_side_by_side(&diallings);
	vector_for_each(dialling, &diallings.all)
		workers[dialling->hardware - members] = greet(dialling);
	vector_free(&diallings.all);
}

struct device *device_start(struct hardware *members, size_t count, const struct device *before)
{
	struct holder **workers = must_zalloc(count * sizeof(struct holder *));
	struct device *device = NULL;
	size_t running = 0;

	for (size_t i = 0; i < count; i++)
		workers[i] = find_survivor(before, &members[i]);
	start_missing(members, workers, count);
	for (size_t i = 0; i < count; i++)
		if (workers[i])
			workers[running++] = workers[i];
	if (running) {
		device = device_create(workers, running);
		gauges_start(device);
	}
	while (running)
		holder_put(workers[--running]);
	free(workers);
	return device;
}

size_t device_count_survivors(const struct device *device)
{
	size_t count = 0;

	for (size_t i = 0; i < device->member_count; i++)
		count += !device->members[i]->lost;
	return count;
}

struct holder *device_speaker(const struct device *device, unsigned int kind)
{
	struct holder *best = NULL;

	for (size_t i = 0; i < device->member_count; i++) {
		struct holder *member = device->members[i];

		if (!member->lost && worker_of(member)->kind == kind &&
		    (!best || member->pending_tasks < best->pending_tasks))
			best = member;
	}
	return best;
}

void job_after_fork(void)
{
	job_named = false;
}
