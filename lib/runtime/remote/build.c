// SPDX-License-Identifier: MIT
#include "runtime/remote/build.h"

#include <string.h>

#include "runtime/plan/history.h"
#include "runtime/remote/encode.h"
#include "runtime/remote/question.h"

static void destroy_build(struct object *object)
{
	struct build *build = container_of(object, struct build, object);

	kernel_list_free(&build->kernels);
	analysis_free(build->analysis);
	while (build->inputs.count)
		analysis_input_free(&vector_pop(&build->inputs));
	vector_free(&build->inputs);
	bytes_free(&build->modules);
	vector_free(&build->verdicts);
	program_history_free(build->history);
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
	const struct bytes *binary =
		input->binary_for_each_kind ? &input->binary[worker->kind] : input->binary;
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
	if (binary)
		put_blob(out, binary->data, binary->size);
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

static void note_in_log(struct build *build, const char *before, const char *after)
{
	struct bytes log = {};

	bytes_printf(&log, "%s%s%s", before, build->log, after);
	free(build->log);
	build->log = log.data;
}

/* Workers know a kernel by its place in the list. */
static void send_order(const struct build *build)
{
	for (size_t i = 0; i < build->device->member_count; i++) {
		struct worker *worker = worker_of(build->device->members[i]);
		struct bytes *out;

		if (worker->holder.lost)
			continue;
		out = link_begin(worker_batch(worker), MSG_ORDER_KERNELS);
		put_u64(out, build->object.id);
		for (size_t k = 0; k < build->kernels.count; k++)
			put_string(out, build->kernels.kernels[k].name);
		link_end(&worker->link);
	}
}

void build_order_kernels(struct build *build, const struct kernel_list *order)
{
	for (size_t k = 0; k < order->count; k++) {
		if (strcmp(build->kernels.kernels[k].name, order->kernels[k].name) != 0) {
			kernel_list_select(&build->kernels, order->kernels, order->count);
			send_order(build);
			return;
		}
	}
}

static void note_missing(struct bytes *notes, const struct kernel_list *list,
			 const struct kernel_list *other)
{
	for (size_t k = 0; k < list->count; k++)
		if (!kernel_list_find(other, list->kernels[k].name))
			bytes_printf(notes,
				     "SnuCL: kernel %s is left out, since some members lack it\n",
				     list->kernels[k].name);
}

/* Makes @build hold for one more member. */
static cl_int narrow(struct build *build, const struct build *own, const struct holder *member)
{
	struct bytes notes = {};
	const char *differing;

	build->globals_size = max_u64(build->globals_size, own->globals_size);
	note_missing(&notes, &build->kernels, &own->kernels);
	note_missing(&notes, &own->kernels, &build->kernels);
	differing = kernel_list_narrow(&build->kernels, &own->kernels);
	if (differing)
		bytes_printf(
			&notes,
			"SnuCL: kernel %s has other arguments or another required group size on %s; join equal devices only\n",
			differing, member->name);
	if (notes.size && !strstr(build->log, notes.data))
		note_in_log(build, "", notes.data);
	bytes_free(&notes);
	return differing ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

static cl_int take_other_replies(struct build *build, const struct question *taken)
{
	cl_int status = CL_SUCCESS;
	bool differ = false;

	for (size_t i = 0; !status && i < build->device->member_count; i++) {
		const struct holder *member = build->device->members[i];
		struct build own = {};

		if (member->lost || bytes_equal(&build->questions[i].reply, &taken->reply))
			continue;
		differ = true;
		status = take_reply(&own, &build->questions[i]) ?: narrow(build, &own, member);
		kernel_list_free(&own.kernels);
		free(own.log);
	}
	if (differ && !status && build->kernels.count)
		send_order(build);
	return status;
}

/* The first member that is not lost speaks for all, unless another has failed. */
static size_t telling_member(const struct build *build, bool *others_succeeded)
{
	struct holder *const *members = build->device->members;
	size_t telling = 0;

	for (size_t i = 0; i < build->device->member_count; i++) {
		if (members[i]->lost)
			continue;
		if (members[telling]->lost ||
		    (build->questions[i].status && !build->questions[telling].status))
			telling = i;
		*others_succeeded |= !build->questions[i].status;
	}
	return telling;
}

cl_int build_wait(struct build *build)
{
	struct question *questions = build->questions;
	bool others_succeeded = false;
	struct bytes heading = {};
	size_t telling;

	if (!questions)
		return build->status;
	for (size_t i = 0; i < build->device->member_count; i++)
		question_wait(&questions[i]);
	telling = telling_member(build, &others_succeeded);
	build->status = take_reply(build, &questions[telling]);
	if (!build->status) {
		build->status = take_other_replies(build, &questions[telling]);
	} else if (others_succeeded) {
		bytes_printf(&heading, "SnuCL: it fails on %s, though not on all members\n",
			     build->device->members[telling]->name);
		note_in_log(build, heading.data, "");
		bytes_free(&heading);
	}
	for (size_t i = 0; i < build->device->member_count; i++)
		bytes_free(&questions[i].reply);
	free(questions);
	build->questions = NULL;
	return build->status;
}

/* A question that any one member of a kind can answer. */
struct poll {
	struct device *device;
	unsigned int kind;
	enum message_op op;
	void (*put)(struct bytes *out, const void *subject);
	const void *subject;
	/* NULL if no such member is left. */
	struct holder *asked;
	struct question question;
};

static void poll_send(struct poll *poll)
{
	poll->asked = device_speaker(poll->device, poll->kind);
	poll->question = (struct question){};
	if (!poll->asked)
		return;
	poll->put(question_begin(&poll->question, worker_of(poll->asked), poll->op), poll->subject);
	question_send(&poll->question, worker_of(poll->asked));
}

/* If the member is lost meanwhile, the next is asked. The caller frees the reply. */
static cl_int poll_wait(struct poll *poll)
{
	while (poll->asked) {
		cl_int status = question_wait(&poll->question);

		if (!status || !poll->asked->lost)
			return status;
		bytes_free(&poll->question.reply);
		poll_send(poll);
	}
	return STATUS_LOST;
}

/* Takes the blob that comes back. */
static cl_int poll_wait_for_blob(struct poll *poll, struct bytes *blob)
{
	cl_int status = poll_wait(poll);
	struct reader reply = reader_of(poll->question.reply.data, poll->question.reply.size);
	size_t size;
	const char *data = take_blob(&reply, &size);

	bytes_append(blob, data, size);
	*(char *)bytes_reserve(blob, 1) = '\0';
	bytes_free(&poll->question.reply);
	return !status && reply.failed ? STATUS_LOST : status;
}

struct survey_run {
	struct poll poll;
};

static void put_survey(struct bytes *out, const void *subject)
{
	const struct bundle *survey = subject;

	put_u64(out, survey->file_count);
	put_string(out, survey->options);
	put_blob(out, survey->source, survey->source_size);
	put_headers(out, survey);
}

struct survey_run *survey_start(struct device *device, unsigned int kind,
				const struct bundle *survey)
{
	struct survey_run *run = must_zalloc(sizeof(*run));

	run->poll = (struct poll){ device, kind, MSG_SURVEY, put_survey, .subject = survey };
	poll_send(&run->poll);
	return run;
}

cl_int survey_wait(struct survey_run *run, struct bytes *report)
{
	cl_int status = poll_wait_for_blob(&run->poll, report);

	free(run);
	return status;
}

static cl_int ask_for_blob(struct build *build, struct poll *poll, struct bytes *blob)
{
	cl_int status;

	object_get(&build->object);
	poll_send(poll);
	status = poll_wait_for_blob(poll, blob);
	object_put(&build->object);
	return status;
}

static void put_program(struct bytes *out, const void *build)
{
	put_u64(out, ((const struct build *)build)->object.id);
}

cl_int build_get_binary(struct build *build, unsigned int kind, struct bytes *binary)
{
	struct poll poll = { build->device, kind, MSG_GET_BINARY, put_program, .subject = build };

	return ask_for_blob(build, &poll, binary);
}

static unsigned int count_kinds(const struct device *device)
{
	unsigned int count = 0;

	for (size_t i = 0; i < device->member_count; i++)
		count = max_u64(count, worker_of(device->members[i])->kind + 1);
	return count;
}

static void put_prepared(struct bytes *out, const void *body)
{
	bytes_append(out, ((const struct bytes *)body)->data, ((const struct bytes *)body)->size);
}

/* Where kinds disagree, no answer holds for every part of a launch. */
cl_int build_get_sub_group_info(const struct kernel *kernel, cl_kernel_sub_group_info name,
				const void *input, size_t input_size, size_t room,
				struct bytes *value)
{
	struct build *build = kernel->build;
	struct msg_sub_group_info message = { build->object.id,
					      kernel->info - build->kernels.kernels, name, room };
	struct bytes body = {};
	bool answered = false;
	cl_int error = CL_SUCCESS;

	put_field(&body, &message, sizeof(message));
	put_blob(&body, input, input_size);
	for (unsigned int kind = 0; !error && kind < count_kinds(build->device); kind++) {
		struct poll poll = { build->device, kind, MSG_SUB_GROUP_INFO, put_prepared,
				     .subject = &body };
		struct bytes own = {};
		cl_int status = ask_for_blob(build, &poll, &own);

		if (poll.asked && !answered)
			bytes_append(value, own.data, own.size);
		if (poll.asked) {
			answered = true;
			error = status;
			if (!error && !bytes_equal(&own, value))
				error = CL_INVALID_OPERATION;
		}
		bytes_free(&own);
	}
	bytes_free(&body);
	return answered ? error : STATUS_LOST;
}

static void put_trial(struct bytes *out, const void *launch)
{
	encode_trial(out, launch);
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

	memcpy(verdict.local, launch->geometry.local, sizeof(verdict.local));
	vector_for_each(known, &build->verdicts)
		if (is_same_trial(known, &verdict))
			return known->error;
	for (unsigned int kind = 0; !verdict.error && kind < count_kinds(build->device); kind++) {
		struct poll poll = { build->device, kind, MSG_TRY_LAUNCH, put_trial,
				     .subject = launch };
		cl_int status;

		poll_send(&poll);
		status = poll_wait(&poll);
		bytes_free(&poll.question.reply);
		if (poll.asked)
			verdict.error = status;
	}
	if (device_is_lost(build->device))
		return STATUS_LOST;
	vector_push(&build->verdicts, verdict);
	return verdict.error;
}
