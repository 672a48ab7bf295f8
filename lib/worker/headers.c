// SPDX-License-Identifier: MIT
/*
 * Lays a program's headers out in the worker's scratch folder, which is its current
 * one. Their folder is named by their contents, since drivers key their caches on the options.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sha256.h"
#include "program/bundle/bundle.h"
#include "worker/program.h"

static bool stays_inside(const char *name)
{
	return strncmp(name, "../", 3) != 0 && !strstr(name, "/../");
}

static bool make_parents(char *path)
{
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		int failed;

		*slash = '\0';
		failed = mkdir(path, 0700) && errno != EEXIST;
		*slash = '/';
		if (failed)
			return false;
	}
	return true;
}

static bool write_file(const char *path, const char *text, size_t size)
{
	FILE *file = fopen(path, "wxe");
	bool written;

	/* Another build has the same headers, and may be reading them. */
	if (!file)
		return errno == EEXIST;
	written = fwrite(text, 1, size, file) == size;
	if (!fclose(file) && written)
		return true;
	unlink(path);
	return false;
}

static bool write_header(const char *folder, struct reader *body)
{
	const char *name = take_string(body);
	struct bytes path = {};
	size_t size;
	const char *text = take_blob(body, &size);
	bool written;

	bytes_printf(&path, "%s/%s", bundle_file_is_here(name) ? "." : folder, name);
	written = !body->failed && stays_inside(name) && make_parents(path.data) &&
		  write_file(path.data, text, size);
	bytes_free(&path);
	return written;
}

cl_int headers_unpack(struct reader *body, uint32_t count, struct bytes *options)
{
	static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
	char folder[SHA256_HEX_SIZE];
	struct sha256 hash;
	bool written = true;

	if (!count)
		return CL_SUCCESS;
	sha256_init(&hash);
	sha256_add(&hash, body->at, body->left);
	sha256_finish_hex(&hash, folder);

	pthread_mutex_lock(&writing);
	while (written && count--)
		written = write_header(folder, body);
	pthread_mutex_unlock(&writing);
	bytes_printf(options, "-I %s ", folder);
	return written ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}
