// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "daemon/log.h"

bool log_quiet;

static PRINTF_LIKE(1, 0) void log_line(const char *format, va_list arguments)
{
	char line[1024];

	vsnprintf(line, sizeof(line), format, arguments);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

void log_info(const char *format, ...)
{
	va_list arguments;

	if (log_quiet)
		return;
	va_start(arguments, format);
	log_line(format, arguments);
	va_end(arguments);
}

void log_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(format, arguments);
	va_end(arguments);
}

void log_fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

int explain(struct reason *reason, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason->text, sizeof(reason->text), format, arguments);
	va_end(arguments);
	text_make_plain(reason->text);
	return -error;
}

/* Controls, the separators of lines, and the marks that reorder what follows them. */
static bool steers(uint32_t character)
{
	return character < ' ' || (character >= 0x7f && character <= 0x9f) || character == 0x61c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_make_plain(char *text)
{
	while (*text) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (length && !steers(character))
			text += length;
		else
			*text++ = '?';
	}
}

void text_make_ascii(char *text)
{
	for (; *text; text++)
		if (*text < ' ' || *text > '~')
			*text = '?';
}

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
}

bool text_to_number(const char *text, unsigned int min, unsigned int max, unsigned int *number)
{
	unsigned long long value;

	if (!*text || text[strspn(text, "0123456789")])
		return false;
	value = strtoull(text, NULL, 10);
	if (value < min || value > max)
		return false;
	*number = value;
	return true;
}

void *must(void *pointer)
{
	if (!pointer)
		log_fatal("out of memory");
	return pointer;
}
