/* SPDX-License-Identifier: MIT */
/* SHA-256 (FIPS 180-4), to name things by content in a library that links to libc alone. */
#ifndef SNUCL_BASE_SHA256_H
#define SNUCL_BASE_SHA256_H

#include <stddef.h>
#include <stdint.h>

#define SHA256_SIZE 32
#define SHA256_HEX_SIZE (2 * SHA256_SIZE + 1)

struct sha256 {
	uint32_t state[8];
	uint64_t length;
	uint8_t block[64];
};

void sha256_init(struct sha256 *hash);
void sha256_add(struct sha256 *hash, const void *bytes, size_t size);
/* Adds the size too, so that neighbouring fields cannot trade bytes. */
void sha256_add_field(struct sha256 *hash, const void *bytes, size_t size);
void sha256_finish(struct sha256 *hash, uint8_t digest[SHA256_SIZE]);
void sha256_finish_hex(struct sha256 *hash, char hex[SHA256_HEX_SIZE]);

#endif
