// SPDX-License-Identifier: MIT
#include "runtime/build.h"

#include <stdlib.h>

static void destroy_build(struct object *object)
{
	struct build *build = container_of(object, struct build, object);

	kernel_list_free(&build->kernels);
	analysis_free(build->analysis);
	bytes_free(&build->modules);
	free(build->log);
	free(build);
}

struct build *build_start(struct remote *remote, const struct build_input *input)
{
	struct build *build = must_zalloc(sizeof(*build));
	const struct bundle *bundle = input->bundle;
	struct msg_build message = {
		.step = input->step,
		.from_binary = input->binary != NULL,
		.silent = input->silent,
		.files = bundle ? bundle->file_count : 0,
		.inputs = input->input_count,
	};
	struct bytes *out;

	object_init(&build->object, destroy_build);
	object_note_defined(&build->object, remote);
	build->remote = remote;
	message.program = build->object.id;

	out = request_begin(&build->request, remote, MSG_BUILD);
	put_field(out, &message, sizeof(message));
	for (size_t i = 0; i < input->input_count; i++)
		put_u64(out, input->inputs[i]->object.id);
	put_string(out, input->options ? input->options : "");
	if (input->binary)
		put_blob(out, input->binary->data, input->binary->size);
	else
		put_blob(out, bundle ? bundle->source : "", bundle ? bundle->source_size : 0);
	for (uint32_t i = 0; i < message.files; i++) {
		put_string(out, bundle->files[i].name);
		put_blob(out, bundle->files[i].text, bundle->files[i].size);
	}
	request_send(&build->request, remote);
	return build;
}

struct build *build_refused(cl_int status, const char *log)
{
	struct build *build = must_zalloc(sizeof(*build));

	object_init(&build->object, destroy_build);
	build->finished = true;
	build->status = status;
	build->log = must_strdup(log);
	return build;
}

struct build *build_of_modules(cl_program_binary_type type, struct bytes *modules)
{
	struct build *build = build_refused(CL_SUCCESS, "");

	build->type = type;
	build->modules = *modules;
	*modules = (struct bytes){};
	return build;
}

static cl_int take_reply(struct build *build)
{
	cl_int status = request_wait(&build->request);
	struct reader reply = reader_of(build->request.reply.data, build->request.reply.size);
	const char *kernels;
	size_t size;

	build->type = take_u64(&reply);
	build->globals_size = take_u64(&reply);
	build->log = must_strdup(take_string(&reply));
	kernels = take_blob(&reply, &size);
	if (!kernel_list_decode(&build->kernels, kernels, size) || reply.failed)
		status = STATUS_LOST;
	bytes_free(&build->request.reply);
	return status;
}

cl_int build_wait(struct build *build)
{
	if (!build->finished)
		build->status = take_reply(build);
	build->finished = true;
	return build->status;
}

/* Sends a request that has been put together, and takes the blob that comes back. */
static cl_int ask_for_blob(struct build *build, struct request *request, struct bytes *blob)
{
	struct reader reply;
	const char *data;
	cl_int status;
	size_t size;

	request_send(request, build->remote);
	object_get(&build->object);
	status = request_wait(request);
	object_put(&build->object);
	reply = reader_of(request->reply.data, request->reply.size);
	data = take_blob(&reply, &size);
	bytes_append(blob, data, size);
	bytes_free(&request->reply);
	return !status && reply.failed ? STATUS_LOST : status;
}

cl_int build_get_binary(struct build *build, struct bytes *binary)
{
	struct request request;

	put_u64(request_begin(&request, build->remote, MSG_GET_BINARY), build->object.id);
	return ask_for_blob(build, &request, binary);
}

cl_int build_get_sub_group_info(struct build *build, struct msg_sub_group_info *query,
				const void *input, size_t input_size, struct bytes *value)
{
	struct request request;
	struct bytes *out = request_begin(&request, build->remote, MSG_SUB_GROUP_INFO);

	query->program = build->object.id;
	put_field(out, query, sizeof(*query));
	put_blob(out, input, input_size);
	return ask_for_blob(build, &request, value);
}
