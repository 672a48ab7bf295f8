/* SPDX-License-Identifier: MIT */
/* Lines on standard error, and the text that goes into them. */
#ifndef SNUCL_DAEMON_LOG_H
#define SNUCL_DAEMON_LOG_H

#include <stdbool.h>

#include "base/base.h"
#include "uapi/snucl.h"

/* One line for the user that names a cause and, where there is one, its fix. */
struct reason {
	char text[SNUCL_REASON_SIZE];
};

/* Drops what log_info() is given. */
extern bool log_quiet;

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void log_fatal(const char *format, ...) PRINTF_LIKE(1, 2);

/* Sets @reason and returns -@error. */
int explain(struct reason *reason, int error, const char *format, ...) PRINTF_LIKE(3, 4);

/* Replaces all but printable UTF-8, so that the text cannot steer a terminal or forge a line. */
void text_make_plain(char *text);
/* The same for ASCII, which is all that the module takes in a device's names. */
void text_make_ascii(char *text);
/* Truncates, and always terminates. */
void text_copy(char *to, size_t size, const char *from);
/* Accepts decimal digits only. */
bool text_to_number(const char *text, unsigned int min, unsigned int max, unsigned int *number);

/* Exits if @pointer, the result of an allocation, is NULL. */
void *must(void *pointer) __attribute__((returns_nonnull));

#endif
