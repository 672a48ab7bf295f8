/* SPDX-License-Identifier: MIT */
/* Questions to a worker: the only things that cost a round trip, apart from waiting for commands. */
#ifndef SNUCL_RUNTIME_REMOTE_QUESTION_H
#define SNUCL_RUNTIME_REMOTE_QUESTION_H

#include "runtime/remote/worker.h"

struct question {
	uint64_t id;
	bool answered;
	cl_int status;
	struct bytes reply;
};

/* Put the rest of the message into the array returned, then call question_send(). */
struct bytes *question_begin(struct question *question, struct worker *worker, enum message_op op);
void question_send(struct question *question, struct worker *worker);
/* Drops the lock while it waits. The caller frees the reply. */
cl_int question_wait(struct question *question);
bool question_on_reply(struct link *link, struct reader *body);
void questions_fail_all(struct worker *worker);

#endif
