// SPDX-License-Identifier: MIT
/* Builds and runs a survey (program/survey.h), on a queue of its own. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "worker/program.h"

/* Beyond the size of the options. */
#define REPORT_ROOM (256 * KiB)
#define POLL_US 200

/* A driver may run it only after the job's kernels, and those may be waiting for this build. */
#define IDLE_PATIENCE_NS 60000000000ULL
#define BUSY_PATIENCE_NS 2000000000ULL

static atomic_bool device_is_busy;

struct survey {
	cl_program program;
	cl_kernel kernel;
	cl_command_queue queue;
	cl_mem buffer;
	cl_event ran, read;
	cl_int room;
	char *report;
};

static cl_int build(struct survey *survey, struct reader *body)
{
	uint64_t files = take_u64(body);
	const char *given = take_string(body);
	struct bytes options = {};
	size_t size;
	const char *source = take_blob(body, &size);
	cl_int error = body->failed || files > UINT32_MAX || strlen(given) > INT32_MAX / 4 ?
			       CL_INVALID_VALUE :
			       headers_unpack(body, files, &options);

	bytes_printf(&options, "%s", given);
	survey->room = (cl_int)(REPORT_ROOM + 2 * options.size);
	if (!error)
		survey->program =
			cl->clCreateProgramWithSource(worker.context, 1, &source, &size, &error);
	if (!error)
		error = cl->clBuildProgram(survey->program, 1, &worker.device, options.data, NULL,
					   NULL);
	if (!error)
		error = cl->clCreateKernelsInProgram(survey->program, 1, &survey->kernel, NULL);
	bytes_free(&options);
	return error;
}

static cl_int enqueue(struct survey *survey)
{
	const size_t one = 1;
	cl_int error;

	survey->report = must_zalloc(survey->room);
	survey->queue = cl->clCreateCommandQueue(worker.context, worker.device, 0, &error);
	if (!error)
		survey->buffer = cl->clCreateBuffer(worker.context, CL_MEM_WRITE_ONLY, survey->room,
						    NULL, &error);
	if (!error)
		error = cl->clSetKernelArg(survey->kernel, 0, sizeof(cl_mem), &survey->buffer);
	if (!error)
		error = cl->clSetKernelArg(survey->kernel, 1, sizeof(cl_int), &survey->room);
	if (!error)
		error = cl->clEnqueueNDRangeKernel(survey->queue, survey->kernel, 1, NULL, &one,
						   &one, 0, NULL, &survey->ran);
	if (!error)
		error = cl->clEnqueueReadBuffer(survey->queue, survey->buffer, CL_FALSE, 0,
						survey->room, survey->report, 1, &survey->ran,
						&survey->read);
	if (!error)
		cl->clFlush(survey->queue);
	return error;
}

/* The event's status, which is above 0 if it has not ended in time. */
static cl_int await(cl_event event)
{
	uint64_t start = monotonic_ns();
	cl_int status = CL_QUEUED;

	while (!cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
				   &status, NULL) &&
	       status > CL_COMPLETE &&
	       monotonic_ns() - start < (device_is_busy ? BUSY_PATIENCE_NS : IDLE_PATIENCE_NS))
		usleep(POLL_US);
	return status;
}

static void *release(void *argument)
{
	struct survey *survey = argument;

	if (survey->read) {
		cl->clWaitForEvents(1, &survey->read);
		cl->clReleaseEvent(survey->read);
	}
	if (survey->ran)
		cl->clReleaseEvent(survey->ran);
	if (survey->buffer)
		cl->clReleaseMemObject(survey->buffer);
	if (survey->queue)
		cl->clReleaseCommandQueue(survey->queue);
	if (survey->kernel)
		cl->clReleaseKernel(survey->kernel);
	if (survey->program)
		cl->clReleaseProgram(survey->program);
	free(survey->report);
	free(survey);
	return NULL;
}

static cl_int answer(struct question *question)
{
	struct survey *survey = must_zalloc(sizeof(*survey));
	cl_int status = build(survey, &question->body) ?: enqueue(survey);
	pthread_t thread;

	if (!status)
		status = await(survey->read);
	if (status > CL_COMPLETE && !pthread_create(&thread, NULL, release, survey)) {
		pthread_detach(thread);
		return CL_DEVICE_NOT_AVAILABLE;
	}
	if (status > CL_COMPLETE)
		status = CL_DEVICE_NOT_AVAILABLE;
	if (!status && !memchr(survey->report, '\0', survey->room))
		status = CL_OUT_OF_RESOURCES;
	put_string(&question->reply, status ? "" : survey->report);
	release(survey);
	return status;
}

bool on_survey(struct link *link, struct reader *body)
{
	question_start(question_create(body, answer));
	return true;
}

void surveys_note_load(bool is_busy)
{
	atomic_store_explicit(&device_is_busy, is_busy, memory_order_relaxed);
}
