// SPDX-License-Identifier: MIT
#include <err.h>

#include "job.h"

#define BYTES_PER_ITEM 65536

static const char *source = "kernel void invert(global ulong *words)\n"
			    "{\n"
			    "	for (size_t i = 0; i < 8192; i++)\n"
			    "		words[get_global_id(0) * 8192 + i] ^= ~0UL;\n"
			    "}\n"
			    "kernel void spin(volatile global uint *word)\n"
			    "{\n"
			    "	for (*word = 0; *word == 0;)\n"
			    "		;\n"
			    "}\n";

void job_check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

void job_open(struct job *job)
{
	cl_platform_id platform;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, JOB_MAX_DEVICES, job->devices,
			     &job->count));
	if (job->count > JOB_MAX_DEVICES)
		job->count = JOB_MAX_DEVICES;
	job->context = clCreateContext(NULL, job->count, job->devices, NULL, NULL, &status);
	job_check(status, "clCreateContext");
	for (cl_uint i = 0; i < job->count; i++) {
		job->queues[i] = clCreateCommandQueueWithProperties(job->context, job->devices[i],
								    NULL, &status);
		job_check(status, "clCreateCommandQueueWithProperties");
	}
}

void job_build(struct job *job)
{
	cl_int status;

	job->program = clCreateProgramWithSource(job->context, 1, &source, NULL, &status);
	job_check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(job->program, 0, NULL, NULL, NULL, NULL));
}

void job_close(struct job *job)
{
	for (cl_uint i = 0; i < job->count; i++)
		CHECK(clReleaseCommandQueue(job->queues[i]));
	CHECK(clReleaseProgram(job->program));
	CHECK(clReleaseContext(job->context));
}

cl_mem job_buffer(struct job *job, size_t size)
{
	cl_int status;
	cl_mem buffer = clCreateBuffer(job->context, CL_MEM_READ_WRITE, size, NULL, &status);

	job_check(status, "clCreateBuffer");
	return buffer;
}

static void launch(struct job *job, cl_uint device, const char *name, cl_mem buffer, size_t items)
{
	cl_int status;
	cl_kernel kernel = clCreateKernel(job->program, name, &status);
	size_t one = 1;

	job_check(status, "clCreateKernel");
	CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	CHECK(clEnqueueNDRangeKernel(job->queues[device], kernel, 1, NULL, &items, &one, 0, NULL,
				     NULL));
	CHECK(clFlush(job->queues[device]));
	CHECK(clReleaseKernel(kernel));
}

void job_invert(struct job *job, cl_uint device, cl_mem buffer, size_t size)
{
	launch(job, device, "invert", buffer, size / BYTES_PER_ITEM);
}

void job_spin(struct job *job, cl_uint device)
{
	launch(job, device, "spin", job_buffer(job, sizeof(cl_uint)), 1);
}
