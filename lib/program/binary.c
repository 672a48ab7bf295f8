// SPDX-License-Identifier: MIT
#include "program/binary.h"

#include <stdlib.h>
#include <string.h>

#include "base/sha256.h"
#include "program/spirv.h"

#define MAGIC_SIZE (sizeof(BINARY_MAGIC) - 1)

enum {
	VERSION_ONE_BINARY = 1,
	VERSION_BY_TARGET,
	VERSION_WITH_PARTS
};

static void digest_of(const void *bytes, size_t size, uint8_t digest[SHA256_SIZE])
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, bytes, size);
	sha256_finish(&hash, digest);
}

static void put_binary(struct bytes *container, const struct binary *binary)
{
	put_blob(container, binary->driver.data, binary->driver.size);
	put_blob(container, binary->kernels.data, binary->kernels.size);
	put_blob(container, binary->analysis.data, binary->analysis.size);
}

static void put_digest(struct bytes *container)
{
	uint8_t digest[SHA256_SIZE];

	digest_of(container->data, container->size, digest);
	put_field(container, digest, sizeof(digest));
}

void binary_pack(const struct binary *binary, struct bytes *container)
{
	if (binary->for_parts.size) {
		binary_pack_targets(binary, (const char *const[]){ TARGET_ANY }, 1, container);
		return;
	}
	put_field(container, BINARY_MAGIC, MAGIC_SIZE);
	put_u64(container, VERSION_ONE_BINARY);
	put_binary(container, binary);
	put_digest(container);
}

void binary_pack_targets(const struct binary *binaries, const char *const *targets, size_t count,
			 struct bytes *container)
{
	bool with_parts = false;

	for (size_t i = 0; i < count; i++)
		with_parts |= binaries[i].for_parts.size > 0;
	put_field(container, BINARY_MAGIC, MAGIC_SIZE);
	put_u64(container, with_parts ? VERSION_WITH_PARTS : VERSION_BY_TARGET);
	put_u64(container, count);
	for (size_t i = 0; i < count; i++) {
		put_string(container, targets[i]);
		put_binary(container, &binaries[i]);
		if (with_parts)
			put_blob(container, binaries[i].for_parts.data, binaries[i].for_parts.size);
	}
	put_digest(container);
}

static void take_bytes(struct reader *reader, struct bytes *bytes)
{
	size_t size;
	const char *data = take_blob(reader, &size);

	bytes_append(bytes, data, size);
}

static void take_binary(struct reader *reader, struct binary *binary)
{
	take_bytes(reader, &binary->driver);
	take_bytes(reader, &binary->kernels);
	take_bytes(reader, &binary->analysis);
}

/* PTX and bitcode spell out the functions that they call, and SPIR-V does not. */
static bool is_silent(const struct bytes *code)
{
	return code->size && !spirv_has_magic(code->data, code->size) &&
	       !memmem(code->data, code->size, "printf", strlen("printf"));
}

/* Any other may be compressed, or name printf by a number. */
static bool is_from_snuclc(const char *target)
{
	return strcmp(target, TARGET_ANY) != 0 &&
	       strncmp(target, TARGET_DRIVER, strlen(TARGET_DRIVER)) != 0;
}

static void take_best(struct reader *reader, uint64_t version, struct binary *binary,
		      const char *const *targets)
{
	size_t best = SIZE_MAX;

	for (uint64_t count = take_u64(reader); count && !reader->failed; count--) {
		const char *target = take_string(reader);
		struct binary offered = {};
		size_t rank = 0;

		while (targets[rank] && strcmp(targets[rank], target) != 0)
			rank++;
		take_binary(reader, &offered);
		if (version >= VERSION_WITH_PARTS)
			take_bytes(reader, &offered.for_parts);
		if ((targets[rank] || !strcmp(target, TARGET_ANY)) && rank < best) {
			binary_free(binary);
			*binary = offered;
			binary->silent = is_from_snuclc(target) && is_silent(&offered.driver);
			best = rank;
		} else {
			binary_free(&offered);
		}
	}
}

static const char *unpack_container(struct binary *binary, const char *bytes, size_t size,
				    const char *const *targets)
{
	struct reader reader = reader_of(bytes + MAGIC_SIZE, size - MAGIC_SIZE);
	uint64_t version = take_u64(&reader);
	uint8_t digest[SHA256_SIZE];

	if (version > VERSION_WITH_PARTS)
		return "was made by a later release of SnuCL";
	if (version >= VERSION_BY_TARGET)
		take_best(&reader, version, binary, targets);
	else
		take_binary(&reader, binary);
	if (reader.failed || reader.left < SHA256_SIZE)
		return "is cut short";
	digest_of(bytes, size - reader.left, digest);
	if (memcmp(digest, reader.at, SHA256_SIZE) != 0)
		return "is damaged";
	return binary->driver.size ? NULL : "has no code for this kind of device";
}

const char *binary_unpack(struct binary *binary, const void *bytes, size_t size,
			  const char *const *targets)
{
	const char *fault;
	char *aligned;

	if (size < MAGIC_SIZE || memcmp(bytes, BINARY_MAGIC, MAGIC_SIZE) != 0) {
		bytes_append(&binary->driver, bytes, size);
		return NULL;
	}
	aligned = must_copy(bytes, size);
	fault = unpack_container(binary, aligned, size, targets);
	free(aligned);
	return fault;
}

void binary_free(struct binary *binary)
{
	bytes_free(&binary->driver);
	bytes_free(&binary->kernels);
	bytes_free(&binary->analysis);
	bytes_free(&binary->for_parts);
	binary->silent = false;
}
