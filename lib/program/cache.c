// SPDX-License-Identifier: MIT
/*
 * A key has one slot on each shelf of sizes, which a later key simply takes
 * over, so the folder is bounded with no cleaning. A slot ends with a digest
 * of its key and contents: one that is torn, or written by two at once, matches
 * no key. That spares locks and temporary files, which a killed process would
 * leave behind.
 */
#include "program/cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "program/compiler_process.h"

#define SHELF_BYTES (256 * MiB)

static const size_t slot_sizes[] = { 64 * KiB, 512 * KiB, 4 * MiB, 32 * MiB };

char *cache_folder(void)
{
	static const struct {
		const char *variable, *suffix;
	} places[] = {
		{ "SNUCL_CACHE_DIR", "" },
		{ "XDG_CACHE_HOME", "/snucl" },
		{ "HOME", "/.cache/snucl" },
	};
	struct bytes folder = {};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *base = secure_getenv(places[i].variable);

		if (base && *base && !folder.size)
			bytes_printf(&folder, "%s%s/programs", base, places[i].suffix);
	}
	return folder.data;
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

static int open_slot(const char *folder, const uint8_t key[SHA256_SIZE], size_t shelf, int flags)
{
	unsigned int slot = (key[0] << 8 | key[1]) % (SHELF_BYTES / slot_sizes[shelf]);
	char path[PATH_MAX];
	struct stat status;
	int fd;

	if (stat(folder, &status) || !is_ours(&status) ||
	    snprintf(path, sizeof(path), "%s/%zu-%03x", folder, shelf, slot) >= PATH_MAX)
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

static bool read_slot(int fd, size_t limit, const uint8_t key[SHA256_SIZE], struct bytes *value)
{
	uint8_t digest[SHA256_SIZE];

	value->size = 0;
	if (!read_whole_file(fd, limit, value) || value->size <= SHA256_SIZE)
		return false;
	value->size -= SHA256_SIZE;
	seal(key, value->data, value->size, digest);
	return !memcmp(digest, value->data + value->size, SHA256_SIZE);
}

bool cache_get(const char *folder, const uint8_t key[SHA256_SIZE], struct bytes *value)
{
	bool found = false;

	for (size_t shelf = 0; folder && !found && shelf < ARRAY_SIZE(slot_sizes); shelf++) {
		int fd = open_slot(folder, key, shelf, O_RDONLY);

		if (fd < 0)
			continue;
		found = read_slot(fd, slot_sizes[shelf], key, value);
		close(fd);
	}
	if (!found)
		bytes_free(value);
	return found;
}

void cache_put(const char *folder, const uint8_t key[SHA256_SIZE], const struct bytes *value)
{
	uint8_t digest[SHA256_SIZE];
	struct iovec parts[] = { { value->data, value->size }, { digest, sizeof(digest) } };
	size_t shelf = 0;
	int fd;

	while (shelf < ARRAY_SIZE(slot_sizes) && value->size > slot_sizes[shelf] - SHA256_SIZE)
		shelf++;
	if (!folder || shelf == ARRAY_SIZE(slot_sizes) ||
	    !file_may_reach(value->size + SHA256_SIZE))
		return;
	seal(key, value->data, value->size, digest);
	make_folders(folder);
	fd = open_slot(folder, key, shelf, O_WRONLY | O_CREAT | O_TRUNC);
	if (fd < 0)
		return;
	(void)!writev(fd, parts, ARRAY_SIZE(parts));
	close(fd);
}
