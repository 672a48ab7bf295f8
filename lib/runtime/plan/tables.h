/* SPDX-License-Identifier: MIT */
/*
 * A kernel that reads at indexes from a table would need the whole buffer on every member.
 * If the host has the table, its values say which bytes each part reads.
 */
#ifndef SNUCL_RUNTIME_PLAN_TABLES_H
#define SNUCL_RUNTIME_PLAN_TABLES_H

#include "runtime/graph/operation.h"
#include "runtime/memory/fetch.h"

/*
 * The bytes that the launch of an operation would find in its argument @index if it were
 * placed now; NULL unless that is a table and they are known. They hold while the lock does.
 */
const void *table_contents(const struct launch *launch, size_t index);
void table_put_in_key(struct bytes *key, const struct launch *launch, size_t index);
/* Has the host fetch the tables that it lacks, for later launches. */
void tables_fetch(const struct launch *launch, const struct fetcher *fetcher);

#endif
