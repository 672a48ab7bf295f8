/* SPDX-License-Identifier: MIT */
/* Folders and paths. */
#ifndef SNUCL_DAEMON_FILES_H
#define SNUCL_DAEMON_FILES_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* From the folder of the programs. */
#define LIBRARY_PATH "../lib/libsnucl.so.1"

/* Opens /dev/null as any of 0, 1 and 2 that is closed, lest a socket be taken for one. */
void standard_files_reserve(void);

/* Exits if it cannot tell. */
void program_folder(char path[PATH_MAX]);

/* Reads the start of a small file as terminated text. */
bool file_read(const char *path, char *text, size_t size);

/* Makes @path unless it exists, and opens it; refuses another user's. Returns a negative errno. */
int folder_claim(const char *path, mode_t mode);

/* Neither follows a symbolic link, so the owner of the files cannot aim them elsewhere. */
void folder_empty(int folder);
void tree_remove(int parent, const char *name);

#endif
