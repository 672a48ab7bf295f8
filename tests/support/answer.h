/* SPDX-License-Identifier: MIT */
/* How a mock driver answers a query. */
#ifndef SNUCL_TESTS_ANSWER_H
#define SNUCL_TESTS_ANSWER_H

#include <CL/cl.h>
#include <string.h>

static inline cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *size_ret)
{
	if (to && room < size)
		return CL_INVALID_VALUE;
	if (to)
		memcpy(to, value, size);
	if (size_ret)
		*size_ret = size;
	return CL_SUCCESS;
}

#endif
