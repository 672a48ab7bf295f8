// SPDX-License-Identifier: MIT
/*
 * Finds out whether the driver would refuse a launch. Only the enqueue can
 * tell, so the launch is enqueued behind a user event and then cancelled. It
 * has a queue of its own and stand-ins for its objects, and so waits for nothing.
 */
#include "worker/program.h"

struct stand_ins {
	vector(cl_mem) memories;
	cl_sampler sampler;
};

static cl_mem keep(struct stand_ins *stand_ins, cl_mem memory)
{
	if (memory)
		vector_push(&stand_ins->memories, memory);
	return memory;
}

static cl_mem make_image(struct stand_ins *stand_ins, cl_mem_object_type type)
{
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	cl_image_desc desc = { type, .image_width = 2, .image_height = 2, .image_depth = 2,
			       .image_array_size = 2 };

	if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
		desc.buffer = keep(stand_ins, cl->clCreateBuffer(worker.context, CL_MEM_READ_WRITE,
								 KiB, NULL, NULL));
	return keep(stand_ins, cl->clCreateImage(worker.context, CL_MEM_READ_WRITE, &format, &desc,
						 NULL, NULL));
}

static bool set_stand_in(cl_kernel kernel, cl_uint index, struct reader *body,
			 struct stand_ins *stand_ins)
{
	const void *value;
	uint64_t number;
	cl_mem image;

	switch (take_argument(body, &number)) {
	case ARGUMENT_VALUE:
		value = take_field(body, number);
		return value && !cl->clSetKernelArg(kernel, index, number, value);
	case ARGUMENT_LOCAL:
		return !cl->clSetKernelArg(kernel, index, number, NULL);
	case ARGUMENT_BUFFER:
		return !cl->clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
	case ARGUMENT_IMAGE:
		image = make_image(stand_ins, number);
		return image && !cl->clSetKernelArg(kernel, index, sizeof(cl_mem), &image);
	case ARGUMENT_SAMPLER:
		if (!stand_ins->sampler)
			stand_ins->sampler = cl->clCreateSampler(
				worker.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
		return stand_ins->sampler &&
		       !cl->clSetKernelArg(kernel, index, sizeof(cl_sampler), &stand_ins->sampler);
	default:
		return false;
	}
}

static cl_int enqueue_and_cancel(const struct launch *launch)
{
	cl_command_queue queue = cl->clCreateCommandQueue(worker.context, worker.device, 0, NULL);
	cl_event gate = cl->clCreateUserEvent(worker.context, NULL);
	/* PoCL 3.1 aborts if it cancels a launch that has no event. */
	cl_event launched = NULL;
	cl_int error = queue && gate ? launch_enqueue(launch, queue, gate, &launched) : CL_SUCCESS;

	if (gate) {
		cl->clSetUserEventStatus(gate, CL_INVALID_OPERATION);
		cl->clReleaseEvent(gate);
	}
	if (launched)
		cl->clReleaseEvent(launched);
	if (queue)
		cl->clReleaseCommandQueue(queue);
	return error;
}

/* Any other error may be the stand-ins' fault, or pass. */
static bool is_about_groups(cl_int error)
{
	return error == CL_OUT_OF_RESOURCES || error == CL_INVALID_WORK_GROUP_SIZE ||
	       error == CL_INVALID_WORK_ITEM_SIZE || error == CL_INVALID_GLOBAL_WORK_SIZE;
}

bool on_try_launch(struct link *link, struct reader *body)
{
	uint64_t id = take_u64(body);
	struct stand_ins stand_ins = {};
	struct launch launch;
	bool ready = true;
	cl_mem *memory;
	cl_int error;

	if (!launch_take(body, &launch))
		return false;
	for (cl_uint index = 0; ready && body->left; index++)
		ready = set_stand_in(launch.kernel, index, body, &stand_ins);
	error = ready ? enqueue_and_cancel(&launch) : CL_SUCCESS;
	question_reply(id, is_about_groups(error) ? error : CL_SUCCESS, &(struct bytes){});

	vector_for_each(memory, &stand_ins.memories)
		cl->clReleaseMemObject(*memory);
	vector_free(&stand_ins.memories);
	if (stand_ins.sampler)
		cl->clReleaseSampler(stand_ins.sampler);
	return true;
}
