// SPDX-License-Identifier: MIT
/* A driver for workers: PoCL, under layers that make it behave as other drivers do. */
#include "stand_in.h"

#include <dlfcn.h>
#include <string.h>

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	static cl_icd_dispatch ours;
	void *(*look_up)(const char *name) =
		dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
	cl_int error = ((clIcdGetPlatformIDsKHR_fn)look_up("clIcdGetPlatformIDsKHR"))(
		room, platforms, count);
	const cl_icd_dispatch **table = (const cl_icd_dispatch **)platforms[0];

	/* A worker makes every call through its platform's table. */
	if (*table != &ours) {
		ours = **table;
		if (make_discrete)
			make_discrete(&ours);
		if (make_own_svm)
			make_own_svm(&ours);
		if (make_like_vendors)
			make_like_vendors(&ours);
		if (make_unlike)
			make_unlike(&ours);
		make_picky(&ours);
		*table = &ours;
	}
	return error;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "clIcdGetPlatformIDsKHR") != 0 ? NULL : get_platforms;
}
