// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "daemon/jobs/application.h"
#include "daemon/jobs/worker.h"
#include "daemon/admin/reload.h"

#define MAX_NAMES_LENGTH 40

#define FIELD(name, member)                                                     \
	{                                                                       \
		name, offsetof(struct config, member), sizeof(at_start->member) \
	}

/* The first few of some nodes. */
struct names {
	char text[MAX_NAMES_LENGTH + SNUCL_NODE_SIZE];
	unsigned int shown, count;
};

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

static void names_add(struct names *names, const char *name)
{
	size_t used = strlen(names->text);

	if (names->shown == names->count++ && (!used || used + strlen(name) < MAX_NAMES_LENGTH)) {
		snprintf(names->text + used, sizeof(names->text) - used, " %s", name);
		names->shown++;
	}
}

static void tell_names(struct bytes *news, const char *verb, const struct names *names)
{
	if (names->count)
		bytes_printf(news, "%s%s%s", news->size ? "; " : "", verb, names->text);
	if (names->count > names->shown)
		bytes_printf(news, " and %u more", names->count - names->shown);
}

static bool is_dropped(const struct config *config, const struct node *node)
{
	for (unsigned int i = 0; i < config->node_count; i++)
		if (!strcmp(config->nodes[i].name, node->config->name))
			return false;
	return !node->removed;
}

static void tell_node_changes(struct bytes *news, const struct config *config)
{
	struct names added = { 0 }, removed = { 0 }, moved = { 0 };
	const struct node *node;

	for (unsigned int i = 0; i < config->node_count; i++) {
		const struct config_node *now = &config->nodes[i];

		node = node_find(now->name);
		if (!node)
			names_add(&added, now->name);
		else if (strcmp(node->config->host, now->host) != 0 ||
			 node->config->port != now->port)
			names_add(&moved, now->name);
	}
	for (unsigned int rank = 0; (node = node_at(rank)); rank++)
		if (is_dropped(config, node))
			names_add(&removed, node->config->name);
	tell_names(news, "removed", &removed);
	tell_names(news, "added", &added);
	tell_names(news, "changed the address of", &moved);
}

static void tell_fixed_changes(struct bytes *news, const struct config *config)
{
	const char *last = "";

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		if (!strcmp(fixed[i].name, last) ||
		    !memcmp((char *)config + fixed[i].offset, (char *)at_start + fixed[i].offset,
			    fixed[i].size))
			continue;
		if (*last)
			bytes_printf(news, ", %s", fixed[i].name);
		else
			bytes_printf(news, "%srestart snucld to apply %s", news->size ? "; " : "",
				     fixed[i].name);
		last = fixed[i].name;
	}
}

static int spare_jobs(const struct config *config, struct reason *reason)
{
	const struct node *node;
	uint64_t job;

	for (unsigned int rank = 0; (node = node_at(rank)); rank++)
		if (node->state == NODE_UP && is_dropped(config, node) &&
		    (applications_use(node, &job) || workers_use(node, &job)))
			return explain(
				reason, EBUSY,
				"the file no longer lists %s, which job %0*lx uses; drain it first, or run snuclctl reload --force",
				node->config->name, JOB_TAG_DIGITS, job);
	return 0;
}

static int apply(struct config *config, bool force, struct reason *reason)
{
	const struct config_node *was = &at_start->nodes[at_start->rank], *now;
	char message[CONFIG_ERROR_SIZE];
	struct bytes news = { 0 };
	int error;

	if (!config_load(config, config_path, message))
		return explain(reason, EINVAL, "%s", message);
	now = &config->nodes[config->rank];
	if (strcmp(now->name, was->name) != 0 || now->port != was->port)
		return explain(reason, EINVAL,
			       "this node's own name or port has changed; restart snucld instead");
	error = force ? 0 : spare_jobs(config, reason);
	if (error)
		return error;
	tell_node_changes(&news, config);
	tell_fixed_changes(&news, config);
	explain(reason, 0, "%s", news.size ? news.data : "nothing has changed");
	bytes_free(&news);
	return nodes_update(config, reason);
}

int reload(bool force, const char *who, struct reason *reason)
{
	struct config *config;
	int error;

	if (!at_start)
		return explain(reason, EOPNOTSUPP, "a private node has no configuration file");
	config = config_create();
	error = apply(config, force, reason);
	free(config);
	log_info("%s: %s (%s)", error ? "not reloaded" : "reloaded the nodes", reason->text, who);
	return error;
}
