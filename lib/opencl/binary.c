// SPDX-License-Identifier: MIT
#include "opencl/binary.h"

#include <stdlib.h>
#include <string.h>

#include "base/sha256.h"

#define MAGIC_SIZE (sizeof(BINARY_MAGIC) - 1)

static void digest_of(const void *bytes, size_t size, uint8_t digest[SHA256_SIZE])
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, bytes, size);
	sha256_finish(&hash, digest);
}

void binary_pack(const struct binary *binary, struct bytes *container)
{
	uint8_t digest[SHA256_SIZE];

	put_field(container, BINARY_MAGIC, MAGIC_SIZE);
	put_u64(container, BINARY_VERSION);
	put_blob(container, binary->driver.data, binary->driver.size);
	put_blob(container, binary->kernels.data, binary->kernels.size);
	put_blob(container, binary->analysis.data, binary->analysis.size);
	digest_of(container->data, container->size, digest);
	put_field(container, digest, sizeof(digest));
}

static void take_part(struct reader *reader, struct bytes *part)
{
	size_t size;
	const char *data = take_blob(reader, &size);

	bytes_append(part, data, size);
}

static const char *unpack_container(struct binary *binary, const char *bytes, size_t size)
{
	struct reader reader = reader_of(bytes + MAGIC_SIZE, size - MAGIC_SIZE);
	uint8_t digest[SHA256_SIZE];

	if (take_u64(&reader) > BINARY_VERSION)
		return "was made by a later release of SnuCL";
	take_part(&reader, &binary->driver);
	take_part(&reader, &binary->kernels);
	take_part(&reader, &binary->analysis);
	if (reader.failed || reader.left < SHA256_SIZE)
		return "is cut short";
	digest_of(bytes, size - reader.left, digest);
	return memcmp(digest, reader.at, SHA256_SIZE) != 0 ? "is damaged" : NULL;
}

const char *binary_unpack(struct binary *binary, const void *bytes, size_t size)
{
	const char *fault;
	char *aligned;

	if (size < MAGIC_SIZE || memcmp(bytes, BINARY_MAGIC, MAGIC_SIZE) != 0) {
		bytes_append(&binary->driver, bytes, size);
		return NULL;
	}
	aligned = must_copy(bytes, size);
	fault = unpack_container(binary, aligned, size);
	free(aligned);
	return fault;
}

void binary_free(struct binary *binary)
{
	bytes_free(&binary->driver);
	bytes_free(&binary->kernels);
	bytes_free(&binary->analysis);
}
