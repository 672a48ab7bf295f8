// SPDX-License-Identifier: MIT
#include "program/bundle/search.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void reserve(struct header_search *search, uint64_t size)
{
	if (search->last->number == BUNDLE_MAX_FILES ||
	    size > BUNDLE_MAX_BYTES - search->total_size)
		scratch_abandon(search->scratch, -E2BIG);
	search->total_size += size;
}

static struct header *add_header(struct header_search *search, const char *path, struct slice text)
{
	struct header *header = scratch_new(search->scratch, struct header);

	header->number = search->last->number + 1;
	header->path = scratch_string(search->scratch, slice_of(path));
	header->text = text;
	search->last->next = header;
	search->last = header;
	return header;
}

/* Embedded names have no file system behind them to give "." and ".." their meaning. */
static void normalize(const char *path, char normal[PATH_MAX])
{
	size_t size = 0;

	while (*path) {
		struct slice part = { path, strcspn(path, "/") };
		char *parent = memrchr(normal, '/', size);

		path += part.size + (path[part.size] == '/');
		if (!part.size || slice_is(part, "."))
			continue;
		if (slice_is(part, "..") && parent &&
		    !slice_is(slice_between(parent, normal + size), "/..")) {
			size = parent - normal;
		} else if (size + part.size + 2 <= PATH_MAX) {
			normal[size++] = '/';
			memcpy(normal + size, part.bytes, part.size);
			size += part.size;
		}
	}
	normal[size] = '\0';
}

static struct header *find_embedded(struct header_search *search, const char *path)
{
	char wanted[PATH_MAX], offered[PATH_MAX];

	normalize(path, wanted);
	for (unsigned int i = 0; i < search->embedded_count; i++) {
		const struct bundle_file *file = &search->embedded[i];
		struct header *header;

		normalize(file->name, offered);
		if (strcmp(wanted, offered) != 0 || (*path == '/') != (*file->name == '/'))
			continue;
		for (header = search->source.next; header; header = header->next)
			if (header->embedded == file)
				return header;
		reserve(search, file->size);
		header = add_header(search, file->name,
				    (struct slice){ file->text ?: "", file->size });
		header->embedded = file;
		return header;
	}
	return NULL;
}

static ssize_t read_regular_file(const char *path, char *bytes, size_t size)
{
	/* The flags matter only if the file has just been replaced by another kind. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t done = 0, part;

	if (fd < 0)
		return -1;
	while ((part = TEMP_FAILURE_RETRY(read(fd, bytes + done, size - done))) > 0)
		done += part;
	close(fd);
	return part < 0 ? -1 : done;
}

static struct header *find_file(struct header_search *search, const char *path,
				const struct build_option *found_by)
{
	struct header *header;
	struct stat status;
	ssize_t size;
	char *bytes;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	for (header = search->source.next; header; header = header->next)
		if (!header->embedded && header->device == status.st_dev &&
		    header->inode == status.st_ino)
			return header;
	reserve(search, status.st_size);
	bytes = scratch_alloc(search->scratch, status.st_size);
	size = read_regular_file(path, bytes, status.st_size);
	if (size < 0)
		return NULL;
	header = add_header(search, path, (struct slice){ bytes, size });
	header->device = status.st_dev;
	header->inode = status.st_ino;
	header->found_by = found_by;
	return header;
}

static bool join(char path[PATH_MAX], struct slice folder, const char *name)
{
	bool needs_slash = folder.size && folder.bytes[folder.size - 1] != '/';

	return snprintf(path, PATH_MAX, "%.*s%s%s", (int)folder.size, folder.bytes,
			needs_slash ? "/" : "", name) < PATH_MAX;
}

static struct header *find_in_folders(struct header_search *search,
				      const struct build_option *option, const char *name)
{
	struct header *header = NULL;
	char path[PATH_MAX];

	for (; option && !header; option = option->next)
		if (option->letter == 'I' && join(path, slice_of(option->value), name))
			header = find_file(search, path, option);
	return header ?: find_file(search, name, NULL);
}

struct header_match header_find(struct header_search *search, const struct header *includer,
				struct slice name, bool include_next)
{
	const char *slash = strrchr(includer->path, '/');
	struct slice folder = slice_between(includer->path, slash ? slash + 1 : includer->path);
	char bare[PATH_MAX], sibling[PATH_MAX];
	struct header *header = NULL, *here;
	bool beside;

	if (name.size < 3 || name.size > PATH_MAX || *name.bytes == '\'' ||
	    name.bytes[name.size - 1] != (*name.bytes == '<' ? '>' : '"'))
		return (struct header_match){ 0 };
	snprintf(bare, sizeof(bare), "%.*s", (int)name.size - 2, name.bytes + 1);
	if (*bare == '/')
		return (struct header_match){ find_embedded(search, bare) ?:
						      find_file(search, bare, NULL),
					      NULL };
	if (include_next && includer->number)
		return (struct header_match){ find_in_folders(search,
							      includer->found_by ?
								      includer->found_by->next :
								      search->options,
							      bare),
					      NULL };
	beside = *name.bytes == '"' && includer->number && join(sibling, folder, bare);
	if (beside && includer->embedded)
		header = find_embedded(search, sibling);
	if (!header)
		header = find_embedded(search, bare);
	if (!header && beside && !includer->embedded)
		header = find_file(search, sibling, includer->found_by);
	if (header)
		return (struct header_match){ header, NULL };
	header = find_in_folders(search, search->options, bare);
	here = header ? find_file(search, bare, NULL) : NULL;
	return (struct header_match){ header, here == header ? NULL : here };
}
