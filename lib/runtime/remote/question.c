// SPDX-License-Identifier: MIT
#include "runtime/remote/question.h"

struct bytes *question_begin(struct question *question, struct worker *worker, enum message_op op)
{
	struct bytes *out = link_begin(worker_batch(worker), op);

	*question = (struct question){ .id = runtime_new_id(), .status = STATUS_LOST };
	put_u64(out, question->id);
	return out;
}

void question_send(struct question *question, struct worker *worker)
{
	link_end(&worker->link);
	question->answered = worker->holder.lost;
	if (worker->holder.lost)
		return;
	table_add(&worker->questions, question->id, question);
	count_in_flight(1);
	runtime_flush();
}

static bool is_answered(void *question)
{
	return ((struct question *)question)->answered;
}

cl_int question_wait(struct question *question)
{
	runtime_wait(is_answered, question);
	return question->status;
}

static void settle(struct question *question)
{
	question->answered = true;
	count_in_flight(-1);
	runtime_changed();
}

bool question_on_reply(struct link *link, struct reader *body)
{
	struct worker *worker = container_of(link, struct worker, link);
	const struct msg_reply *reply = take(body, struct msg_reply);
	struct question *question;

	if (!reply || reply->status > 0 || reply->status < INT32_MIN)
		return false;
	question = table_remove(&worker->questions, reply->id);
	if (!question)
		return false;
	question->status = (cl_int)reply->status;
	bytes_append(&question->reply, body->at, body->left);
	settle(question);
	return true;
}

void questions_fail_all(struct worker *worker)
{
	struct question *question;

	table_for_each(question, &worker->questions)
		settle(question);
	table_free(&worker->questions);
}
