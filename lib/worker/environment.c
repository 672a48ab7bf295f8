// SPDX-License-Identifier: MIT
/*
 * Drivers take build options from variables of their own choosing. So any variable
 * may matter, except those that only tell one login, job or node from another.
 */
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/sha256.h"
#include "worker/worker.h"

static bool is_incidental(const char *variable)
{
	static const char *const patterns[] = {
		"_=*",
		"PWD=*",
		"OLDPWD=*",
		"SHLVL=*",
		"HOSTNAME=*",
		"TMPDIR=*",
		"DISPLAY=*",
		"WINDOWID=*",
		"TMUX*",
		"SSH_*",
		"XDG_SESSION_*",
		"DBUS_*",
		"INVOCATION_ID=*",
		"JOURNAL_STREAM=*",
		"SYSTEMD_EXEC_PID=*",
		"SLURM*",
		"SRUN_*",
		"PBS_*",
		"PMI*",
		"OMPI_*",
		"*_VISIBLE_DEVICES=*",
		"OCL_ICD_*",
		"SNUCL_*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], variable, 0))
			return true;
	return false;
}

void environment_digest(uint8_t digest[SHA256_SIZE])
{
	memset(digest, 0, SHA256_SIZE);
	for (char **variable = environ; *variable; variable++) {
		uint8_t own[SHA256_SIZE];
		struct sha256 hash;

		if (is_incidental(*variable))
			continue;
		sha256_init(&hash);
		sha256_add(&hash, *variable, strlen(*variable));
		sha256_finish(&hash, own);
		/* A sum, since their order means nothing. */
		for (size_t i = 0; i < SHA256_SIZE; i++)
			digest[i] += own[i];
	}
}
