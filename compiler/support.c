// SPDX-License-Identifier: MIT
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct record_slot {
	const void *key;
	void *record;
};

struct scratch heap;

void fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("snuclc: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

struct slice read_all(int fd, size_t limit, const char *what)
{
	struct scratch_text text = { 0 };
	char part[64 * KiB];
	ssize_t size;

	do {
		size = TEMP_FAILURE_RETRY(read(fd, part, sizeof(part)));
		if (size < 0)
			fatal("cannot read %s: %m", what);
		if (text.size + size > limit)
			fatal("%s is larger than %zu MiB", what, limit / MiB);
		scratch_append(&heap, &text, (struct slice){ part, size });
	} while (size);
	return (struct slice){ text.bytes, text.size };
}

struct slice read_file(const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct slice text;

	if (fd < 0)
		fatal("cannot open %s: %m", path);
	text = read_all(fd, limit, path);
	close(fd);
	return text;
}

bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	return *patterns;
}

static struct record_slot *find_slot(const struct record_map *map, const void *key)
{
	size_t at = (uintptr_t)key * 0x9e3779b97f4a7c15 >> 32;

	while (map->slots[at % map->capacity].key && map->slots[at % map->capacity].key != key)
		at++;
	return &map->slots[at % map->capacity];
}

static void grow(struct record_map *map)
{
	struct record_map old = *map;

	map->capacity = old.capacity ? 4 * old.capacity : 256;
	map->slots = scratch_alloc(&heap, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].key)
			*find_slot(map, old.slots[i].key) = old.slots[i];
}

void *record_of(struct record_map *map, const void *key, size_t size)
{
	struct record_slot *slot;

	if (2 * map->count >= map->capacity)
		grow(map);
	slot = find_slot(map, key);
	if (!slot->key) {
		*slot = (struct record_slot){ key, scratch_alloc(&heap, size) };
		map->count++;
	}
	return slot->record;
}
