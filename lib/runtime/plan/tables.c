// SPDX-License-Identifier: MIT
#include "runtime/plan/tables.h"

#include "program/analysis/memo.h"
#include "runtime/memory/directory.h"
#include "runtime/plan/history.h"
#include "runtime/plan/planner.h"

/* Every launch compares its tables with those of a remembered division. */
#define MAX_TABLE_SIZE (64 * KiB)

static bool is_written(const struct launch *launch, const struct memory *root)
{
	const struct operation *operation = container_of(launch, struct operation, launch);

	for (size_t i = 0; i < operation->access_count; i++)
		if (operation->accesses[i].memory == root &&
		    operation->accesses[i].mode & ACCESS_WRITE)
			return true;
	return false;
}

/* NULL unless the host's copy of it is beyond the program's reach, and the launch leaves it alone. */
static struct memory *table_of(const struct launch *launch, size_t index)
{
	const struct argument *argument = &launch->arguments[index];
	const struct memory *root;

	if (!value_decides(launch->history->tables, index) || argument->kind != ARGUMENT_BUFFER ||
	    !argument->memory || memory_size(argument->memory) > MAX_TABLE_SIZE)
		return NULL;
	root = argument->memory->root;
	if (root->address || root->loan || root->host.pins || host_copy_is_borrowed(&root->host))
		return NULL;
	return is_written(launch, root) ? NULL : argument->memory;
}

const void *table_contents(const struct launch *launch, size_t index)
{
	struct memory *table = table_of(launch, index), *root = table ? table->root : NULL;
	struct holding holding;

	if (!root || !root->host.bytes)
		return NULL;
	holding = directory_holding(root, &table->box, root->planner->host);
	if (holding.is_damaged || holding.is_coming || holding.held < memory_size(table))
		return NULL;
	return root->host.bytes + table->box.offset;
}

void table_put_in_key(struct bytes *key, const struct launch *launch, size_t index)
{
	const void *contents = table_contents(launch, index);

	if (contents)
		put_blob(key, contents, memory_size(launch->arguments[index].memory));
	else
		put_u64(key, 0);
}

static void fetch_table(struct memory *table, const struct fetcher *fetcher)
{
	struct memory *root = table->root;
	struct draft user = { .holder = root->planner->host };

	if (!host_copy_pin(root, &table->box))
		return;
	fetch(root, &table->box, &user, fetcher);
	directory_tidy(&(struct access){ root, .box = table->box });
	host_copy_unpin(root, &table->box);
}

static bool is_lacking(const struct launch *launch, size_t index)
{
	struct memory *table = table_of(launch, index);

	return table && directory_host_standing(table->root, &table->box) == HOST_LACKS;
}

void tables_fetch(const struct launch *launch, const struct fetcher *fetcher)
{
	uint64_t *misses = &launch->history->table_misses;
	size_t count = launch->history->tables ? launch_argument_count(launch) : 0, i = 0;

	while (i < count && !is_lacking(launch, i))
		i++;
	/* Tables that keep changing are fetched ever more seldom. */
	if (i == count || __builtin_popcountll(++*misses) > 1)
		return;
	for (; i < count; i++)
		if (is_lacking(launch, i))
			fetch_table(table_of(launch, i), fetcher);
}
