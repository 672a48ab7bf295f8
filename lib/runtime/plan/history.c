// SPDX-License-Identifier: MIT
#include "runtime/plan/history.h"

#include <string.h>

#include "program/analysis/memo.h"
#include "runtime/plan/tables.h"

struct program_history *program_history_create(size_t kernel_count)
{
	struct program_history *program =
		must_zalloc(sizeof(*program) + kernel_count * sizeof(*program->kernels));

	program->kernel_count = kernel_count;
	return program;
}

void program_history_free(struct program_history *program)
{
	for (size_t k = 0; program && k < program->kernel_count; k++) {
		struct remembered_division *divisions = program->kernels[k].divisions;

		for (size_t i = 0; divisions && i < REMEMBERED_DIVISIONS; i++) {
			bytes_free(&divisions[i].key);
			division_free(&divisions[i].division);
		}
		free(divisions);
	}
	free(program);
}

static double count_items(const struct launch *launch)
{
	const uint64_t *global = launch->geometry.global;

	return (double)global[0] * (double)global[1] * (double)global[2];
}

static int class_of(const struct launch *launch)
{
	const uint64_t *global = launch->geometry.global;

	return (63 - __builtin_clzll(global[0] * global[1] * global[2] | 1)) / 2;
}

/* A much smaller launch says little, since most of its time may be that of any launch. */
double history_predict(const struct launch *launch)
{
	const double *times = launch->history->item_times;
	int own = class_of(launch);

	for (int larger = own; larger < SIZE_CLASSES; larger++)
		if (times[larger] > 0)
			return times[larger] * count_items(launch);
	return own && times[own - 1] > 0 ? times[own - 1] * count_items(launch) : -1;
}

void history_note(const struct launch *launch, double time, bool replaces)
{
	double *known = &launch->history->item_times[class_of(launch)];
	double seen = (time + 1) / count_items(launch);

	*known = *known > 0 && !replaces ? (*known + seen) / 2 : seen;
}

static void make_key(struct bytes *key, const struct launch *launch, uint64_t version)
{
	key->size = 0;
	for (size_t i = 0; i < launch_argument_count(launch); i++) {
		const struct argument *argument = &launch->arguments[i];

		if (argument->kind != ARGUMENT_VALUE) {
			put_u64(key,
				argument_is_memory(argument) ? argument->memory->object->id : 0);
			put_u64(key, (uintptr_t)argument->pointer);
			table_put_in_key(key, launch, i);
		} else if (value_decides(launch->history->deciding_values, i)) {
			put_blob(key, argument->value, argument->size);
		}
	}
	put_u64(key, version);
	put_u64(key, launch->history->idle_groups_work);
	put_geometry(key, &launch->geometry);
}

struct division *history_division(const struct launch *launch, uint64_t version)
{
	/* Guarded by the lock, and kept to spare each launch an allocation. */
	static struct bytes key;
	struct kernel_history *history = launch->history;
	struct remembered_division *entry;

	if (!history->divisions)
		history->divisions = must_zalloc(REMEMBERED_DIVISIONS * sizeof(*entry));
	make_key(&key, launch, version);
	for (entry = history->divisions; entry < history->divisions + REMEMBERED_DIVISIONS; entry++)
		if (entry->key.size == key.size && !memcmp(entry->key.data, key.data, key.size))
			return &entry->division;
	entry = &history->divisions[history->division_count++ % REMEMBERED_DIVISIONS];
	entry->key.size = 0;
	bytes_append(&entry->key, key.data, key.size);
	division_free(&entry->division);
	entry->division = (struct division){};
	return &entry->division;
}
