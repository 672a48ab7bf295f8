// SPDX-License-Identifier: MIT
#include "program/analysis/memo.h"

#include <stdlib.h>
#include <string.h>

#include "program/analysis/format.h"

#define MEMO_SIZE 16

struct memo_entry {
	/* All that the touches depend on. */
	struct bytes key;
	struct touch_list touches;
};

struct footprint_memo {
	struct bytes key;
	struct memo_entry entries[MEMO_SIZE];
	uint64_t misses, deciding_values;
};

static uint64_t arguments_in(const struct scope *scope, enum node_op op)
{
	uint64_t arguments = 0;

	for (const struct scope_node *node = scope->nodes; node < scope->nodes + scope->node_count;
	     node++)
		if (node->op == op)
			arguments |= (uint64_t)1 << min_u64(node_argument(node), 63);
	return arguments;
}

static uint64_t arguments_of(const struct kernel_analysis *kernel, enum node_op op)
{
	uint64_t arguments = 0;

	for (uint32_t i = 0; kernel && i < kernel->argument_count + kernel->inner_count; i++)
		for (uint32_t s = 0; s < kernel->arguments[i].scope_count; s++)
			arguments |= arguments_in(&kernel->arguments[i].scopes[s], op);
	return arguments;
}

uint64_t analysis_deciding_values(const struct kernel_analysis *kernel)
{
	return arguments_of(kernel, OP_ARGUMENT);
}

uint64_t analysis_tables(const struct kernel_analysis *kernel)
{
	return arguments_of(kernel, OP_LOOKUP);
}

void put_geometry(struct bytes *key, const struct launch_geometry *geometry)
{
	put_u64(key, geometry->dimensions);
	bytes_append(key, (const char *)geometry + offsetof(struct launch_geometry, offset),
		     sizeof(*geometry) - offsetof(struct launch_geometry, offset));
}

static void make_key(struct footprint_memo *memo, const struct launch_facts *launch)
{
	memo->key.size = 0;
	/* What differs most often comes first. */
	for (size_t i = 0; i < launch->count; i++) {
		const struct launch_argument *argument = &launch->arguments[i];

		if (!argument->value) {
			put_u64(&memo->key, launch->buffer_sizes[i]);
			put_u64(&memo->key, argument->offset);
		} else if (value_decides(memo->deciding_values, i)) {
			put_blob(&memo->key, argument->value, argument->size);
		}
	}
	put_geometry(&memo->key, launch->geometry);
}

static void add_set(struct touch_list *touches, struct touch touch, struct byte_set *set)
{
	byte_set_compact(set);
	for (unsigned int i = 0; i < set->count; i++) {
		touch.box = set->boxes[i];
		vector_push(touches, touch);
	}
}

/* Moves the box that holds @inner, if there is one. */
static bool move_holder(struct byte_set *from, struct byte_set *to, const struct box *inner)
{
	for (unsigned int i = 0; i < from->count; i++) {
		if (box_holds(&from->boxes[i], inner)) {
			to->boxes[to->count++] = from->boxes[i];
			from->boxes[i] = from->boxes[--from->count];
			return true;
		}
	}
	return false;
}

static void add_touches(struct touch_list *touches, uint32_t argument, bool assumed,
			const struct footprint *footprint)
{
	struct byte_set read = {}, overwritten = {}, updated = {};

	for (unsigned int i = 0; i < footprint->write.count; i++) {
		const struct box *box = &footprint->write.boxes[i];
		struct byte_set *set =
			byte_set_holds(&footprint->overwritten, box) ? &overwritten : &updated;

		set->boxes[set->count++] = *box;
	}
	for (unsigned int i = 0; i < footprint->read.count; i++) {
		const struct box *box = &footprint->read.boxes[i];

		if (!byte_set_holds(&updated, box) && !move_holder(&overwritten, &updated, box))
			read.boxes[read.count++] = *box;
	}
	add_set(touches, (struct touch){ argument, ACCESS_READ, .assumed = false }, &read);
	add_set(touches, (struct touch){ argument, ACCESS_READ | ACCESS_WRITE, .assumed = assumed },
		&updated);
	add_set(touches, (struct touch){ argument, ACCESS_WRITE, .assumed = assumed },
		&overwritten);
}

void analysis_list_touches(const struct kernel_analysis *kernel, const struct launch_facts *launch,
			   struct touch_list *touches)
{
	for (size_t i = 0; i < launch->count; i++) {
		struct footprint footprint;

		if (!launch->buffer_sizes[i])
			continue;
		analysis_footprint(kernel, i, launch->geometry, launch->arguments,
				   launch->buffer_sizes[i], &footprint);
		add_touches(touches, i, !kernel || kernel->arguments[i].whole & ACCESS_WRITE,
			    &footprint);
	}
}

static struct memo_entry *find_entry(struct footprint_memo *memo)
{
	for (struct memo_entry *entry = memo->entries; entry < memo->entries + MEMO_SIZE; entry++)
		if (entry->key.size == memo->key.size &&
		    !memcmp(entry->key.data, memo->key.data, memo->key.size))
			return entry;
	return NULL;
}

const struct touch_list *analysis_touches(struct footprint_memo **place,
					  const struct kernel_analysis *kernel,
					  const struct launch_facts *launch)
{
	struct footprint_memo *memo = *place;
	struct memo_entry *entry;

	if (!memo) {
		memo = *place = must_zalloc(sizeof(*memo));
		memo->deciding_values = analysis_deciding_values(kernel);
	}
	make_key(memo, launch);
	entry = find_entry(memo);
	if (!entry) {
		entry = &memo->entries[memo->misses++ % MEMO_SIZE];
		entry->key.size = entry->touches.count = 0;
		bytes_append(&entry->key, memo->key.data, memo->key.size);
		analysis_list_touches(kernel, launch, &entry->touches);
	}
	return &entry->touches;
}

void footprint_memo_free(struct footprint_memo *memo)
{
	if (!memo)
		return;
	for (int i = 0; i < MEMO_SIZE; i++) {
		bytes_free(&memo->entries[i].key);
		vector_free(&memo->entries[i].touches);
	}
	bytes_free(&memo->key);
	free(memo);
}
