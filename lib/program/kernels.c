// SPDX-License-Identifier: MIT
#include "program/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

void put_kernel_info(struct bytes *out, const struct kernel_info *kernel)
{
	put_field(out, &kernel->limits, sizeof(kernel->limits));
	put_string(out, kernel->name);
	put_string(out, kernel->attributes);
}

void put_argument_info(struct bytes *out, const struct argument_info *argument)
{
	put_field(out, &argument->traits, sizeof(argument->traits));
	put_string(out, argument->name);
	put_string(out, argument->type_name);
}

static bool take_kernel(struct reader *reader, struct kernel_info *kernel)
{
	const struct kernel_limits *limits = take(reader, struct kernel_limits);

	if (!limits || limits->argument_count > reader->left / sizeof(struct argument_traits))
		return false;
	kernel->limits = *limits;
	kernel->name = take_string(reader);
	kernel->attributes = take_string(reader);
	kernel->arguments = must_zalloc(limits->argument_count * sizeof(*kernel->arguments));
	for (size_t i = 0; i < limits->argument_count; i++) {
		const struct argument_traits *traits = take(reader, struct argument_traits);

		if (!traits || traits->kind > ARGUMENT_UNSUPPORTED)
			return false;
		kernel->arguments[i].traits = *traits;
		kernel->arguments[i].name = take_string(reader);
		kernel->arguments[i].type_name = take_string(reader);
	}
	return !reader->failed;
}

bool kernel_list_decode(struct kernel_list *list, const void *encoded, size_t size)
{
	vector(struct kernel_info) kernels = {};
	struct reader reader;
	bool sound = true;

	list->encoded = must_copy(encoded, size);
	list->encoded_size = size;
	reader = reader_of(list->encoded, size);
	while (sound && reader.left) {
		struct kernel_info kernel = {};

		sound = take_kernel(&reader, &kernel);
		vector_push(&kernels, kernel);
	}
	list->kernels = kernels.items;
	list->count = kernels.count;
	if (!sound)
		kernel_list_free(list);
	return sound;
}

void kernel_list_free(struct kernel_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->kernels[i].arguments);
	free(list->kernels);
	free(list->encoded);
	*list = (struct kernel_list){};
}

const struct kernel_info *kernel_list_find(const struct kernel_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->kernels[i].name, name))
			return &list->kernels[i];
	return NULL;
}

void kernel_list_select(struct kernel_list *list, const struct kernel_info *order, size_t count)
{
	struct bytes encoded = {};

	for (size_t k = 0; k < count; k++) {
		const struct kernel_info *kernel = kernel_list_find(list, order[k].name);

		if (!kernel)
			continue;
		put_kernel_info(&encoded, kernel);
		for (size_t i = 0; i < kernel->limits.argument_count; i++)
			put_argument_info(&encoded, &kernel->arguments[i]);
	}
	kernel_list_free(list);
	kernel_list_decode(list, encoded.data, encoded.size);
	bytes_free(&encoded);
}

bool kernels_take_the_same(const struct kernel_info *a, const struct kernel_info *b)
{
	if (!a || !b || a->limits.argument_count != b->limits.argument_count)
		return false;
	for (size_t i = 0; i < a->limits.argument_count; i++)
		if (a->arguments[i].traits.kind != b->arguments[i].traits.kind)
			return false;
	return true;
}

static bool narrow_argument(struct argument_traits *ours, const struct argument_traits *theirs)
{
	/* These say whether the kernel may write it. A driver that kept none gives no address. */
	if (ours->address && theirs->address) {
		if (ours->address != theirs->address ||
		    (ours->kind == ARGUMENT_IMAGE && ours->access != theirs->access))
			return false;
		ours->type_qualifiers &= theirs->type_qualifiers;
	}
	ours->min_size = max_u64(ours->min_size, theirs->min_size);
	ours->max_size = min_u64(ours->max_size, theirs->max_size);
	return ours->min_size <= ours->max_size;
}

static bool narrow_kernel(struct kernel_info *kernel, const struct kernel_info *other)
{
	const struct kernel_limits *theirs = &other->limits;
	struct kernel_limits *ours = &kernel->limits;

	if (!kernels_take_the_same(kernel, other))
		return false;
	for (size_t i = 0; i < ours->argument_count; i++)
		if (!narrow_argument(&kernel->arguments[i].traits, &other->arguments[i].traits))
			return false;
	ours->work_group_size = min_u64(ours->work_group_size, theirs->work_group_size);
	ours->preferred_multiple =
		min_u64(max_u64(ours->preferred_multiple, theirs->preferred_multiple),
			ours->work_group_size);
	ours->local_memory = max_u64(ours->local_memory, theirs->local_memory);
	ours->private_memory = max_u64(ours->private_memory, theirs->private_memory);
	if (!ours->required_size[0])
		memcpy(ours->required_size, theirs->required_size, sizeof(ours->required_size));
	return !theirs->required_size[0] ||
	       !memcmp(ours->required_size, theirs->required_size, sizeof(ours->required_size));
}

const char *kernel_list_narrow(struct kernel_list *list, const struct kernel_list *other)
{
	vector(struct kernel_info) common = {};
	const char *differing = NULL;

	for (size_t k = 0; k < list->count; k++) {
		const struct kernel_info *theirs = kernel_list_find(other, list->kernels[k].name);

		if (theirs && narrow_kernel(&list->kernels[k], theirs))
			vector_push(&common, list->kernels[k]);
		else if (theirs)
			differing = theirs->name;
	}
	kernel_list_select(list, common.items, common.count);
	vector_free(&common);
	return differing;
}
