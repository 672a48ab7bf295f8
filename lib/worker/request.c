// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "worker/program.h"

/* Compilers recurse deeply, and natively run on a main thread's stack. */
#define STACK_SIZE (64 * MiB)

static pthread_mutex_t answered_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list answered = LIST_INIT(answered);

struct request *request_create(struct reader *body, cl_int (*answer)(struct request *request))
{
	uint64_t id = take_u64(body);
	struct request *request = must_zalloc(sizeof(*request) + body->left);

	request->id = id;
	request->answer = answer;
	request->body = reader_of(memcpy(request + 1, body->at, body->left), body->left);
	return request;
}

void request_free(struct request *request)
{
	bytes_free(&request->reply);
	bytes_free(&request->inputs);
	objects_let_go(&request->held);
	free(request);
}

static void *run(void *argument)
{
	struct request *request = argument;

	request->status = request->answer(request);
	pthread_mutex_lock(&answered_lock);
	list_append(&answered, &request->node);
	pthread_mutex_unlock(&answered_lock);
	fabric_wake(worker.fabric);
	return NULL;
}

void request_start(struct request *request)
{
	pthread_attr_t attributes;
	pthread_t thread;

	object_hold(&request->program->object, &request->held);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, run, request))
		run(request);
	pthread_attr_destroy(&attributes);
}

void requests_collect(void)
{
	pthread_mutex_lock(&answered_lock);
	while (!list_empty(&answered)) {
		struct request *request = list_pop(&answered, struct request, node);
		struct msg_reply reply = { .id = request->id, .status = request->status };
		struct bytes *out = link_begin(worker.application, MSG_REPLY);

		put_field(out, &reply, sizeof(reply));
		bytes_append(out, request->reply.data, request->reply.size);
		link_end(worker.application);
		request->program->built = true;
		request_free(request);
	}
	pthread_mutex_unlock(&answered_lock);
}
