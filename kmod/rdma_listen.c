// SPDX-License-Identifier: GPL-2.0-only
/* Accepting RDMA connections: only those whose token a passive channel expects. */
#include <crypto/algapi.h>
#include <linux/nsproxy.h>

#include "rdma.h"

#define MAX_LISTENERS 64
#define BACKLOG 1024
/* In a slot while its id is being bound. */
#define FILLING ((struct rdma_cm_id *)ERR_PTR(-EINPROGRESS))

/* Whoever swaps an id out of its slot destroys it. The lock is for filling one. */
static struct rdma_cm_id *listeners[MAX_LISTENERS];
static DEFINE_MUTEX(listeners_lock);

/*
 * Held while a connection is accepted, so that a channel which has stopped
 * expecting either has all its queues or none. Nests inside a channel's lock.
 */
static DEFINE_MUTEX(passive_lock);
static LIST_HEAD(passive_channels);

void snucl_rdma_expect(struct snucl_rdma *rdma, const u8 *token)
{
	mutex_lock(&passive_lock);
	memcpy(rdma->token, token, sizeof(rdma->token));
	list_add_tail(&rdma->passive_link, &passive_channels);
	mutex_unlock(&passive_lock);
}

static void spend_token(struct snucl_rdma *rdma)
{
	lockdep_assert_held(&passive_lock);
	list_del_init(&rdma->passive_link);
	memzero_explicit(rdma->token, sizeof(rdma->token));
}

void snucl_rdma_stop_expecting(struct snucl_rdma *rdma)
{
	mutex_lock(&passive_lock);
	spend_token(rdma);
	mutex_unlock(&passive_lock);
}

static struct snucl_rdma *find_passive(const struct rdma_conn_param *request)
{
	struct snucl_rdma_hello hello;
	struct snucl_rdma *rdma;

	lockdep_assert_held(&passive_lock);
	if (!request->private_data || request->private_data_len < sizeof(hello))
		return NULL;
	memcpy(&hello, request->private_data, sizeof(hello));
	if (le32_to_cpu(hello.magic) != SNUCL_RDMA_MAGIC ||
	    le32_to_cpu(hello.version) != SNUCL_RDMA_VERSION)
		return NULL;
	list_for_each_entry(rdma, &passive_channels, passive_link) {
		if (!crypto_memneq(rdma->token, hello.token, sizeof(hello.token)))
			return rdma;
	}
	return NULL;
}

static int accept(struct snucl_rdma *rdma, struct rdma_cm_id *id,
		  const struct rdma_conn_param *request)
{
	struct rdma_conn_param param = {};
	int err;

	spend_token(rdma);
	rdma->id = id;
	id->context = rdma;
	id->event_handler = snucl_rdma_event;
	err = snucl_rdma_create_queues(rdma);
	if (!err) {
		snucl_rdma_conn_param(rdma, &param);
		param.responder_resources =
			min(param.responder_resources, request->responder_resources);
		param.initiator_depth = min(param.initiator_depth, request->initiator_depth);
		err = rdma_accept(id, &param);
	}
	if (err) {
		snucl_rdma_destroy_queues(rdma);
		rdma->id = NULL;
		snucl_channel_fail(&rdma->channel, err);
	}
	return err;
}

/* Returning an error makes the connection manager destroy @id, and so reject a request. */
static int listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_cm_id **slot = id->context;
	struct snucl_rdma *rdma;
	int err;

	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		/* Whoever fills the slot still uses the id, and will find it unwanted. */
		cmpxchg(slot, FILLING, NULL);
		return cmpxchg(slot, id, NULL) == id ? -ENODEV : 0;
	}
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;

	mutex_lock(&passive_lock);
	rdma = find_passive(&event->param.conn);
	err = rdma ? accept(rdma, id, &event->param.conn) : -EACCES;
	mutex_unlock(&passive_lock);
	return err;
}

static int listen_in(struct rdma_cm_id **slot, struct sockaddr *address)
{
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(current->nsproxy->net_ns, listener_event, slot, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	WRITE_ONCE(*slot, FILLING);
	/* So that both wildcards can be listened on. */
	err = rdma_set_afonly(id, 1) ?: rdma_bind_addr(id, address) ?: rdma_listen(id, BACKLOG);
	if (!err && cmpxchg(slot, FILLING, id) == FILLING)
		return 0;
	rdma_destroy_id(id);
	WRITE_ONCE(*slot, NULL);
	return err ?: -ENODEV;
}

int snucl_rdma_listen(const struct snucl_address __user *arg)
{
	struct sockaddr_storage address;
	struct snucl_address given;
	int i, err;

	if (copy_from_user(&given, arg, sizeof(given)))
		return -EFAULT;
	err = snucl_rdma_copy_address(&address, &given);
	if (err)
		return err;

	mutex_lock(&listeners_lock);
	for (i = 0; i < MAX_LISTENERS && READ_ONCE(listeners[i]); i++)
		;
	err = i < MAX_LISTENERS ? listen_in(&listeners[i], (struct sockaddr *)&address) : -ENOSPC;
	mutex_unlock(&listeners_lock);
	return err;
}

void snucl_rdma_stop_listening(void)
{
	int i;

	for (i = 0; i < MAX_LISTENERS; i++) {
		struct rdma_cm_id *id = xchg(&listeners[i], NULL);

		if (id)
			rdma_destroy_id(id);
	}
}
