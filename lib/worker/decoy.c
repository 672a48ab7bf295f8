// SPDX-License-Identifier: MIT
#include "worker/decoy.h"

#include <ctype.h>
#include <string.h>

#define ENTRY ".entry"

/* A decoy is launched with two groups at most. */
static const char guard[] = "\n{ .reg .u32 %groups; .reg .pred %leave;"
			    " mov.u32 %groups, %nctaid.x;"
			    " setp.lt.u32 %leave, %groups, 1000; @%leave ret; }\n";

/* Where the name of the next kernel starts, or NULL. */
static const char *next_entry(const char *ptx, const char *from)
{
	for (const char *at = strstr(from, ENTRY); at; at = strstr(at + 1, ENTRY)) {
		const char *line = memrchr(ptx, '\n', at - ptx) ?: ptx;
		const char *name = at + strlen(ENTRY);

		if ((at == ptx || isspace(at[-1])) && isspace(*name) &&
		    !memmem(line, at - line, "//", 2) && !memchr(line, '"', at - line))
			return name + strspn(name, " \t\r\n");
	}
	return NULL;
}

bool decoy_from_ptx(const char *ptx, const char *kernel, struct bytes *decoy)
{
	const char *rest = ptx, *name, *body;
	bool found = false;

	while ((name = next_entry(ptx, rest)) && (body = strchr(name, '{'))) {
		size_t length = strcspn(name, "({ \t\r\n");
		bool wanted = length == strlen(kernel) && !memcmp(name, kernel, length);

		bytes_append(decoy, rest, body + 1 - rest);
		bytes_printf(decoy, "%s", wanted ? guard : "\nret;\n");
		found |= wanted;
		rest = body + 1;
	}
	bytes_printf(decoy, "%s", rest);
	return found;
}
