// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/peers/node.h"
#include "daemon/admin/reload.h"

#define FIELD(name, member)                                                     \
	{                                                                       \
		name, offsetof(struct config, member), sizeof(at_start->member) \
	}

static struct config *at_start;
static const char *config_path;

/* What only a restart applies. Equal files give equal bytes here. */
static const struct {
	const char *name;
	size_t offset, size;
} fixed[] = {
	FIELD("key", key),
	FIELD("rdma_port", rdma_port),
	FIELD("encrypt", encrypt),
	FIELD("transport", transport),
	FIELD("timeout", timeout),
	FIELD("listen", listen),
	FIELD("cpus", cpus),
	FIELD("cpus", groups),
	FIELD("gpus", gpus),
	FIELD("socket", socket),
	FIELD("cache", cache),
	FIELD("account", account),
	FIELD("drain_file", drain_file),
	FIELD("workers_per_user", workers_per_user),
	FIELD("memory_per_user", memory_per_user),
};

void reload_remember(const struct config *config, const char *path)
{
	at_start = memcpy(must(malloc(sizeof(*config))), config, sizeof(*config));
	config_path = path;
}

static void name_fixed_changes(const struct config *config, struct reason *reason)
{
	char names[200] = "";
	const char *last = "";
	size_t used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		if (!strcmp(fixed[i].name, last) ||
		    !memcmp((char *)config + fixed[i].offset, (char *)at_start + fixed[i].offset,
			    fixed[i].size))
			continue;
		last = fixed[i].name;
		used += snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
				 last);
	}
	if (used)
		explain(reason, 0, "restart snucld to apply %s", names);
}

static int apply(struct config *config, struct reason *reason)
{
	const struct config_node *was = &at_start->nodes[at_start->rank], *now;
	char error[CONFIG_ERROR_SIZE];

	if (!config_load(config, config_path, error))
		return explain(reason, EINVAL, "%s", error);
	now = &config->nodes[config->rank];
	if (strcmp(now->name, was->name) != 0 || now->port != was->port)
		return explain(reason, EINVAL,
			       "this node's own name or port has changed; restart snucld instead");
	name_fixed_changes(config, reason);
	return nodes_update(config, reason);
}

int reload(struct reason *reason)
{
	struct config *config;
	int error;

	*reason = (struct reason){ "" };
	if (!at_start)
		return explain(reason, EOPNOTSUPP, "a private node has no configuration file");
	config = config_create();
	error = apply(config, reason);
	free(config);
	log_info("%s%s%s", error ? "not reloaded" : "reloaded the nodes",
		 reason->text[0] ? ": " : "", reason->text);
	return error;
}
