/* SPDX-License-Identifier: MIT */
/* The file of snuclrun --trace: a JSON array to which each process of the run adds its events. */
#ifndef SNUCL_CLI_TIMELINE_H
#define SNUCL_CLI_TIMELINE_H

#include <stdbool.h>

/* Each says why it fails. */
bool timeline_open(const char *path);
/* Makes a file in the run's @folder, which a process removes if it cannot write its events. */
bool timeline_seal(const char *folder);
bool timeline_is_whole(const char *path);
/* Leaves valid JSON, even if it fails for want of room. */
bool timeline_close(const char *path);

#endif
