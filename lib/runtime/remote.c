// SPDX-License-Identifier: MIT
/* The job's workers: starting them, batching what they are sent, and losing them. */
#include "runtime/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "runtime/runtime.h"
#include "runtime/task.h"
#include "runtime/trace.h"

#define FULL_BATCH_SIZE (32 * KiB)

static uint8_t job[SNUCL_JOB_SIZE];
static bool job_named;
static uint32_t last_remote_id;
/* Those that are not lost. */
static struct table remotes;
/* A remote with a batch is on one of these. */
static struct list unflushed = LIST_INIT(unflushed), due = LIST_INIT(due);
static bool all_due;
static size_t in_flight;

const char *device_type_name(uint32_t type)
{
	if (type == SNUCL_DEVICE_CPU)
		return "cpu";
	return type == SNUCL_DEVICE_GPU ? "gpu" : "accelerator";
}

size_t remotes_in_flight(void)
{
	return in_flight;
}

void remotes_count_in_flight(int change)
{
	in_flight += change;
}

void remote_flush_soon(struct remote *remote)
{
	list_remove(&remote->unflushed);
	list_append(&due, &remote->unflushed);
}

struct link *remote_batch(struct remote *remote)
{
	/* An idle worker will send nothing that could carry the batch off. */
	if (!remote->tasks.count || link_unsent(&remote->link) >= FULL_BATCH_SIZE)
		remote_flush_soon(remote);
	else if (list_empty(&remote->unflushed))
		list_append(&unflushed, &remote->unflushed);
	return &remote->link;
}

static void flush_list(struct list *list)
{
	while (!list_empty(list))
		link_flush(&list_pop(list, struct remote, unflushed)->link);
}

void remotes_flush(void)
{
	all_due = false;
	flush_list(&due);
	flush_list(&unflushed);
}

void remotes_flush_soon(void)
{
	all_due = true;
}

void remotes_flush_if_due(void)
{
	if (all_due)
		remotes_flush();
	else
		flush_list(&due);
}

bool remotes_flush_could_wait(void)
{
	return !all_due && !list_empty(&due);
}

static void introduce(struct remote *remote, struct remote *peer)
{
	struct msg_peer message = {
		.peer = peer->id,
		.dial = remote->id < peer->id,
		.index = peer->device->desc.index,
	};

	memcpy(message.node, peer->device->desc.node, sizeof(message.node));
	table_add(&remote->peers, peer->id, peer);
	link_post(remote_batch(remote), MSG_PEER, &message, sizeof(message));
}

void remotes_introduce(struct remote *a, struct remote *b)
{
	if (table_get(&a->peers, b->id))
		return;
	introduce(a, b);
	introduce(b, a);
}

/* Ending its work can release the last user of the remote, so the caller holds it. */
static void disconnect(struct remote *remote)
{
	struct remote *peer;

	remote->lost = true;
	table_remove(&remotes, remote->id);
	table_for_each(peer, &remote->peers) {
		table_remove(&peer->peers, remote->id);
		link_post_id(remote_batch(peer), MSG_PEER_LOST, remote->id);
		all_due = true;
	}
	table_free(&remote->peers);
	link_fail(&remote->link);
	requests_fail_all(remote);
	tasks_fail_all(remote);
	runtime_changed();
}

struct remote *remote_get(struct remote *remote)
{
	remote->references++;
	return remote;
}

void remote_put(struct remote *remote)
{
	if (--remote->references)
		return;
	if (!remote->lost)
		disconnect(remote);
	list_remove(&remote->unflushed);
	free(remote);
}

static bool on_output(struct link *link, struct reader *body)
{
	size_t size;
	const char *text = take_blob(body, &size);

	write_fully(STDOUT_FILENO, text, size);
	return true;
}

static bool on_notice(struct link *link, struct reader *body)
{
	struct remote *remote = container_of(link, struct remote, link);
	const char *text = take_string(body);

	/* Before its first report, it can only be saying why it cannot start. */
	if (log_enabled() ||
	    (!remote->clock_read_at && !remote->tasks.count && !remote->peers.count))
		log_line("%s: %s", remote->name, text);
	return true;
}

/* The other worker may still be waiting for this one to dial. */
static bool on_peer_lost(struct link *link, struct reader *body)
{
	struct remote *remote = container_of(link, struct remote, link);
	struct remote *peer = table_get(&remote->peers, take_u64(body));

	if (peer) {
		link_post_id(remote_batch(peer), MSG_PEER_LOST, remote->id);
		remote_flush_soon(peer);
	}
	return true;
}

static const message_handler handlers[MSG_COUNT] = {
	[MSG_REPLY] = request_on_reply, [MSG_DONE] = tasks_on_done,	[MSG_OUTPUT] = on_output,
	[MSG_NOTICE] = on_notice,	[MSG_PEER_LOST] = on_peer_lost,
};

bool remote_poll(uint32_t id)
{
	struct remote *remote = table_get(&remotes, id);
	int result;

	if (!remote)
		return false;
	remote_get(remote);
	result = link_poll(&remote->link);
	remote_flush_soon(remote);
	if (result < 0) {
		log_line("lost %s (%s): a kernel crashed, or its worker or node is gone",
			 remote->name, strerror(-result));
		disconnect(remote);
	}
	remote_put(remote);
	return result;
}

uint32_t remotes_sole(void)
{
	struct remote *remote;

	if (remotes.count == 1)
		table_for_each(remote, &remotes)
			return remote->id;
	return 0;
}

bool remotes_only_gpus_work(void)
{
	struct remote *remote;
	bool any = false;

	table_for_each(remote, &remotes) {
		if (remote->tasks.count && remote->device->desc.type != SNUCL_DEVICE_GPU)
			return false;
		any |= remote->tasks.count > 0;
	}
	return any;
}

static struct remote *create_remote(const struct fabric_device *device, uint32_t id,
				    struct fabric_channel *channel)
{
	struct remote *remote = must_zalloc(sizeof(*remote));

	link_init(&remote->link, handlers);
	remote->link.channel = channel;
	remote->id = id;
	remote->references = 1;
	remote->device = device;
	snprintf(remote->name, sizeof(remote->name), "%s/%s%u", device->desc.node,
		 device_type_name(device->desc.type), device->desc.ordinal);
	list_init(&remote->unflushed);
	list_init(&remote->replicas);
	table_add(&remotes, id, remote);
	trace_remote(remote);
	return remote;
}

struct remote *remote_connect(const struct fabric_device *device, uint32_t first_unit,
			      uint32_t units, char reason[SNUCL_REASON_SIZE])
{
	struct msg_hello hello = { PROTOCOL_VERSION, .first_unit = first_unit, .units = units };
	struct fabric *fabric = runtime_fabric();
	uint32_t id = ++last_remote_id;
	struct fabric_channel *channel;
	struct remote *remote;
	int error;

	if (!job_named)
		job_named = !getentropy(job, sizeof(job));
	if (!fabric || !job_named) {
		snprintf(reason, SNUCL_REASON_SIZE, "this process cannot start a job: %m");
		return NULL;
	}
	reason[0] = '\0';
	runtime_unlock();
	error = fabric_connect(device, job, id, &channel, reason);
	runtime_lock();
	if (!error) {
		remote = create_remote(device, id, channel);
		link_post(remote_batch(remote), MSG_HELLO, &hello, sizeof(hello));
		error = fabric_attach(fabric, channel, id);
		if (!error)
			return remote;
		remote_put(remote);
	}
	if (!reason[0])
		snprintf(reason, SNUCL_REASON_SIZE, "%s", strerror(-error));
	return NULL;
}

void remotes_after_fork(void)
{
	struct table inherited = remotes;
	struct remote *remote;

	job_named = false;
	remotes = (struct table){};
	/* The fabric has closed the channels, and the threads that made requests are gone. */
	table_for_each(remote, &inherited) {
		remote_get(remote)->link.channel = NULL;
		in_flight -= remote->requests.count;
		table_free(&remote->requests);
	}
	table_for_each(remote, &inherited)
		disconnect(remote);
	table_for_each(remote, &inherited)
		remote_put(remote);
	table_free(&inherited);
}
