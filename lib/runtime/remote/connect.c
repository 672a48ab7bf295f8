// SPDX-License-Identifier: MIT
#include "runtime/remote/connect.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "runtime/remote/worker.h"

static uint8_t job[SNUCL_JOB_SIZE];
static bool job_named;
static uint32_t last_worker_id;

const char *device_type_name(uint32_t type)
{
	if (type == SNUCL_DEVICE_CPU)
		return "cpu";
	return type == SNUCL_DEVICE_GPU ? "gpu" : "accelerator";
}

static struct holder *start_worker(const struct hardware *hardware, char reason[SNUCL_REASON_SIZE])
{
	struct msg_hello hello = { PROTOCOL_VERSION, .first_unit = hardware->first_unit,
				   .units = hardware->units };
	uint32_t id = ++last_worker_id;
	struct fabric_channel *channel;
	struct worker *worker;
	int error;

	reason[0] = '\0';
	runtime_unlock();
	error = fabric_connect(hardware->described, job, id, &channel, reason);
	runtime_lock();
	if (!error) {
		worker = worker_create(hardware->described, id, channel);
		link_post(worker_batch(worker), MSG_HELLO, &hello, sizeof(hello));
		error = fabric_attach(runtime_fabric(), channel, id);
		if (!error)
			return &worker->holder;
		holder_put(&worker->holder);
	}
	if (!reason[0])
		snprintf(reason, SNUCL_REASON_SIZE, "%s", strerror(-error));
	return NULL;
}

struct device *device_start(const struct hardware *members, size_t count,
			    char reason[SNUCL_REASON_SIZE])
{
	struct holder_list workers = {};
	struct device *device = NULL;
	struct holder *worker;

	if (!job_named)
		job_named = !getentropy(job, sizeof(job));
	if (!job_named || !runtime_fabric()) {
		snprintf(reason, SNUCL_REASON_SIZE, "this process cannot start a job: %m");
		return NULL;
	}
	while (workers.count < count && (worker = start_worker(&members[workers.count], reason)))
		vector_push(&workers, worker);
	if (workers.count == count)
		device = device_create(workers.items, count);
	while (workers.count)
		holder_put(vector_pop(&workers));
	vector_free(&workers);
	return device;
}

void job_after_fork(void)
{
	job_named = false;
}
