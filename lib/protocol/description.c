// SPDX-License-Identifier: MIT
#include "protocol/description.h"

uint64_t description_version(const void *description, size_t size)
{
	struct reader reader = reader_of(description, size);

	return take_u64(&reader);
}

const void *description_find(const void *description, size_t size, uint64_t key,
			     size_t *answer_size)
{
	struct reader reader = reader_of(description, size);

	take_u64(&reader);
	while (reader.left && !reader.failed) {
		uint64_t found = take_u64(&reader);
		const char *answer = take_blob(&reader, answer_size);

		if (found == key && !reader.failed)
			return answer;
	}
	*answer_size = 0;
	return NULL;
}
