// SPDX-License-Identifier: MIT
/* Between a device's builds and program binaries. Each kind of member has code of its own. */
#include <stdlib.h>

#include "opencl/program.h"
#include "opencl/targets.h"

void entry_forget_binary(struct program_device *entry)
{
	binary_free(&entry->given);
	while (entry->given_to_others.count)
		binary_free(&vector_pop(&entry->given_to_others));
	vector_free(&entry->given_to_others);
}

static struct binary *given_to(struct program_device *entry, size_t kind)
{
	return kind && entry->given_to_others.count ? &entry->given_to_others.items[kind - 1] :
						      &entry->given;
}

/* What the first kind's binary says of the program must hold on all. */
static void reconcile(struct binary *first, const struct binary *other)
{
	first->silent &= other->silent;
	if (!bytes_equal(&first->analysis, &other->analysis))
		bytes_free(&first->analysis);
	if (!other->for_parts.size)
		bytes_free(&first->for_parts);
}

void entry_add_binary(struct program_device *entry, size_t kind, const struct binary *binary)
{
	if (!kind) {
		entry_forget_binary(entry);
		entry->given = *binary;
		return;
	}
	vector_push(&entry->given_to_others, *binary);
	reconcile(&entry->given, binary);
}

cl_int entry_take_binary(struct program_device *entry, const void *bytes, size_t size)
{
	const struct device_list *kinds = &entry->device->kinds;

	if (size > MAX_PROGRAM_SIZE)
		return refuse(CL_INVALID_BINARY, "the binary is larger than 512 MiB");
	/* One copy is kept for each kind, and one is sent to each member. */
	if (check_host_memory((kinds->count + entry->running->member_count) * size))
		return CL_OUT_OF_HOST_MEMORY;
	for (size_t kind = 0; kind < kinds->count; kind++) {
		struct binary given = {};
		struct device_targets targets;
		const char *fault;

		device_find_targets(kinds->items[kind], &targets);
		fault = binary_unpack(&given, bytes, size, targets.names);
		entry_add_binary(entry, kind, &given);
		if (fault)
			return refuse(CL_INVALID_BINARY, "the binary %s%s%s", fault,
				      kinds->count > 1 ? ": " : "",
				      kinds->count > 1 ? kinds->items[kind]->described->desc.name :
							 "");
	}
	return CL_SUCCESS;
}

struct build *entry_start_binary(struct program_device *entry, enum build_step step,
				 const char *options, bool for_parts)
{
	vector(struct bytes) codes = {};
	struct build *build;

	for (size_t kind = 0; kind < entry->device->kinds.count; kind++)
		vector_push(&codes, for_parts ? given_to(entry, kind)->for_parts :
						given_to(entry, kind)->driver);
	build = build_start(entry->running,
			    &(struct build_input){ step, options, .binary = codes.items,
						   .binary_for_each_kind = true,
						   .silent = entry->given.silent });
	vector_free(&codes);
	return build;
}

/* @binaries has a place for each kind, of which only the first with each driver counts. */
static void pack(cl_device_id device, const struct binary *binaries, struct bytes *container)
{
	struct device_targets *targets = must_zalloc(device->kinds.count * sizeof(*targets));
	vector(struct binary) kept = {};
	vector(const char *) names = {};
	size_t drivers = 0;

	for (size_t kind = 0; kind < device->kinds.count; kind++) {
		if (device_first_with_driver(device, kind) != kind)
			continue;
		drivers++;
		if (!binaries[kind].driver.size)
			continue;
		device_find_targets(device->kinds.items[kind], &targets[kind]);
		vector_push(&kept, binaries[kind]);
		vector_push(&names, targets[kind].driver);
	}
	if (kept.count && drivers == 1)
		binary_pack(kept.items, container);
	else if (kept.count)
		binary_pack_targets(kept.items, names.items, kept.count, container);
	vector_free(&names);
	vector_free(&kept);
	free(targets);
}

static void save_given(struct program_device *entry)
{
	vector(struct binary) all = {};

	for (size_t kind = 0; kind < entry->device->kinds.count; kind++)
		vector_push(&all, *given_to(entry, kind));
	pack(entry->device, all.items, &entry->saved);
	vector_free(&all);
}

/* Only an executable has an analysis to store, without which nothing is split. */
static cl_int fetch(struct build *build, unsigned int kind, struct binary *binary)
{
	cl_int error = build_get_binary(build, kind, &binary->driver);
	const void *analysis;
	size_t size;

	if (error)
		return error;
	bytes_append(&binary->kernels, build->kernels.encoded, build->kernels.encoded_size);
	if (!build->analysis)
		return CL_SUCCESS;
	analysis = analysis_bytes(build->analysis, &size);
	bytes_append(&binary->analysis, analysis, size);
	if (build->for_parts && build_get_binary(build->for_parts, kind, &binary->for_parts))
		bytes_free(&binary->for_parts);
	return CL_SUCCESS;
}

static cl_int save_built(struct program_device *entry, struct build *build)
{
	const struct device_list *kinds = &entry->device->kinds;
	struct binary *binaries = must_zalloc(kinds->count * sizeof(*binaries));
	cl_int error = CL_SUCCESS;

	/* The binary has no code for a driver whose members are all lost. */
	for (size_t kind = 0; !error && kind < kinds->count; kind++) {
		struct binary *binary = &binaries[device_first_with_driver(entry->device, kind)];

		if (!binary->driver.size)
			error = fetch(build, kind, binary);
		if (error && !device_speaker(build->device, kind) && !device_is_lost(build->device))
			error = CL_SUCCESS;
	}
	/* The lock was dropped. */
	if (!error && entry->build == build && !entry->saved.size)
		pack(entry->device, binaries, &entry->saved);
	for (size_t kind = 0; kind < kinds->count; kind++)
		binary_free(&binaries[kind]);
	free(binaries);
	return error;
}

cl_int entry_save_binary(struct program_device *entry)
{
	struct build *build = entry->build;
	cl_int error;

	if (!build || !build->device || entry->saved.size)
		return CL_SUCCESS;
	if (entry->status == CL_BUILD_NONE) {
		save_given(entry);
		return CL_SUCCESS;
	}
	object_get(&build->object);
	error = save_built(entry, build);
	object_put(&build->object);
	return error ? refuse(error, "%s gave no binary", device_name(entry->running)) : error;
}
