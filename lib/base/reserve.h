/* SPDX-License-Identifier: MIT */
/*
 * Bookkeeping cannot back out of a failed allocation. So some memory is set aside
 * to finish it with, and new work is refused until that can be set aside again.
 */
#ifndef SNUCL_BASE_RESERVE_H
#define SNUCL_BASE_RESERVE_H

#include <stdbool.h>
#include <stddef.h>

/* Sets the reserve aside, unless it is. False if memory is too short for new work. */
bool reserve_keep(void);
/* The same, for work that will copy @size bytes of the program's. */
bool reserve_has_room(size_t size);
/* An allocation has failed. Returns whether there was a reserve to give up for it. */
bool reserve_spend(void);

/* @size bytes could not be had, and will be needed. New work is refused until they can. */
void reserve_owe(size_t size);

#endif
