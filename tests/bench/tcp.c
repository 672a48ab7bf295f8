// SPDX-License-Identifier: MIT
#include "tcp.h"

#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

static const int on = 1;

static int open_socket(const char *address, const char *port, struct addrinfo **found)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	int fd;

	if (getaddrinfo(address, port, &hints, found))
		errx(2, "%s port %s is no numeric address", address, port);
	fd = socket((*found)->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* Accepted sockets inherit these. */
	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)))
		err(1, "socket");
	return fd;
}

int tcp_listen(const char *address, const char *port)
{
	struct addrinfo *found;
	int fd = open_socket(address, port, &found);

	if (bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN))
		err(1, "listening on port %s", port);
	freeaddrinfo(found);
	return fd;
}

int tcp_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		err(1, "accept");
	return fd;
}

int tcp_connect(const char *address, const char *port)
{
	struct addrinfo *found;
	int fd = open_socket(address, port, &found);

	if (connect(fd, found->ai_addr, found->ai_addrlen)) {
		close(fd);
		fd = -1;
	}
	freeaddrinfo(found);
	return fd;
}
