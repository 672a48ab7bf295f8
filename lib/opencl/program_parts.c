// SPDX-License-Identifier: MIT
/*
 * On a joined device a program is built twice, side by side. The plain build speaks for
 * it and runs whole launches. Whatever goes wrong with the one for parts only costs speed.
 */
#include "opencl/program.h"

#include "program/prelude.h"

bool call_wants_parts(const struct program_device *entry)
{
	return device_may_split(entry->device) && device_count_survivors(entry->running) > 1;
}

void call_begin_parts(struct program_device *entry, struct build *build)
{
	if (entry->pending_for_parts) {
		build_wait(entry->pending_for_parts);
		object_put(&entry->pending_for_parts->object);
	}
	entry->pending_for_parts = build;
}

bool call_bundle_for_parts(struct build_call *call, const struct bundle *plain,
			   struct bundle *for_parts)
{
	const char *obstacle, *if_it_fails;
	struct program_device **entry;

	/* A joined device is the only one in its context. */
	if (!call_wants_parts(call->entries.items[0]))
		return false;
	runtime_unlock();
	obstacle = prelude_apply(for_parts, plain, &if_it_fails);
	runtime_lock();
	vector_for_each(entry, &call->entries)
		(*entry)->why_no_parts = obstacle ?: if_it_fails;
	return !obstacle;
}

void call_link_parts(struct build_call *call, struct program_device *entry,
		     struct build *const *inputs, size_t count)
{
	struct build_list variants = {};

	for (size_t i = 0; i < count; i++) {
		if (inputs[i]->for_parts)
			vector_push(&variants, inputs[i]->for_parts);
		else if (!entry->why_no_parts)
			entry->why_no_parts = inputs[i]->why_no_parts;
	}
	if (variants.count == count && call_wants_parts(entry))
		call_begin_parts(entry,
				 build_start(entry->running,
					     &(struct build_input){ BUILD_LINK, call->options,
								    .inputs = variants.items,
								    .input_count = count }));
	vector_free(&variants);
}

/* NULL if its kernels can stand in for the plain ones. They are then in the same order. */
static const char *match_kernels(struct build *for_parts, const struct build *plain)
{
	const struct kernel_list *wanted = &plain->kernels;

	/* Some drivers' binaries forget their arguments. */
	recall_arguments(&for_parts->kernels, wanted->encoded, wanted->encoded_size);
	for (size_t i = 0; i < wanted->count; i++)
		if (!kernels_take_the_same(
			    kernel_list_find(&for_parts->kernels, wanted->kernels[i].name),
			    &wanted->kernels[i]))
			return "its program has other kernels when it is built for parts";
	if (for_parts->type != plain->type || for_parts->kernels.count != wanted->count)
		return "its program has other kernels when it is built for parts";
	build_order_kernels(for_parts, wanted);
	return NULL;
}

static const char *why_none_was_started(const struct build_call *call,
					const struct program_device *entry)
{
	if (!device_may_split(entry->device))
		return "SNUCL_SPLIT is never, or the device has one member";
	if (!call_wants_parts(entry))
		return "one member was left when its program was built";
	if (call->program->il.size)
		return "its SPIR-V was not built for parts";
	return "its program's binary has no code for parts";
}

void call_finish_parts(struct build_call *call, struct program_device *entry, struct build *plain)
{
	struct build *for_parts = entry->pending_for_parts;
	const char *why = entry->why_no_parts;
	cl_int error = for_parts ? build_wait(for_parts) : CL_SUCCESS;

	if (!for_parts)
		why = why ?: why_none_was_started(call, entry);
	else if (error)
		why = why ?: "its program does not build for parts";
	else if (plain)
		why = match_kernels(for_parts, plain);
	if (plain && error && log_enabled())
		log_line("the build for parts failed, so launches run whole: %s", for_parts->log);
	if (plain && why)
		plain->why_no_parts = why;
	else if (plain)
		plain->for_parts =
			container_of(object_get(&for_parts->object), struct build, object);
	call_begin_parts(entry, NULL);
	entry->why_no_parts = NULL;
}
