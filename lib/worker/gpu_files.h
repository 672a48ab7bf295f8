/* SPDX-License-Identifier: MIT */
/* The device files of AMD's and Intel's GPUs, which most systems keep for the group render. */
#ifndef SNUCL_WORKER_GPU_FILES_H
#define SNUCL_WORKER_GPU_FILES_H

#include <stdbool.h>
#include <sys/types.h>

struct closed_file {
	char path[64];
	gid_t gid;
	char group[64];
};

/* Finds one that this process may not open. Not for two threads at once. */
bool gpu_files_find_closed(struct closed_file *closed);

#endif
