// SPDX-License-Identifier: GPL-2.0-only
/* Which RDMA devices there are, and whether one of them reaches an address. */
#include <linux/nsproxy.h>

#include "event.h"
#include "rdma.h"

#define PROBE_TIMEOUT_MS 2000

static struct ib_client client;

static int add_adapter(struct ib_device *device)
{
	if (!snucl_rdma_device_is_usable(device))
		return -EOPNOTSUPP;
	ib_set_client_data(device, &client, device);
	snucl_event_adapters_changed();
	return 0;
}

/* The connection manager lets go of it later, and until then would still resolve to it. */
static void remove_adapter(struct ib_device *device, void *data)
{
	ib_set_client_data(device, &client, NULL);
	snucl_event_adapters_changed();
}

static struct ib_client client = {
	.name = "snucl",
	.add = add_adapter,
	.remove = remove_adapter,
};

int __init snucl_rdma_init(void)
{
	return ib_register_client(&client);
}

void snucl_rdma_exit(void)
{
	ib_unregister_client(&client);
}

struct probe {
	struct completion done;
	int error;
};

static int probe_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct probe *probe = id->context;

	if (event->event != RDMA_CM_EVENT_ADDR_RESOLVED)
		WRITE_ONCE(probe->error, -EHOSTUNREACH);
	else if (!ib_get_client_data(id->device, &client))
		WRITE_ONCE(probe->error, -EOPNOTSUPP);
	complete(&probe->done);
	return 0;
}

int snucl_rdma_probe(const struct snucl_address __user *arg)
{
	struct probe probe = { .done = COMPLETION_INITIALIZER_ONSTACK(probe.done) };
	struct sockaddr_storage address;
	struct snucl_address given;
	struct rdma_cm_id *id;
	int err;

	if (copy_from_user(&given, arg, sizeof(given)))
		return -EFAULT;
	err = snucl_rdma_copy_address(&address, &given);
	if (err)
		return err;
	id = rdma_create_id(current->nsproxy->net_ns, probe_event, &probe, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	err = rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, PROBE_TIMEOUT_MS);
	if (!err && wait_for_completion_killable(&probe.done))
		err = -EINTR;
	rdma_destroy_id(id);
	return err ?: probe.error;
}
