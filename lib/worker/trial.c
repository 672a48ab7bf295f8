// SPDX-License-Identifier: MIT
/*
 * Finds out whether the driver would refuse a launch. Only the enqueue can tell,
 * so a decoy is launched, or else the kernel itself is enqueued behind a user event
 * and cancelled. It has a queue of its own and stand-ins for its objects, and so
 * waits for nothing.
 */
#include "worker/decoy.h"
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

static cl_int try_enqueue(const struct launch *launch, bool may_run)
{
	cl_command_queue queue = cl->clCreateCommandQueue(worker.context, worker.device, 0, NULL);
	cl_event gate = may_run ? NULL : cl->clCreateUserEvent(worker.context, NULL);
	/* PoCL 3.1 aborts if it cancels a launch that has no event. */
	cl_event launched = NULL;
	cl_int error = queue && (gate || may_run) ? launch_enqueue(launch, queue, gate, &launched) :
						    CL_SUCCESS;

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

/* The caller frees it. NULL unless the driver is NVIDIA's. */
static char *ptx_of(cl_program program)
{
	size_t size = 0;
	char *ptx;

	if (!driver_is_nvidias(worker.device) ||
	    cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL))
		return NULL;
	ptx = calloc(1, size + 1);
	if (ptx)
		cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(ptx), &ptx, NULL);
	return ptx;
}

/* With the original's options, some of which limit the registers. */
static cl_program build_like(cl_program original, const struct bytes *binary)
{
	const unsigned char *data = (unsigned char *)binary->data;
	cl_program program = cl->clCreateProgramWithBinary(worker.context, 1, &worker.device,
							   &binary->size, &data, NULL, NULL);
	size_t size = 0;
	char *options;

	cl->clGetProgramBuildInfo(original, worker.device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL,
				  &size);
	options = must_zalloc(size + 1);
	cl->clGetProgramBuildInfo(original, worker.device, CL_PROGRAM_BUILD_OPTIONS, size, options,
				  NULL);
	if (program && cl->clBuildProgram(program, 1, &worker.device, options, NULL, NULL)) {
		cl->clReleaseProgram(program);
		program = NULL;
	}
	free(options);
	return program;
}

/* NULL if there can be none. */
static cl_program build_decoy(cl_program original, const char *kernel)
{
	char *ptx = ptx_of(original);
	struct bytes decoy = {};
	cl_program program = NULL;

	if (ptx && decoy_from_ptx(ptx, kernel, &decoy))
		program = build_like(original, &decoy);
	bytes_free(&decoy);
	free(ptx);
	return program;
}

static cl_int try_kernel(const struct launch *launch, struct reader *arguments, bool may_run)
{
	struct stand_ins stand_ins = {};
	bool ready = true;
	cl_mem *memory;
	cl_int error;

	for (cl_uint index = 0; ready && arguments->left; index++)
		ready = set_stand_in(launch->kernel, index, arguments, &stand_ins);
	error = ready ? try_enqueue(launch, may_run) : CL_SUCCESS;
	vector_for_each(memory, &stand_ins.memories)
		cl->clReleaseMemObject(*memory);
	vector_free(&stand_ins.memories);
	if (stand_ins.sampler)
		cl->clReleaseSampler(stand_ins.sampler);
	return is_about_groups(error) ? error : CL_SUCCESS;
}

/* The worker's own kernel object belongs to its main thread, so this makes another. */
static cl_int answer_trial(struct question *question)
{
	const struct task_launch *header = take(&question->body, struct task_launch);
	cl_program original = question->program->handle, decoy;
	cl_int error = CL_SUCCESS;
	struct launch launch;
	char *name;

	if (!launch_take(&question->body, header, question->program, &launch))
		return CL_SUCCESS;
	name = kernel_name(launch.kernel);
	decoy = launch.global[0] / 2 < launch.local[0] ? build_decoy(original, name) : NULL;
	launch.kernel = cl->clCreateKernel(decoy ?: original, name, NULL);
	if (launch.kernel) {
		error = try_kernel(&launch, &question->body, decoy);
		cl->clReleaseKernel(launch.kernel);
	}
	if (decoy)
		cl->clReleaseProgram(decoy);
	free(name);
	return error;
}

bool on_try_launch(struct link *link, struct reader *body)
{
	return ask_program(body, answer_trial);
}
