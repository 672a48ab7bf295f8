// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/config/key.h"

#define MAX_FILE_SIZE 256
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

void random_fill(void *bytes, size_t size)
{
	if (getentropy(bytes, size))
		log_fatal("cannot get random bytes: %s", strerror(errno));
}

static bool decode(struct key *key, char *text, size_t size)
{
	size_t skip = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3;
	gnutls_datum_t encoded = { (uint8_t *)text + skip, size - skip }, decoded;
	bool valid;

	if (gnutls_base64_decode2(&encoded, &decoded))
		return false;
	valid = decoded.size == KEY_SIZE;
	if (valid)
		memcpy(key->bytes, decoded.data, KEY_SIZE);
	explicit_bzero(decoded.data, decoded.size);
	gnutls_free(decoded.data);
	return valid;
}

static int load(struct key *key, int fd, const char *path, struct reason *reason)
{
	char text[MAX_FILE_SIZE + 1] = "";
	struct stat status;
	ssize_t size;
	bool valid;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return explain(reason, EINVAL, "the key %s is not a regular file", path);
	if (status.st_mode & 077)
		return explain(reason, EPERM,
			       "other users can get at the key %s; run chmod 600 on it", path);
	if (status.st_uid != geteuid())
		return explain(reason, EPERM,
			       "the key %s belongs to another user; run chown %u on it", path,
			       geteuid());
	size = read(fd, text, MAX_FILE_SIZE);
	valid = size > 0 && size == status.st_size && decode(key, text, size);
	explicit_bzero(text, sizeof(text));
	if (!valid)
		return explain(
			reason, EINVAL,
			"%s:1: not a cluster key (44 characters of base64); make one with snuclctl keygen",
			path);
	return 0;
}

int key_load(struct key *key, const char *path, struct reason *reason)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), error;

	if (fd < 0)
		return explain(
			reason, errno,
			"cannot read the key %s: %s; copy it from another node, or make the first with snuclctl keygen",
			path, strerror(errno));
	error = load(key, fd, path, reason);
	close(fd);
	return error;
}

int key_create_file(const char *path, struct reason *reason)
{
	struct key key;
	gnutls_datum_t raw = { key.bytes, KEY_SIZE }, encoded;
	int fd, error = 0;

	random_fill(&key, sizeof(key));
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 && errno == EEXIST)
		return explain(reason, EEXIST, "%s exists; remove it first to replace the key",
			       path);
	if (fd < 0)
		return explain(reason, errno, "cannot create %s: %s", path, strerror(errno));
	if (gnutls_base64_encode2(&raw, &encoded))
		log_fatal("out of memory");
	if (dprintf(fd, "%.*s\n", (int)encoded.size, encoded.data) < 0 || fsync(fd)) {
		error = explain(reason, errno, "cannot write %s: %s", path, strerror(errno));
		unlink(path);
	}
	gnutls_free(encoded.data);
	close(fd);
	return error;
}
