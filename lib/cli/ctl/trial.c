// SPDX-License-Identifier: MIT
#include <CL/cl_ext_snucl.h>
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ctl/trial.h"
#include "daemon/config/key.h"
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
	unsetenv("SNUCL_AS_ONE");
	library = dlopen(path, RTLD_NOW);
	get_platforms = library ? dlsym(library, "clIcdGetPlatformIDsKHR") : NULL;
	if (!get_platforms || get_platforms(1, &platform, NULL))
		return explain(reason, ENOENT, "cannot load %s; install it again", path);
	cl = *(const cl_icd_dispatch **)platform;
	cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ARRAY_SIZE(devices), devices,
			   &device_count);
	return 0;
}

static cl_device_id find_device(const char *node, cl_device_type wanted)
{
	char name[SNUCL_NODE_SIZE];
	cl_device_type type;

	for (cl_uint i = 0; i < min_u64(device_count, ARRAY_SIZE(devices)); i++)
		if (!cl->clGetDeviceInfo(devices[i], CL_DEVICE_NODE_SNUCL, sizeof(name), name,
					 NULL) &&
		    !strcmp(name, node) &&
		    !cl->clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof(type), &type, NULL) &&
		    type & wanted)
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

int trial_open(struct trial *trial, const char *node, cl_device_type type, size_t size,
	       struct reason *reason)
{
	cl_device_id device;
	cl_int error;

	*trial = (struct trial){ 0 };
	if (!cl && load_library(reason))
		return -ENOENT;
	device = trial->device = find_device(node, type);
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

static int explain_build(struct trial *trial, cl_program program, cl_int error,
			 struct reason *reason)
{
	static char log[64 * KiB];
	char *line = log;

	if (cl->clGetProgramBuildInfo(program, trial->device, CL_PROGRAM_BUILD_LOG, sizeof(log),
				      log, NULL))
		log[0] = '\0';
	line += strspn(line, "\n");
	return explain(
		reason, EIO,
		"no kernel can be built there (OpenCL error %d%s%.*s); see that the disk of its cache has room, and the log of its snucld",
		error, *line ? ": " : "", (int)min_u64(strcspn(line, "\n"), 100), line);
}

static int run_kernel(struct trial *trial, cl_program program, struct reason *reason)
{
	cl_int error;
	cl_kernel kernel = cl->clCreateKernel(program, "trial", &error);
	size_t one = 1;

	if (error)
		return judge(error, reason);
	error = cl->clSetKernelArg(kernel, 0, sizeof(cl_mem), &trial->buffer) ?:
			cl->clEnqueueNDRangeKernel(trial->queue, kernel, 1, NULL, &one, &one, 0,
						   NULL, NULL);
	cl->clReleaseKernel(kernel);
	return judge(error, reason);
}

int trial_compute(struct trial *trial, struct reason *reason)
{
	uint32_t value, result = 0;
	cl_program program;
	char source[96];
	cl_int error;

	random_fill(&value, sizeof(value));
	snprintf(source, sizeof(source), "kernel void trial(global uint *word) { *word = %uU; }",
		 value);
	program = cl->clCreateProgramWithSource(trial->context, 1, &(const char *){ source }, NULL,
						&error);
	if (error)
		return judge(error, reason);
	error = cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	if (error)
		error = explain_build(trial, program, error, reason);
	else
		error = run_kernel(trial, program, reason) ?:
				trial_read(trial, &result, sizeof(result), reason);
	cl->clReleaseProgram(program);
	if (!error && result != value)
		return explain(reason, EIO, "its kernel computed a wrong value");
	return error;
}
