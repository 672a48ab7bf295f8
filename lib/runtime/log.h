/* SPDX-License-Identifier: MIT */
/* Lines on standard error. These work with the lock and without it. */
#ifndef SNUCL_RUNTIME_LOG_H
#define SNUCL_RUNTIME_LOG_H

#include <stdbool.h>

#include "base/base.h"

bool log_enabled(void);
/* If the lock is held and standard error is full, the line waits for log_catch_up(). */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);
bool log_is_behind(void);
/* Without the lock: writes the calling thread's waiting lines. */
void log_catch_up(void);
void write_fully(int file, const char *text, size_t size);

#endif
