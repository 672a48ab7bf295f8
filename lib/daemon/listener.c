// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/socket.h>

#include "daemon/listener.h"

#define REST_MS 100
/* Between bursts, the connections already accepted get their turn. */
#define BURST 16

static void listener_ready(struct watch *watch)
{
	struct listener *listener = container_of(watch, struct listener, watch);

	for (int i = 0; i < BURST; i++) {
		int socket = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (socket >= 0) {
			listener->accepted(socket);
			continue;
		}
		if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
			watch_change(watch, 0);
			timer_start(&listener->rest, REST_MS);
		}
		return;
	}
}

static void listener_rested(struct timer *timer)
{
	watch_change(&container_of(timer, struct listener, rest)->watch, EPOLLIN);
}

void listener_start(struct listener *listener, int socket, void (*accepted)(int socket))
{
	listener->accepted = accepted;
	timer_init(&listener->rest, listener_rested);
	watch_start(&listener->watch, socket, listener_ready);
}
