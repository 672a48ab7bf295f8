// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "worker/program.h"

/* Compilers recurse deeply, and natively run on a main thread's stack. */
#define STACK_SIZE (64 * MiB)

static pthread_mutex_t answered_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list answered = LIST_INIT(answered);

struct question *question_create(struct reader *body, cl_int (*answer)(struct question *question))
{
	uint64_t id = take_u64(body);
	struct question *question = must_zalloc(sizeof(*question) + body->left);

	question->id = id;
	question->answer = answer;
	question->body = reader_of(memcpy(question + 1, body->at, body->left), body->left);
	return question;
}

void question_free(struct question *question)
{
	bytes_free(&question->reply);
	vector_free(&question->inputs);
	objects_let_go(&question->held);
	free(question);
}

static void *run(void *argument)
{
	struct question *question = argument;

	question->status = question->answer(question);
	pthread_mutex_lock(&answered_lock);
	list_append(&answered, &question->node);
	pthread_mutex_unlock(&answered_lock);
	fabric_wake(worker.fabric);
	return NULL;
}

void question_start(struct question *question)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (question->program)
		object_hold(&question->program->object, &question->held);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, run, question))
		run(question);
	pthread_attr_destroy(&attributes);
}

static void question_reply(uint64_t id, cl_int status, const struct bytes *reply)
{
	struct bytes *out = link_begin(worker.application, MSG_REPLY);

	put_field(out, &(struct msg_reply){ id, status }, sizeof(struct msg_reply));
	bytes_append(out, reply->data, reply->size);
	link_end(worker.application);
}

void questions_collect(void)
{
	pthread_mutex_lock(&answered_lock);
	while (!list_empty(&answered)) {
		struct question *question = list_pop(&answered, struct question, node);

		question_reply(question->id, question->status, &question->reply);
		if (question->program)
			question->program->built = true;
		question_free(question);
	}
	pthread_mutex_unlock(&answered_lock);
}
