// SPDX-License-Identifier: MIT
/* Builds, and the other questions about a program. */
#include "worker/program.h"

#include <stdlib.h>
#include <string.h>

#include "program/spirv.h"
#include "worker/svm/svm.h"

static void destroy_program(struct object *object)
{
	struct program *program = container_of(object, struct program, object);

	for (cl_uint i = 0; i < program->kernel_count; i++) {
		slab_kernel_forget(program->kernels[i].handle);
		cl->clReleaseKernel(program->kernels[i].handle);
		vector_free(&program->kernels[i].settings);
	}
	if (program->handle)
		cl->clReleaseProgram(program->handle);
	free(program->kernels);
	free(program);
}

static const struct object_type program_type = { destroy_program };

struct program *program_find(uint64_t id)
{
	struct program *program = object_find(id, &program_type);

	return program && program->built ? program : NULL;
}

static cl_int create_from_spirv(struct program *program, const char *module, size_t size)
{
	clCreateProgramWithILKHR_fn create_with_il;
	cl_int error = CL_INVALID_BINARY;
	cl_platform_id platform;
	char versions[256] = "";

	cl->clGetDeviceInfo(worker.device, CL_DEVICE_IL_VERSION, sizeof(versions), versions, NULL);
	if (!*versions || cl->clGetDeviceInfo(worker.device, CL_DEVICE_PLATFORM, sizeof(platform),
					      &platform, NULL))
		return error;
	/* A driver older than OpenCL 2.1 has no slot for the core function. */
	create_with_il =
		cl->clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
	if (!create_with_il)
		create_with_il = cl->clCreateProgramWithIL;
	program->handle = create_with_il(worker.context, module, size, &error);
	return error == CL_INVALID_VALUE ? CL_INVALID_BINARY : error;
}

static cl_int create(struct program *program, bool from_binary, const char *code, size_t size)
{
	cl_int error;

	if (from_binary && spirv_has_magic(code, size))
		return create_from_spirv(program, code, size);
	if (from_binary)
		program->handle =
			cl->clCreateProgramWithBinary(worker.context, 1, &worker.device, &size,
						      (const unsigned char **)&code, NULL, &error);
	else
		program->handle =
			cl->clCreateProgramWithSource(worker.context, 1, &code, &size, &error);
	return error;
}

static cl_int run_compiler(struct program *program, enum build_step step, const char *options)
{
	if (step == BUILD_COMPILE)
		return cl->clCompileProgram(program->handle, 1, &worker.device, options, 0, NULL,
					    NULL, NULL, NULL);
	return cl->clBuildProgram(program->handle, 1, &worker.device, options, NULL, NULL);
}

static cl_int compile(struct question *question, const struct msg_build *build,
		      const char *user_options, const char *code, size_t size)
{
	struct program *program = question->program;
	struct bytes options = {};
	cl_int error = headers_unpack(&question->body, build->files, &options);
	size_t without_ours = options.size + strlen(user_options);

	bytes_printf(&options, "%s -cl-kernel-arg-info", user_options);
	if (!error)
		error = create(program, build->from_binary, code, size);
	if (!error && build->step != BUILD_LOAD)
		error = run_compiler(program, build->step, options.data);
	/* With our option, NVIDIA's compiler fails on a kernel that has no arguments. */
	if (error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE) {
		options.data[without_ours] = '\0';
		cl->clReleaseProgram(program->handle);
		error = create(program, build->from_binary, code, size);
		if (!error)
			error = run_compiler(program, build->step, options.data);
	}
	bytes_free(&options);
	return error;
}

/* Some drivers keep argument information only if the link asks too, and others refuse that. */
static cl_int link_inputs(struct question *question, const char *user_options)
{
	cl_uint count = question->inputs.count;
	const cl_program *inputs = question->inputs.items;
	cl_program *handle = &question->program->handle;
	struct bytes options = {};
	cl_int error;

	bytes_printf(&options, "-cl-kernel-arg-info %s", user_options);
	*handle = cl->clLinkProgram(worker.context, 1, &worker.device, options.data, count, inputs,
				    NULL, NULL, &error);
	bytes_free(&options);
	if (!error)
		return CL_SUCCESS;
	if (*handle)
		cl->clReleaseProgram(*handle);
	*handle = cl->clLinkProgram(worker.context, 1, &worker.device,
				    *user_options ? user_options : NULL, count, inputs, NULL, NULL,
				    &error);
	return error;
}

static cl_int create_kernels(struct program *program, struct bytes *list)
{
	cl_uint count = 0;
	cl_int error = cl->clCreateKernelsInProgram(program->handle, 0, NULL, &count);
	cl_kernel *handles;

	if (error || !count)
		return error;
	handles = must_zalloc(count * sizeof(cl_kernel));
	program->kernels = must_zalloc(count * sizeof(*program->kernels));
	error = cl->clCreateKernelsInProgram(program->handle, count, handles, NULL);
	program->kernel_count = error ? 0 : count;
	for (cl_uint i = 0; i < program->kernel_count; i++) {
		program->kernels[i].handle = handles[i];
		describe_kernel(list, handles[i]);
	}
	free(handles);
	return error;
}

static cl_int build_info(const struct program *program, cl_program_build_info name, size_t size,
			 void *value, size_t *size_ret)
{
	if (!program->handle)
		return CL_INVALID_PROGRAM;
	return cl->clGetProgramBuildInfo(program->handle, worker.device, name, size, value,
					 size_ret);
}

static cl_int describe_build(struct question *question, bool has_kernels, cl_int status)
{
	cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
	struct program *program = question->program;
	size_t globals_size = 0, log_size = 0;
	struct bytes kernels = {};
	char *log;

	build_info(program, CL_PROGRAM_BUILD_LOG, 0, NULL, &log_size);
	log = must_zalloc(log_size + 1);
	build_info(program, CL_PROGRAM_BUILD_LOG, log_size, log, NULL);
	if (!status)
		build_info(program, CL_PROGRAM_BINARY_TYPE, sizeof(type), &type, NULL);
	if (has_kernels && type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
		build_info(program, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
			   sizeof(globals_size), &globals_size, NULL);
		status = create_kernels(program, &kernels);
	}
	put_u64(&question->reply, type);
	put_u64(&question->reply, globals_size);
	put_string(&question->reply, log);
	put_blob(&question->reply, kernels.data, kernels.size);
	bytes_free(&kernels);
	free(log);
	return status;
}

static cl_int answer_build(struct question *question)
{
	const struct msg_build *build = take(&question->body, struct msg_build);
	struct program *program = question->program;
	const char *options, *code;
	cl_int status;
	size_t size;

	take_field(&question->body, build->inputs * sizeof(uint64_t));
	program->prints |= build->from_binary ? !build->silent :
						!!memmem(question->body.at, question->body.left,
							 "printf", strlen("printf"));
	options = take_string(&question->body);
	code = take_blob(&question->body, &size);
	if (question->body.failed)
		status = CL_INVALID_VALUE;
	else if (build->step == BUILD_LINK)
		status = link_inputs(question, options);
	else
		status = compile(question, build, options, code, size);
	return describe_build(question, build->step >= BUILD_LINK, status);
}

bool on_build(struct link *link, struct reader *body)
{
	struct question *question = question_create(body, answer_build);
	const struct msg_build *build = take(body, struct msg_build);
	struct program *program;

	if (!build || build->step > BUILD_EXECUTABLE ||
	    build->inputs > body->left / sizeof(uint64_t))
		goto refuse;
	program = question->program = must_zalloc(sizeof(*program));
	if (!object_add(build->program, &program->object, &program_type))
		goto refuse;
	for (uint32_t i = 0; i < build->inputs; i++) {
		struct program *input = program_find(take_u64(body));

		if (!input)
			goto refuse;
		object_hold(&input->object, &question->held);
		program->prints |= input->prints;
		vector_push(&question->inputs, input->handle);
	}
	question_start(question);
	return true;

refuse:
	question_free(question);
	return false;
}

static bool is_named(cl_kernel kernel, const char *wanted)
{
	char *name = kernel_name(kernel);
	bool same = !strcmp(name, wanted);

	free(name);
	return same;
}

/* Kernels that are not named end up behind the others. */
bool on_order_kernels(struct link *link, struct reader *body)
{
	struct program *program = program_find(take_u64(body));

	for (cl_uint place = 0; program && body->left; place++) {
		const char *name = take_string(body);
		cl_uint found = place;
		struct kernel kernel;

		while (found < program->kernel_count &&
		       !is_named(program->kernels[found].handle, name))
			found++;
		if (body->failed || found == program->kernel_count)
			return false;
		kernel = program->kernels[found];
		program->kernels[found] = program->kernels[place];
		program->kernels[place] = kernel;
	}
	return program;
}

bool ask_program(struct reader *body, cl_int (*answer)(struct question *question))
{
	struct question *question = question_create(body, answer);

	question->program = program_find(take_u64(body));
	if (!question->program || !question->program->handle) {
		question_free(question);
		return false;
	}
	question_start(question);
	return true;
}

static cl_int answer_get_binary(struct question *question)
{
	cl_program handle = question->program->handle;
	size_t size = 0;
	char *binary;
	cl_int error;

	error = cl->clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL);
	if (error)
		return error;
	binary = size < MAX_MESSAGE_SIZE / 2 ? calloc(1, size + 1) : NULL;
	if (!binary)
		return CL_OUT_OF_RESOURCES;
	error = cl->clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL);
	put_blob(&question->reply, binary, size);
	free(binary);
	return error;
}

bool on_get_binary(struct link *link, struct reader *body)
{
	return ask_program(body, answer_get_binary);
}

static cl_int answer_sub_group_info(struct question *question)
{
	const struct msg_sub_group_info *query = take(&question->body, struct msg_sub_group_info);
	size_t value[3] = {}, size = 0, input_size;
	const char *input = take_blob(&question->body, &input_size);
	cl_int error;

	if (question->body.failed || query->kernel >= question->program->kernel_count)
		return CL_INVALID_KERNEL;
	error = query_kernel(question->program->kernels[query->kernel].handle, query->name,
			     input_size, input_size ? input : NULL,
			     min_u64(query->room, sizeof(value)), value, &size);
	put_blob(&question->reply, value, min_u64(size, sizeof(value)));
	return error;
}

bool on_sub_group_info(struct link *link, struct reader *body)
{
	return ask_program(body, answer_sub_group_info);
}
