// SPDX-License-Identifier: MIT
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/admin/drain.h"
#include "daemon/files.h"

#define OWED_PATH_SIZE (PATH_MAX + SNUCL_NODE_SIZE)

static void set_draining(bool draining, const char *why, const char *who)
{
	struct condition condition;

	node_get_condition(node_self(), &condition);
	condition.draining = draining;
	text_copy(condition.why, sizeof(condition.why), why);
	node_set_condition(node_self(), &condition);
	log_info("%s %s%s%s (%s)", own_name(), draining ? "is draining" : "takes new jobs again",
		 *why ? ": " : "", why, who);
}

/* A private node has no files, and no restart either: its paths are empty. */
static const char *owed_path(char path[OWED_PATH_SIZE], const struct node *node)
{
	const char *own = this_node->config->drain_file;

	snprintf(path, OWED_PATH_SIZE, "%s.%s", own, node->config->name);
	return *own ? path : "";
}

static bool recall(const char *path, char why[ORDER_TEXT_SIZE])
{
	if (!file_read(path, why, ORDER_TEXT_SIZE))
		return false;
	why[strcspn(why, "\n")] = '\0';
	text_make_plain(why);
	return true;
}

static int record(const char *path, const char *why, struct reason *reason)
{
	char folder[OWED_PATH_SIZE];
	FILE *file;

	if (!*path)
		return 0;
	text_copy(folder, sizeof(folder), path);
	mkdir(dirname(folder), 0755);
	file = fopen(path, "we");
	if (file)
		fprintf(file, "%s\n", why);
	if (file && !fclose(file))
		return 0;
	return explain(reason, errno,
		       "cannot write %s: %s; set drain_file in [node] to another path", path,
		       strerror(errno));
}

static int erase(const char *path, struct reason *reason)
{
	if (*path && unlink(path) && errno != ENOENT)
		return explain(reason, errno, "cannot remove %s: %s", path, strerror(errno));
	return 0;
}

static void mark_owed(struct node *node, const char *why)
{
	node->drain_owed = node->draining = true;
	text_copy(node->why_draining, sizeof(node->why_draining), why);
}

void drain_restore(void)
{
	char why[ORDER_TEXT_SIZE], path[OWED_PATH_SIZE];
	struct node *node;

	if (recall(this_node->config->drain_file, why))
		set_draining(true, why, "since before this start");
	for (unsigned int rank = 0; (node = node_at(rank)); rank++)
		if (node != node_self() && recall(owed_path(path, node), why))
			mark_owed(node, why);
}

int drain_begin(const char *why, const char *who, struct reason *reason)
{
	int error = record(this_node->config->drain_file, why, reason);

	if (!error)
		set_draining(true, why, who);
	return error;
}

int drain_end(const char *who, struct reason *reason)
{
	int error = node_self()->draining ? erase(this_node->config->drain_file, reason) : 0;

	if (!error && node_self()->draining)
		set_draining(false, "", who);
	return error;
}

int drain_owe(struct node *node, const char *why, struct reason *reason)
{
	char path[OWED_PATH_SIZE];
	int error = record(owed_path(path, node), why, reason);

	if (error)
		return error;
	mark_owed(node, why);
	log_info("%s is to drain when it returns%s%s", node->config->name, *why ? ": " : "", why);
	return explain(reason, 0, "it is not up, and will get the order from %s when it is",
		       own_name());
}

static int settle(struct node *node, struct reason *reason)
{
	char path[OWED_PATH_SIZE];
	int error = erase(owed_path(path, node), reason);

	if (!error)
		node->drain_owed = false;
	return error;
}

int drain_withdraw(struct node *node, struct reason *reason)
{
	int error = settle(node, reason);
	struct condition condition;

	if (error)
		return error;
	node_get_condition(node, &condition);
	condition.draining = false;
	node_set_condition(node, &condition);
	return explain(reason, 0, "the drain that awaited it is withdrawn");
}

void drain_deliver(struct node *node)
{
	struct wire_message message = {
		.type = WIRE_ORDER,
		.order_id = DRAIN_OWED_ID,
		.giver = geteuid(),
		.order.verb = ORDER_DRAIN,
	};

	text_copy(message.order.text, sizeof(message.order.text), node->why_draining);
	if (node->drain_owed)
		link_send(node->link, &message);
}

void drain_delivered(struct node *node, const struct wire_message *outcome)
{
	struct reason reason = outcome->reason;

	if (outcome->error || settle(node, &reason))
		log_error("the drain of %s is still owed: %s", node->config->name, reason.text);
}
