// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/jobs/account.h"
#include "daemon/files.h"

#define DEFAULT_ACCOUNT "snucl-worker"

/* Set once, before any thread starts. */
static const char *cache;
static uid_t unprivileged_uid;
static gid_t unprivileged_gid;
static gid_t access_gid;

int account_init(const struct config *config, struct reason *reason)
{
	const struct group *group = getgrnam(ACCESS_GROUP);
	const char *name = config->account;
	const struct passwd *user;
	int folder;

	access_gid = group ? group->gr_gid : 0;
	if (!*name)
		name = getpwnam(DEFAULT_ACCOUNT) ? DEFAULT_ACCOUNT : "nobody";
	user = getpwnam(name);
	if (!user || !user->pw_uid || !user->pw_gid || user->pw_gid == access_gid)
		return explain(
			reason, EINVAL,
			"workers cannot run as %s; set account in [node] to an existing user outside the groups root and snucl",
			name);
	unprivileged_uid = user->pw_uid;
	unprivileged_gid = user->pw_gid;

	folder = folder_claim(config->cache, 0711);
	if (folder < 0)
		return explain(
			reason, -folder,
			"cannot use %s: %s; set cache in [node] to a folder that only root may write",
			config->cache, strerror(-folder));
	close(folder);
	cache = config->cache;
	return 0;
}

/* These groups would let a worker open our devices, or root's files. */
static bool forbidden(gid_t gid)
{
	return !gid || gid == access_gid;
}

static int find_groups(struct account *account, gid_t primary, struct reason *reason)
{
	int count = ACCOUNT_MAX_GROUPS;

	if (getgrouplist(account->name, primary, account->groups, &count) < 0)
		return explain(reason, E2BIG, "%s is in more than %d groups", account->name,
			       ACCOUNT_MAX_GROUPS);
	account->gid = forbidden(primary) ? unprivileged_gid : primary;
	account->group_count = 0;
	for (int i = 0; i < count; i++)
		if (!forbidden(account->groups[i]))
			account->groups[account->group_count++] = account->groups[i];
	return 0;
}

int account_find(struct account *account, uid_t caller, struct reason *reason)
{
	struct passwd entry, *user = NULL;
	char strings[16 * KiB];

	account->switches = cache;
	if (!account->switches)
		return 0;
	if (caller)
		getpwuid_r(caller, &entry, strings, sizeof(strings), &user);
	if (!user)
		getpwuid_r(unprivileged_uid, &entry, strings, sizeof(strings), &user);
	if (!user)
		return explain(reason, ESRCH, "the workers' account, uid %u, no longer exists",
			       unprivileged_uid);
	account->uid = user->pw_uid;
	text_copy(account->name, sizeof(account->name), user->pw_name);

	snprintf(account->home, sizeof(account->home), "%s/%u", cache, account->uid);
	if ((mkdir(account->home, 0700) && errno != EEXIST) ||
	    lchown(account->home, account->uid, (gid_t)-1))
		return explain(reason, errno, "cannot make %s: %s", account->home, strerror(errno));
	return find_groups(account, user->pw_gid, reason);
}
