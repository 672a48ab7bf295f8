// SPDX-License-Identifier: GPL-2.0-only
/* An RDMA channel's life: dialling, the connection manager's events, and its end. */
#include <linux/nsproxy.h>

#include "event.h"
#include "rdma.h"

#define MAX_TIMEOUT_MS (3600 * MSEC_PER_SEC)
#define MAX_READS_IN_FLIGHT 16
/* The most that the fields hold. For a missing receive buffer it means for ever. */
#define RETRIES 7
/* About half a second. */
#define SOFT_ROCE_ACK_TIMEOUT 17

int snucl_rdma_copy_address(struct sockaddr_storage *to, const struct snucl_address *from)
{
	memset(to, 0, sizeof(*to));
	memcpy(to, from, sizeof(*from));
	return to->ss_family == AF_INET || to->ss_family == AF_INET6 ? 0 : -EAFNOSUPPORT;
}

/* The adapter must not give up on a stalled network before the watchdog does. */
static u8 ack_timeout(struct snucl_rdma *rdma)
{
	/* rxe takes RETRIES to mean for ever, so there a lost packet need not cost seconds. */
	if (snucl_rdma_is_soft_roce(rdma->id))
		return SOFT_ROCE_ACK_TIMEOUT;
	/* The unit is 4.096 us, about 1/244 ms. */
	return clamp(order_base_2(rdma->timeout_ms * 244 / (RETRIES + 1)), 14, 31);
}

void snucl_rdma_conn_param(struct snucl_rdma *rdma, struct rdma_conn_param *param)
{
	const struct ib_device_attr *attrs = &rdma->id->device->attrs;

	param->responder_resources = min(attrs->max_qp_rd_atom, MAX_READS_IN_FLIGHT);
	param->initiator_depth = min(attrs->max_qp_init_rd_atom, MAX_READS_IN_FLIGHT);
	param->retry_count = RETRIES;
	param->rnr_retry_count = RETRIES;
	rdma_set_ack_timeout(rdma->id, ack_timeout(rdma));
}

static int error_of(const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		return -EHOSTUNREACH;
	case RDMA_CM_EVENT_REJECTED:
		return -ECONNREFUSED;
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return -EPIPE;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return -ENODEV;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return -ENETRESET;
	default:
		return -EIO;
	}
}

static void enter(struct snucl_rdma *rdma, enum snucl_rdma_state state)
{
	/* Pairs with snucl_rdma_state(). */
	smp_store_release(&rdma->state, state);
	snucl_channel_wake(&rdma->channel);
}

/* Takes no lock, since destroying the id waits for it. */
int snucl_rdma_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct snucl_rdma *rdma = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		enter(rdma, SNUCL_RDMA_ADDRESS_KNOWN);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		enter(rdma, SNUCL_RDMA_ROUTE_KNOWN);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		enter(rdma, SNUCL_RDMA_CONNECTED);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		snucl_channel_hung_up(&rdma->channel, -EPIPE);
		break;
	default:
		snucl_channel_fail(&rdma->channel, error_of(event));
	}
	return 0;
}

static void deadline_passed(struct work_struct *work)
{
	struct snucl_rdma *rdma = container_of(work, struct snucl_rdma, deadline.work);

	if (snucl_rdma_state(rdma) != SNUCL_RDMA_CONNECTED)
		snucl_channel_fail(&rdma->channel, -ETIMEDOUT);
}

/* The deadline bounds the wait. */
static int await(struct snucl_rdma *rdma, enum snucl_rdma_state state)
{
	struct snucl_channel *channel = &rdma->channel;

	if (wait_event_killable(channel->wait,
				snucl_rdma_state(rdma) == state || READ_ONCE(channel->error)))
		return -EINTR;
	return snucl_rdma_state(rdma) == state ? 0 : channel->error;
}

static int resolve(struct snucl_rdma *rdma, const struct snucl_address *given)
{
	struct sockaddr_storage address;
	struct rdma_cm_id *id;
	int err;

	err = snucl_rdma_copy_address(&address, given);
	if (err)
		return err;
	id = rdma_create_id(current->nsproxy->net_ns, snucl_rdma_event, rdma, RDMA_PS_TCP,
			    IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	rdma->id = id;

	err = rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, rdma->timeout_ms);
	if (!err)
		err = await(rdma, SNUCL_RDMA_ADDRESS_KNOWN);
	if (!err)
		err = rdma_resolve_route(id, rdma->timeout_ms);
	return err ?: await(rdma, SNUCL_RDMA_ROUTE_KNOWN);
}

static int dial(struct snucl_rdma *rdma, const struct snucl_channel_setup *setup)
{
	struct snucl_rdma_hello hello = {
		.magic = cpu_to_le32(SNUCL_RDMA_MAGIC),
		.version = cpu_to_le32(SNUCL_RDMA_VERSION),
	};
	struct rdma_conn_param param = { .private_data = &hello,
					 .private_data_len = sizeof(hello) };
	int err;

	err = resolve(rdma, &setup->address) ?: snucl_rdma_create_queues(rdma);
	if (err)
		return err;
	snucl_rdma_conn_param(rdma, &param);
	memcpy(hello.token, setup->token, sizeof(hello.token));
	err = rdma_connect(rdma->id, &param);
	memzero_explicit(hello.token, sizeof(hello.token));
	return err ?: await(rdma, SNUCL_RDMA_CONNECTED);
}

static int rdma_start(struct snucl_channel *channel, const struct snucl_channel_setup *setup)
{
	struct snucl_rdma *rdma = to_rdma(channel);

	INIT_LIST_HEAD(&rdma->passive_link);
	INIT_DELAYED_WORK(&rdma->deadline, deadline_passed);
	INIT_DELAYED_WORK(&rdma->watchdog, snucl_rdma_look);
	spin_lock_init(&rdma->arrived_lock);
	INIT_LIST_HEAD(&rdma->arrived);
	INIT_LIST_HEAD(&rdma->unread);
	rdma->credits = SNUCL_RDMA_CREDITS;
	snucl_rdma_bulk_init(rdma);

	if (!setup->timeout_ms || setup->timeout_ms > MAX_TIMEOUT_MS)
		return -EINVAL;
	rdma->timeout_ms = setup->timeout_ms;
	if (channel->name.link) {
		rdma->farewell = kmalloc(sizeof(*rdma->farewell), GFP_KERNEL_ACCOUNT);
		if (!rdma->farewell)
			return -ENOMEM;
		rdma->farewell->name = channel->name;
	}
	schedule_delayed_work(&rdma->deadline, msecs_to_jiffies(rdma->timeout_ms));
	if (!(setup->flags & SNUCL_CHANNEL_PASSIVE))
		return dial(rdma, setup);
	snucl_rdma_expect(rdma, setup->token);
	return 0;
}

/*
 * The request to disconnect is one datagram, and destroying the id ends its
 * repeats. If it is lost, an idle peer would wait for ever, so snucld tells too.
 */
static void bid_farewell(struct snucl_rdma *rdma)
{
	if (rdma->farewell && !READ_ONCE(rdma->channel.hung_up))
		snucl_event_hang_up(rdma->farewell);
	else
		kfree(rdma->farewell);
	rdma->farewell = NULL;
}

static void rdma_stop(struct snucl_channel *channel)
{
	struct snucl_rdma *rdma = to_rdma(channel);

	snucl_rdma_stop_expecting(rdma);
	cancel_delayed_work_sync(&rdma->deadline);
	cancel_delayed_work_sync(&rdma->watchdog);
	bid_farewell(rdma);
	if (!rdma->id)
		return;
	/* Only a connected channel can have posted work that names user memory. */
	if (snucl_rdma_state(rdma) == SNUCL_RDMA_CONNECTED) {
		rdma_disconnect(rdma->id);
		ib_drain_qp(rdma->qp);
		snucl_rdma_bulk_stop(rdma);
	}
	snucl_rdma_destroy_queues(rdma);
	rdma_destroy_id(rdma->id);
	rdma->id = NULL;
}

static void rdma_destroy(struct snucl_channel *channel)
{
	snucl_rdma_free_buffers(to_rdma(channel));
}

const struct snucl_transport_ops snucl_rdma_ops = {
	.size = sizeof(struct snucl_rdma),
	.start = rdma_start,
	.send = snucl_rdma_send,
	.advance = snucl_rdma_advance,
	.receive = snucl_rdma_receive,
	.has_unread = snucl_rdma_has_unread,
	.is_ready = snucl_rdma_is_ready,
	.linger = snucl_rdma_linger,
	.stop = rdma_stop,
	.destroy = rdma_destroy,
};
