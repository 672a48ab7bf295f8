// SPDX-License-Identifier: MIT
/*
 * A broken channel looks the same whether the network or the worker has failed, so snucld is asked
 * for another. It knows at once of a worker that is gone, and decides how long the network may take.
 */
#include <errno.h>
#include <string.h>

#include "runtime/errand.h"
#include "runtime/remote/worker.h"

static int attach(struct worker *worker, struct fabric_channel *channel)
{
	fabric_allow_faults(channel);
	link_connect(&worker->link, channel);
	worker_flush_soon(worker);
	return fabric_attach(runtime_fabric(), channel, worker->holder.id);
}

static void *rejoin(void *argument)
{
	char reason[SNUCL_REASON_SIZE] = "";
	struct worker *worker = argument;
	struct fabric_channel *channel;
	int error = fabric_rejoin(worker->broken, worker->described, job_name(), worker->holder.id,
				  &channel, reason);

	runtime_lock();
	fabric_close(worker->broken);
	worker->broken = NULL;
	if (!error)
		error = attach(worker, channel);
	if (error)
		worker_lose(worker, error == -ESRCH ? EPIPE : -error,
			    error == -ESRCH || !*reason ? NULL : reason);
	else if (log_enabled())
		log_line("the channel to %s broke, and the job goes on over a new one",
			 worker->name);
	holder_put(&worker->holder);
	runtime_unlock();
	return NULL;
}

void worker_on_break(struct worker *worker, int error)
{
	if (!link_may_resume(&worker->link, error)) {
		worker_lose(worker, -error, NULL);
		return;
	}
	pumps_forget(worker);
	worker->broken = link_suspend(&worker->link);
	holder_get(&worker->holder);
	if (start_thread(rejoin, worker, "snucl-rejoin"))
		return;
	fabric_close(worker->broken);
	worker->broken = NULL;
	worker_lose(worker, -error, "there is no thread to get a new channel with");
	holder_put(&worker->holder);
}
