// SPDX-License-Identifier: MIT
#include <CL/cl_ext_snucl.h>
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ctl/trial.h"
#include "daemon/files.h"

static const cl_icd_dispatch *cl;
static cl_device_id devices[SNUCL_MAX_DEVICES];
static cl_uint device_count;

/* By its path and not through a loader, which would start every other driver too. */
static int load_library(struct reason *reason)
{
	char folder[PATH_MAX], path[PATH_MAX + sizeof(LIBRARY_PATH)];
	clIcdGetPlatformIDsKHR_fn get_platforms;
	cl_platform_id platform;
	void *library;

	program_folder(folder);
	snprintf(path, sizeof(path), "%s/" LIBRARY_PATH, folder);
	unsetenv("SNUCL_DEVICES");
	library = dlopen(path, RTLD_NOW);
	get_platforms = library ? dlsym(library, "clIcdGetPlatformIDsKHR") : NULL;
	if (!get_platforms || get_platforms(1, &platform, NULL))
		return explain(reason, ENOENT, "cannot load %s; install it again", path);
	cl = *(const cl_icd_dispatch **)platform;
	cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ARRAY_SIZE(devices), devices,
			   &device_count);
	return 0;
}

static cl_device_id find_device(const char *node)
{
	char name[SNUCL_NODE_SIZE];

	for (cl_uint i = 0; i < min_u64(device_count, ARRAY_SIZE(devices)); i++)
		if (!cl->clGetDeviceInfo(devices[i], CL_DEVICE_NODE_SNUCL, sizeof(name), name,
					 NULL) &&
		    !strcmp(name, node))
			return devices[i];
	return NULL;
}

/* The library has printed the cause, if it lies outside this process. */
static int judge(cl_int error, struct reason *reason)
{
	return error ? explain(reason, EIO,
			       "a job there fails with OpenCL error %d; see the log of its snucld",
			       error) :
		       0;
}

int trial_open(struct trial *trial, const char *node, size_t size, struct reason *reason)
{
	cl_device_id device;
	cl_int error;

	*trial = (struct trial){ 0 };
	if (!cl && load_library(reason))
		return -ENOENT;
	device = find_device(node);
	if (!device)
		return explain(reason, ENODEV, "it has no device that this user may open");
	trial->context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	if (!error)
		trial->queue = cl->clCreateCommandQueue(trial->context, device, 0, &error);
	if (!error)
		trial->buffer =
			cl->clCreateBuffer(trial->context, CL_MEM_READ_WRITE, size, NULL, &error);
	return judge(error, reason);
}

void trial_close(struct trial *trial)
{
	if (trial->buffer)
		cl->clReleaseMemObject(trial->buffer);
	if (trial->queue)
		cl->clReleaseCommandQueue(trial->queue);
	if (trial->context)
		cl->clReleaseContext(trial->context);
}

int trial_write(struct trial *trial, const void *bytes, size_t size, struct reason *reason)
{
	cl_int error = cl->clEnqueueWriteBuffer(trial->queue, trial->buffer, CL_FALSE, 0, size,
						bytes, 0, NULL, NULL);

	return judge(error ? error : cl->clFinish(trial->queue), reason);
}

int trial_read(struct trial *trial, void *bytes, size_t size, struct reason *reason)
{
	return judge(cl->clEnqueueReadBuffer(trial->queue, trial->buffer, CL_TRUE, 0, size, bytes,
					     0, NULL, NULL),
		     reason);
}

int trial_echo(struct trial *trial, uint32_t value, struct reason *reason)
{
	uint32_t echo = ~value;
	cl_int error = cl->clEnqueueFillBuffer(trial->queue, trial->buffer, &value, sizeof(value),
					       0, sizeof(value), 0, NULL, NULL);

	if (judge(error, reason) || trial_read(trial, &echo, sizeof(echo), reason))
		return -EIO;
	return echo == value ? 0 : explain(reason, EIO, "its device returned a wrong value");
}
