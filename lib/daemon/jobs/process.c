// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/jobs/process.h"

/* As proc(5) numbers the fields of stat. */
#define FIELD_STATE 3
#define FIELD_USER_TICKS 14
#define FIELD_SYSTEM_TICKS 15
#define FIELD_RESIDENT_PAGES 24

static bool read_entry(pid_t pid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return file_read(path, text, size);
}

void process_measure(struct usage *usage, pid_t pid, uint64_t started_ns)
{
	uint64_t fields[FIELD_RESIDENT_PAGES + 1] = { 0 };
	char text[1024], *name, *rest;

	usage->pid = pid;
	usage->age_ms = (monotonic_ns() - started_ns) / 1000000;
	if (!read_entry(pid, "stat", text, sizeof(text)))
		return;
	/* The process chooses its name, which may hold anything. */
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || !rest[1])
		return;
	*rest = '\0';
	rest += 2;
	text_copy(usage->command, sizeof(usage->command), name + 1);
	text_make_plain(usage->command);

	for (size_t field = FIELD_STATE; rest && field < ARRAY_SIZE(fields); field++)
		fields[field] = strtoull(strsep(&rest, " "), NULL, 10);
	usage->cpu_ms = (fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS]) * 1000 /
			sysconf(_SC_CLK_TCK);
	usage->memory = fields[FIELD_RESIDENT_PAGES] * sysconf(_SC_PAGESIZE);
}

bool process_belongs_to(pid_t pid, uid_t uid)
{
	static const char label[] = "\nUid:";
	char text[1024];
	const char *line =
		read_entry(pid, "status", text, sizeof(text)) ? strstr(text, label) : NULL;

	return line && strtoul(line + strlen(label), NULL, 10) == uid;
}
