// SPDX-License-Identifier: MIT
/* An application's requests to snucld, where there is no module. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fabric/internal.h"

/* Against a snucld that is stopped. The configured timeout comes only with its answer. */
#define LIST_TIMEOUT_S 10

static const char *daemon_path(void)
{
	const char *path = secure_getenv("SNUCL_SOCKET");

	return path && *path ? path : LOCAL_SOCKET;
}

static int explain_failure(char reason[SNUCL_REASON_SIZE], int err)
{
	const char *path = daemon_path();

	switch (err) {
	case -ENOENT:
	case -ECONNREFUSED:
		return explain(reason, err,
			       "snucld is not running at %s: start it, or use snuclrun -n", path);
	case -EACCES:
		return explain(reason, err, "no permission for %s: join group snucl", path);
	case -EPROTONOSUPPORT:
		return explain(
			reason, err,
			"snucld is of another version than this library: install one version and restart it");
	case -EAGAIN:
		return explain(reason, -ETIMEDOUT, "snucld at %s does not answer: restart it",
			       path);
	default:
		return explain(reason, err, "cannot talk to snucld at %s: %s", path,
			       strerror(-err));
	}
}

/* Returns the socket that the answer comes on. */
static int ask(struct local_packet *request, unsigned int timeout_s)
{
	struct timeval timeout = { .tv_sec = timeout_s };
	int fd = local_connect(daemon_path());
	int err;

	if (fd < 0)
		return fd;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	err = local_send(fd, request);
	/* A snucld that hung up at once may have left its reason. */
	if (err && err != -EPIPE) {
		close(fd);
		return err;
	}
	return fd;
}

static int refusal(const struct local_message *message, char reason[SNUCL_REASON_SIZE])
{
	int err = message->error && message->error < 4096 ? -(int)message->error : -EIO;

	return explain(reason, err, "%s", message->reason);
}

static int receive_devices(int fd, struct device_list *list, void *info,
			   char reason[SNUCL_REASON_SIZE])
{
	for (;;) {
		struct local_packet packet = { .payload = info,
					       .payload_size = SNUCL_MAX_INFO_SIZE };
		const struct local_message *message = &packet.message;
		int err = local_receive(fd, &packet);

		if (err)
			return explain_failure(reason, err);
		while (packet.fd_count)
			close(packet.fds[--packet.fd_count]);
		if (message->op == LOCAL_END) {
			/* One more, so that a snucld that runs is first, with its reason. */
			for (int i = 0; i < list->count; i++)
				list->devices[i].patience_s = message->timeout_s + 1;
			return explain(reason, 0, "%s", message->reason);
		}
		if (message->op == LOCAL_ERROR)
			return refusal(message, reason);
		if (message->op != LOCAL_DEVICE || message->desc.info_size != packet.payload_size)
			return explain_failure(reason, -EPROTO);
		err = device_list_add(list, &message->desc, info, -1);
		if (err)
			return err;
	}
}

int client_list(struct device_list *list, void *info, char reason[SNUCL_REASON_SIZE])
{
	struct local_packet request = { .message.op = LOCAL_LIST };
	int fd = ask(&request, LIST_TIMEOUT_S);
	int err;

	if (fd < 0) {
		explain_failure(reason, fd);
		/* A node without a cluster has no devices, and that is no error. */
		return fd == -ENOENT || fd == -ECONNREFUSED || fd == -EACCES ? 0 : fd;
	}
	err = receive_devices(fd, list, info, reason);
	close(fd);
	return err;
}

int client_connect(enum local_op op, const struct fabric_device *device,
		   const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		   struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE])
{
	struct local_packet packet = {
		.message = { .op = op, .worker = worker, .desc = device->desc },
	};
	int fd, err;

	memcpy(packet.message.job, job, SNUCL_JOB_SIZE);
	fd = ask(&packet, device->patience_s);
	if (fd < 0)
		return explain_failure(reason, fd);
	err = local_receive(fd, &packet);
	close(fd);
	if (err)
		return explain_failure(reason, err);
	if (packet.message.op == LOCAL_CHANNEL)
		return channel_from_packet(&packet, channel);
	while (packet.fd_count)
		close(packet.fds[--packet.fd_count]);
	if (packet.message.op == LOCAL_ERROR)
		return refusal(&packet.message, reason);
	return explain_failure(reason, -EPROTO);
}
