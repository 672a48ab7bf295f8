// SPDX-License-Identifier: MIT
#include "runtime/remote/build.h"

#include <string.h>

#include "runtime/remote/encode.h"
#include "runtime/remote/question.h"

static void destroy_build(struct object *object)
{
	struct build *build = container_of(object, struct build, object);

	kernel_list_free(&build->kernels);
	analysis_free(build->analysis);
	analysis_input_free(&build->input);
	bytes_free(&build->modules);
	vector_free(&build->verdicts);
	if (build->for_parts)
		object_put(&build->for_parts->object);
	if (build->device)
		device_put(build->device);
	free(build->log);
	free(build);
}

static void put_headers(struct bytes *out, const struct bundle *bundle)
{
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		put_string(out, bundle->files[i].name);
		put_blob(out, bundle->files[i].text, bundle->files[i].size);
	}
}

static void ask_to_build(struct question *question, struct worker *worker, uint64_t id,
			 const struct build_input *input)
{
	const struct bundle *bundle = input->bundle;
	struct msg_build message = {
		.program = id,
		.step = input->step,
		.from_binary = input->binary != NULL,
		.silent = input->silent,
		.files = bundle ? bundle->file_count : 0,
		.inputs = input->input_count,
	};
	struct bytes *out = question_begin(question, worker, MSG_BUILD);

	put_field(out, &message, sizeof(message));
	for (size_t i = 0; i < input->input_count; i++)
		put_u64(out, input->inputs[i]->object.id);
	put_string(out, input->options ? input->options : "");
	if (input->binary)
		put_blob(out, input->binary->data, input->binary->size);
	else
		put_blob(out, bundle ? bundle->source : "", bundle ? bundle->source_size : 0);
	if (bundle)
		put_headers(out, bundle);
	question_send(question, worker);
}

struct build *build_start(struct device *device, const struct build_input *input)
{
	struct build *build = must_zalloc(sizeof(*build));

	object_init(&build->object, destroy_build);
	build->device = device_get(device);
	build->questions = must_zalloc(device->member_count * sizeof(*build->questions));
	for (size_t i = 0; i < device->member_count; i++) {
		object_introduce(&build->object, device->members[i]);
		ask_to_build(&build->questions[i], worker_of(device->members[i]), build->object.id,
			     input);
	}
	return build;
}

struct build *build_refused(cl_int status, const char *log)
{
	struct build *build = must_zalloc(sizeof(*build));

	object_init(&build->object, destroy_build);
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

static cl_int take_reply(struct build *build, const struct question *question)
{
	struct reader reply = reader_of(question->reply.data, question->reply.size);
	const char *kernels;
	size_t size;

	build->type = take_u64(&reply);
	build->globals_size = take_u64(&reply);
	build->log = must_strdup(take_string(&reply));
	kernels = take_blob(&reply, &size);
	if (!kernel_list_decode(&build->kernels, kernels, size) || reply.failed)
		return STATUS_LOST;
	return question->status;
}

cl_int build_wait(struct build *build)
{
	struct question *questions = build->questions, *telling = questions;

	if (!questions)
		return build->status;
	/* The first member speaks for all, unless another has failed. */
	for (size_t i = 0; i < build->device->member_count; i++)
		if (question_wait(&questions[i]) && !telling->status)
			telling = &questions[i];
	build->status = take_reply(build, telling);
	for (size_t i = 0; i < build->device->member_count; i++)
		bytes_free(&questions[i].reply);
	free(questions);
	build->questions = NULL;
	return build->status;
}

struct question *survey_start(struct device *device, const struct bundle *survey)
{
	struct worker *worker = worker_of(device_choose(device, NULL, 0));
	struct question *question = must_zalloc(sizeof(*question));
	struct bytes *out = question_begin(question, worker, MSG_SURVEY);

	put_u64(out, survey->file_count);
	put_string(out, survey->options);
	put_blob(out, survey->source, survey->source_size);
	put_headers(out, survey);
	question_send(question, worker);
	return question;
}

cl_int survey_wait(struct question *question, struct bytes *report)
{
	cl_int status = question_wait(question);
	struct reader reply = reader_of(question->reply.data, question->reply.size);

	bytes_printf(report, "%s", take_string(&reply));
	bytes_free(&question->reply);
	free(question);
	return !status && reply.failed ? STATUS_LOST : status;
}

static struct worker *speaker_of(const struct build *build)
{
	return worker_of(device_choose(build->device, NULL, 0));
}

/* Sends a question that has been put together, and takes the blob that comes back. */
static cl_int ask_for_blob(struct build *build, struct worker *worker, struct question *question,
			   struct bytes *blob)
{
	struct reader reply;
	const char *data;
	cl_int status;
	size_t size;

	question_send(question, worker);
	object_get(&build->object);
	status = question_wait(question);
	object_put(&build->object);
	reply = reader_of(question->reply.data, question->reply.size);
	data = take_blob(&reply, &size);
	bytes_append(blob, data, size);
	bytes_free(&question->reply);
	return !status && reply.failed ? STATUS_LOST : status;
}

cl_int build_get_binary(struct build *build, struct bytes *binary)
{
	struct worker *worker = speaker_of(build);
	struct question question;

	put_u64(question_begin(&question, worker, MSG_GET_BINARY), build->object.id);
	return ask_for_blob(build, worker, &question, binary);
}

cl_int build_get_sub_group_info(const struct kernel *kernel, cl_kernel_sub_group_info name,
				const void *input, size_t input_size, size_t room,
				struct bytes *value)
{
	struct build *build = kernel->build;
	struct msg_sub_group_info message = { build->object.id,
					      kernel->info - build->kernels.kernels, name, room };
	struct worker *worker = speaker_of(build);
	struct question question;
	struct bytes *out = question_begin(&question, worker, MSG_SUB_GROUP_INFO);

	put_field(out, &message, sizeof(message));
	put_blob(out, input, input_size);
	return ask_for_blob(build, worker, &question, value);
}

static bool is_same_trial(const struct verdict *a, const struct verdict *b)
{
	return a->kernel == b->kernel && a->uneven == b->uneven &&
	       !memcmp(a->local, b->local, sizeof(a->local));
}

cl_int build_try_launch(const struct launch *launch)
{
	struct verdict verdict = { launch->info, .uneven = geometry_is_uneven(&launch->geometry) };
	struct build *build = launch->build;
	const struct verdict *known;
	struct question question;
	struct worker *worker;

	memcpy(verdict.local, launch->geometry.local, sizeof(verdict.local));
	vector_for_each(known, &build->verdicts)
		if (is_same_trial(known, &verdict))
			return known->error;
	worker = speaker_of(build);
	encode_trial(question_begin(&question, worker, MSG_TRY_LAUNCH), launch);
	question_send(&question, worker);
	verdict.error = question_wait(&question);
	bytes_free(&question.reply);
	if (!worker->holder.lost)
		vector_push(&build->verdicts, verdict);
	return verdict.error;
}
