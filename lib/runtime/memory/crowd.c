// SPDX-License-Identifier: MIT
/* Many readers followed by many writers would cost their product, were the readers not joined. */
#include "runtime/memory/byte_map.h"
#include "runtime/memory/record.h"

static void follow_crowd(void *context, const struct cell *cell)
{
	struct draft *draft = context;

	if (record_is_crowded(*cell->record, draft->holder))
		record_follow(*cell->record, draft);
}

static void replace_crowd(void *context, const struct cell *cell)
{
	struct task *join = context;

	if (!record_is_crowded(*cell->record, join->holder))
		return;
	record_drop_users(record_edit(cell->record, 0), join->holder);
	record_add_user(cell->record, join);
}

void byte_map_join_users(struct byte_map *map, const struct box *box, struct holder *holder)
{
	struct draft draft = { .holder = holder };
	struct task *join;

	byte_map_visit(map, box, follow_crowd, &draft);
	join = task_issue(&draft, &(struct action){ ACTION_JOIN, .box = *box });
	if (task_is_pending(join))
		byte_map_visit(map, box, replace_crowd, join);
	task_put(join);
}
