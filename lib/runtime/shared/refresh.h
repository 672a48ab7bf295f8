/* SPDX-License-Identifier: MIT */
/*
 * A refresh brings what devices have written into the program's pages. It comes at a point of
 * synchronisation, or, where pages can be withheld, when the program touches one.
 */
#ifndef SNUCL_RUNTIME_SHARED_REFRESH_H
#define SNUCL_RUNTIME_SHARED_REFRESH_H

#include "runtime/graph/command.h"
#include "runtime/shared/allocation.h"

/* Set once there is a thread to fetch them. */
extern bool pages_may_be_withheld;

/* Before each fine-grained allocation is mapped. */
void refresh_start(const struct fabric_device *device);
/* As a command ends. */
void refresh_note_writes(const struct command *command);
/* A point of synchronisation: the program may now see what ended commands wrote. Drops the lock. */
void refresh_all(void);
/* If the refresh cannot end at once, it is a part of @command. */
void refresh_for_command(struct allocation *allocation, struct page_run run,
			 struct command *command);

/*
 * Between these two, no touch of the allocation waits for the library, so it may be touched with
 * the lock held. They hold it. The first drops the lock.
 */
void allocation_pin(struct allocation *allocation);
void allocation_unpin(struct allocation *allocation);

#endif
