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
