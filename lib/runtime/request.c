// SPDX-License-Identifier: MIT
#include "runtime/remote.h"
#include "runtime/runtime.h"

struct bytes *request_begin(struct request *request, struct remote *remote, enum message_op op)
{
	struct bytes *out = link_begin(remote_batch(remote), op);

	*request = (struct request){ .id = runtime_new_id(), .status = STATUS_LOST };
	put_u64(out, request->id);
	return out;
}

void request_send(struct request *request, struct remote *remote)
{
	link_end(&remote->link);
	request->answered = remote->lost;
	if (remote->lost)
		return;
	table_add(&remote->requests, request->id, request);
	remotes_count_in_flight(1);
	remotes_flush_soon();
}

static bool is_answered(void *request)
{
	return ((struct request *)request)->answered;
}

cl_int request_wait(struct request *request)
{
	runtime_wait(is_answered, request);
	return request->status;
}

static void settle(struct request *request)
{
	request->answered = true;
	remotes_count_in_flight(-1);
}

bool request_on_reply(struct link *link, struct reader *body)
{
	struct remote *remote = container_of(link, struct remote, link);
	const struct msg_reply *reply = take(body, struct msg_reply);
	struct request *request;

	if (!reply || reply->status > 0 || reply->status < INT32_MIN)
		return false;
	request = table_remove(&remote->requests, reply->id);
	if (!request)
		return false;
	request->status = (cl_int)reply->status;
	bytes_append(&request->reply, body->at, body->left);
	settle(request);
	return true;
}

void requests_fail_all(struct remote *remote)
{
	struct request *request;

	table_for_each(request, &remote->requests)
		settle(request);
	table_free(&remote->requests);
}
