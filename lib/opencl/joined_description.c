// SPDX-License-Identifier: MIT
/* A joined device's description promises only what each of its members can do. */
#include <stdlib.h>
#include <string.h>

#include "opencl/device.h"
#include "protocol/description.h"

/* Folds one more member's answer into @ours. */
typedef void fold(struct bytes *ours, const char *theirs, size_t size);

static uint64_t number_at(const char *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

/* Of one number, or of each of an array of sizes. */
static void fold_numbers(struct bytes *ours, const char *theirs, size_t size,
			 uint64_t (*choose)(uint64_t a, uint64_t b))
{
	size_t width = min_u64(size, sizeof(uint64_t));

	ours->size = min_u64(ours->size, size);
	for (size_t at = 0; width && at + width <= ours->size; at += width) {
		uint64_t chosen =
			choose(number_at(ours->data + at, width), number_at(theirs + at, width));

		memcpy(ours->data + at, &chosen, width);
	}
}

static uint64_t both(uint64_t a, uint64_t b)
{
	return a & b;
}

static void least(struct bytes *ours, const char *theirs, size_t size)
{
	fold_numbers(ours, theirs, size, min_u64);
}

static void greatest(struct bytes *ours, const char *theirs, size_t size)
{
	fold_numbers(ours, theirs, size, max_u64);
}

static void common_bits(struct bytes *ours, const char *theirs, size_t size)
{
	fold_numbers(ours, theirs, size, both);
}

static void replace_text(struct bytes *ours, const char *text)
{
	ours->size = 0;
	bytes_append(ours, text, strlen(text) + 1);
}

static void common_words(struct bytes *ours, const char *theirs, size_t size)
{
	char *words = must_copy(ours->data, ours->size), *rest = words, *word;
	struct bytes kept = {};

	while ((word = strtok_r(rest, " ", &rest)))
		if (has_word(theirs, word))
			bytes_printf(&kept, kept.size ? " %s" : "%s", word);
	replace_text(ours, kept.data ?: "");
	bytes_free(&kept);
	free(words);
}

static cl_version version_in(const char *text)
{
	char *rest;
	unsigned long major = strtoul(text + strcspn(text, "0123456789"), &rest, 10);

	return CL_MAKE_VERSION(major, *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0, 0);
}

static void oldest(struct bytes *ours, const char *theirs, size_t size)
{
	char *text = must_copy(ours->data, ours->size);

	if (version_in(theirs) < version_in(text))
		replace_text(ours, theirs);
	free(text);
}

static void plainest_profile(struct bytes *ours, const char *theirs, size_t size)
{
	if (strcmp(theirs, "FULL_PROFILE") != 0)
		replace_text(ours, theirs);
}

static void same_text(struct bytes *ours, const char *theirs, size_t size)
{
	if (ours->size != size || (size && memcmp(ours->data, theirs, size) != 0))
		replace_text(ours, "");
}

static void keep_common(struct bytes *ours, const char *theirs, size_t size, size_t width,
			bool (*match)(const char *a, const char *b))
{
	size_t kept = 0;

	for (size_t at = 0; at + width <= ours->size; at += width) {
		bool found = false;

		for (size_t other = 0; other + width <= size; other += width)
			found |= match(ours->data + at, theirs + other);
		if (found) {
			memmove(ours->data + kept, ours->data + at, width);
			kept += width;
		}
	}
	ours->size = kept;
}

static bool same_u64(const char *a, const char *b)
{
	return !memcmp(a, b, sizeof(uint64_t));
}

static bool same_name(const char *a, const char *b)
{
	size_t name = offsetof(cl_name_version, name);

	return !strncmp(a + name, b + name, CL_NAME_VERSION_MAX_NAME_SIZE);
}

static bool same_release(const char *a, const char *b)
{
	return same_name(a, b) && !memcmp(a, b, sizeof(cl_version));
}

/* Of sizes, or of image formats. */
static void common_u64s(struct bytes *ours, const char *theirs, size_t size)
{
	_Static_assert(sizeof(cl_image_format) == sizeof(uint64_t),
		       "a format is as long as a size");
	keep_common(ours, theirs, size, sizeof(uint64_t), same_u64);
}

static void common_names(struct bytes *ours, const char *theirs, size_t size)
{
	keep_common(ours, theirs, size, sizeof(cl_name_version), same_name);
}

static void common_releases(struct bytes *ours, const char *theirs, size_t size)
{
	keep_common(ours, theirs, size, sizeof(cl_name_version), same_release);
}

/* NULL where the lead's answer stands, as for names and preferences. */
static fold *fold_for(uint64_t key)
{
	if (key >> 32 == DESCRIBE_FORMATS(0, 0) >> 32)
		return common_u64s;
	switch (key) {
	case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
	case CL_DEVICE_MAX_WORK_ITEM_SIZES:
	case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
	case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
	case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
	case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
	case CL_DEVICE_MAX_READ_IMAGE_ARGS:
	case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
	case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
	case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
	case CL_DEVICE_IMAGE2D_MAX_WIDTH:
	case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
	case CL_DEVICE_IMAGE3D_MAX_WIDTH:
	case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
	case CL_DEVICE_IMAGE3D_MAX_DEPTH:
	case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
	case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
	case CL_DEVICE_MAX_PARAMETER_SIZE:
	case CL_DEVICE_MAX_SAMPLERS:
	case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
	case CL_DEVICE_GLOBAL_MEM_SIZE:
	case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
	case CL_DEVICE_MAX_CONSTANT_ARGS:
	case CL_DEVICE_LOCAL_MEM_SIZE:
	case CL_DEVICE_PRINTF_BUFFER_SIZE:
	case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
	case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
	case CL_DEVICE_MAX_NUM_SUB_GROUPS:
	case CL_DEVICE_NUMERIC_VERSION:
	case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
	case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
		return least;
	case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
	case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
	case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
	case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
	case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
		return greatest;
	case CL_DEVICE_IMAGE_SUPPORT:
	case CL_DEVICE_SINGLE_FP_CONFIG:
	case CL_DEVICE_DOUBLE_FP_CONFIG:
	case CL_DEVICE_HALF_FP_CONFIG:
	case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
	case CL_DEVICE_COMPILER_AVAILABLE:
	case CL_DEVICE_LINKER_AVAILABLE:
	case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
	case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
	case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
	case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
	case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
	case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
	case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
	case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
	/* The three of cl_ext_float_atomics. */
	case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT + 1:
	case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT + 2:
	case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT + 3:
	case CL_DEVICE_FEATURE_CAPABILITIES_INTEL:
		return common_bits;
	case CL_DEVICE_EXTENSIONS:
	case CL_DEVICE_IL_VERSION:
	case CL_DEVICE_SPIR_VERSIONS:
		return common_words;
	case CL_DEVICE_EXTENSIONS_WITH_VERSION:
	case CL_DEVICE_OPENCL_C_FEATURES:
		return common_names;
	case CL_DEVICE_ILS_WITH_VERSION:
	case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
		return common_releases;
	case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
		return common_u64s;
	case CL_DEVICE_VERSION:
	case CL_DEVICE_OPENCL_C_VERSION:
		return oldest;
	case CL_DEVICE_PROFILE:
		return plainest_profile;
	case DESCRIBE_PLATFORM(CL_PLATFORM_NAME):
		return same_text;
	default:
		return NULL;
	}
}

/* False if some member's driver has no such query. */
static bool answer_for_all(const struct device_list *members, uint64_t key, struct bytes *answer)
{
	fold *fold_in = fold_for(key);

	for (size_t i = 0; i < members->count; i++) {
		size_t size;
		const char *own = driver_answer(members->items[i], key, &size);

		if (!own)
			return false;
		if (!i)
			bytes_append(answer, own, size);
		else if (fold_in && answer->size)
			fold_in(answer, own, size);
	}
	return true;
}

const struct fabric_device *describe_joined(const struct device_list *members, cl_device_type type)
{
	const struct fabric_device *lead = members->items[0]->described;
	struct fabric_device *joined = must_copy(lead, sizeof(*lead));
	struct reader keys = reader_of(lead->info, lead->desc.info_size);
	struct bytes info = {}, answer = {};

	put_u64(&info, take_u64(&keys));
	while (keys.left && !keys.failed) {
		uint64_t key = take_u64(&keys);
		size_t size;

		take_blob(&keys, &size);
		answer.size = 0;
		if (key == CL_DEVICE_TYPE && type)
			bytes_append(&answer, &type, sizeof(type));
		else if (!answer_for_all(members, key, &answer))
			continue;
		put_u64(&info, key);
		put_blob(&info, answer.data, answer.size);
	}
	bytes_free(&answer);
	joined->info = info.data;
	joined->desc.info_size = info.size;
	return joined;
}
