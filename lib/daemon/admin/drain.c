// SPDX-License-Identifier: MIT
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/admin/drain.h"
#include "daemon/files.h"
#include "daemon/peers/node.h"

static void set_draining(bool draining, const char *why)
{
	struct condition condition;

	node_get_condition(node_self(), &condition);
	condition.draining = draining;
	text_copy(condition.why, sizeof(condition.why), why);
	text_make_plain(condition.why);
	node_set_condition(node_self(), &condition);
	log_info("%s %s%s%s", own_name(), draining ? "is draining" : "takes new jobs again",
		 *why ? ": " : "", condition.why);
}

void drain_restore(void)
{
	char why[ORDER_TEXT_SIZE];

	if (!file_read(this_node->config->drain_file, why, sizeof(why)))
		return;
	why[strcspn(why, "\n")] = '\0';
	set_draining(true, why);
}

static bool record(const char *path, const char *why)
{
	char folder[PATH_MAX];
	FILE *file;

	text_copy(folder, sizeof(folder), path);
	mkdir(dirname(folder), 0755);
	file = fopen(path, "we");
	if (!file)
		return false;
	fprintf(file, "%s\n", why);
	return !fclose(file);
}

/* A private node has no file, and no restart either. */
int drain_begin(const char *why, struct reason *reason)
{
	const char *path = this_node->config->drain_file;

	if (*path && !record(path, why))
		return explain(reason, errno,
			       "cannot write %s: %s; set drain_file in [node] to another path",
			       path, strerror(errno));
	set_draining(true, why);
	return 0;
}

int drain_end(struct reason *reason)
{
	const char *path = this_node->config->drain_file;

	if (!node_self()->draining)
		return 0;
	if (*path && unlink(path) && errno != ENOENT)
		return explain(reason, errno, "cannot remove %s: %s", path, strerror(errno));
	set_draining(false, "");
	return 0;
}
