/* SPDX-License-Identifier: MIT */
/* The file of snuclrun --trace: a JSON array to which each process of the run adds its events. */
#ifndef SNUCL_CLI_TIMELINE_H
#define SNUCL_CLI_TIMELINE_H

#include <stdbool.h>

/* Both say why they fail. */
bool timeline_open(const char *path);
bool timeline_close(const char *path);

#endif
