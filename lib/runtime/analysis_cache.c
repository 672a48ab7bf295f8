// SPDX-License-Identifier: MIT
/*
 * A key has one slot, which a later key simply takes over, so the size is
 * bounded with no cleaning. A slot starts with a digest of its key and
 * contents: one that is torn, or written by two at once, matches no key. That
 * spares locks and temporary files, which a killed process would leave behind.
 */
#include "runtime/analysis_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/analysis_process.h"

char *analysis_cache_folder(struct scratch *scratch)
{
	static const struct {
		const char *variable, *suffix;
	} places[] = {
		{ "SNUCL_CACHE_DIR", "" },
		{ "XDG_CACHE_HOME", "/snucl" },
		{ "HOME", "/.cache/snucl" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *base = secure_getenv(places[i].variable);

		if (base && *base)
			return scratch_format(scratch, "%s%s/analysis", base, places[i].suffix);
	}
	return NULL;
}

static bool is_ours(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under sudo, HOME may be another user's, who could not use folders that we made there. */
static void make_folders(const char *folder)
{
	bool may_create = false;
	char path[PATH_MAX];
	struct stat status;

	for (const char *end = folder; *end;) {
		end = strchrnul(end + 1, '/');
		snprintf(path, sizeof(path), "%.*s", (int)(end - folder), folder);
		if (!stat(path, &status))
			may_create = status.st_uid == geteuid() || status.st_mode & S_ISVTX;
		else if (may_create || *folder != '/')
			mkdir(path, 0700);
	}
}

static int open_slot(const char *folder, const uint8_t key[SHA256_SIZE], int flags)
{
	unsigned int slot = (key[0] << 8 | key[1]) % ANALYSIS_CACHE_SLOTS;
	char path[PATH_MAX];
	struct stat status;
	int fd;

	if (stat(folder, &status) || !is_ours(&status) ||
	    snprintf(path, sizeof(path), "%s/%03x", folder, slot) >= PATH_MAX)
		return -1;
	fd = above_standard_streams(open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
	if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode) || !is_ours(&status))) {
		close(fd);
		return -1;
	}
	return fd;
}

static void seal(const uint8_t key[SHA256_SIZE], const void *bytes, size_t size,
		 uint8_t digest[SHA256_SIZE])
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, key, SHA256_SIZE);
	sha256_add(&hash, bytes, size);
	sha256_finish(&hash, digest);
}

struct analysis *analysis_cache_get(const char *folder, const uint8_t key[SHA256_SIZE])
{
	int fd = open_slot(folder, key, O_RDONLY);
	struct analysis *analysis = NULL;
	uint8_t digest[SHA256_SIZE], *entry;
	ssize_t size;

	if (fd < 0)
		return NULL;
	entry = malloc(ANALYSIS_CACHE_MAX_ENTRY);
	size = entry ? read(fd, entry, ANALYSIS_CACHE_MAX_ENTRY) - SHA256_SIZE : -1;
	close(fd);
	if (size > 0) {
		seal(key, entry + SHA256_SIZE, size, digest);
		if (!memcmp(digest, entry, SHA256_SIZE))
			analysis = analysis_load(entry + SHA256_SIZE, size);
	}
	free(entry);
	return analysis;
}

void analysis_cache_put(const char *folder, const uint8_t key[SHA256_SIZE],
			const struct analysis *analysis)
{
	uint8_t digest[SHA256_SIZE];
	struct iovec parts[2] = { { digest, sizeof(digest) } };
	int fd;

	parts[1].iov_base = (void *)analysis_bytes(analysis, &parts[1].iov_len);
	if (parts[1].iov_len > ANALYSIS_CACHE_MAX_ENTRY - SHA256_SIZE)
		return;
	seal(key, parts[1].iov_base, parts[1].iov_len, digest);
	make_folders(folder);
	fd = open_slot(folder, key, O_WRONLY | O_CREAT | O_TRUNC);
	if (fd < 0)
		return;
	(void)!writev(fd, parts, ARRAY_SIZE(parts));
	close(fd);
}
