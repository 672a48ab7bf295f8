// SPDX-License-Identifier: MIT
/*
 * The guests' Ethernet switch. Each port is a connection from QEMU's stream
 * backend, which puts a big-endian length before every frame.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <net/ethernet.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_PORTS 128
#define INPUT_SIZE ((size_t)256 << 10)
/* Deep enough that only a guest which has stopped loses frames. */
#define OUTPUT_SIZE ((size_t)16 << 20)

struct port {
	int fd;
	uint8_t address[ETH_ALEN];
	size_t received;
	/* Counts of all bytes ever queued and sent; the output is a ring. */
	size_t queued, sent;
	uint8_t input[INPUT_SIZE];
	uint8_t output[OUTPUT_SIZE];
};

static struct port ports[MAX_PORTS];
static int port_count;

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static void unplug(struct port *port)
{
	close(port->fd);
	port->fd = -1;
}

static void enqueue(struct port *port, const uint8_t *packet, size_t size)
{
	size_t start = port->queued % OUTPUT_SIZE;
	size_t first = smaller(size, OUTPUT_SIZE - start);

	if (port->fd < 0 || port->queued - port->sent + size > OUTPUT_SIZE)
		return;
	memcpy(port->output + start, packet, first);
	memcpy(port->output, packet + first, size - first);
	port->queued += size;
}

static void forward(struct port *from, const uint8_t *packet, size_t size)
{
	const uint8_t *destination = packet + sizeof(uint32_t);

	memcpy(from->address, destination + ETH_ALEN, ETH_ALEN);
	for (int i = 0; i < port_count; i++) {
		if (memcmp(ports[i].address, destination, ETH_ALEN) == 0) {
			enqueue(&ports[i], packet, size);
			return;
		}
	}
	for (int i = 0; i < port_count; i++)
		if (&ports[i] != from)
			enqueue(&ports[i], packet, size);
}

static void receive(struct port *port)
{
	ssize_t count = read(port->fd, port->input + port->received, INPUT_SIZE - port->received);
	size_t used = 0;
	uint32_t length;

	if (count <= 0) {
		if (count == 0 || errno != EAGAIN)
			unplug(port);
		return;
	}
	port->received += count;
	while (port->received - used >= sizeof(length)) {
		size_t size;

		memcpy(&length, port->input + used, sizeof(length));
		size = sizeof(length) + ntohl(length);
		if (size > port->received - used)
			break;
		if (size >= sizeof(length) + ETH_HLEN)
			forward(port, port->input + used, size);
		used += size;
	}
	port->received -= used;
	memmove(port->input, port->input + used, port->received);
}

static void transmit(struct port *port)
{
	size_t start = port->sent % OUTPUT_SIZE;
	size_t size = smaller(port->queued - port->sent, OUTPUT_SIZE - start);
	ssize_t count = send(port->fd, port->output + start, size, MSG_NOSIGNAL);

	if (count >= 0)
		port->sent += count;
	else if (errno != EAGAIN)
		unplug(port);
	if (port->sent == port->queued)
		port->sent = port->queued = 0;
}

/* The socket gets its name only once it listens, since QEMU dials just once. */
static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s.new", path);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(fd, MAX_PORTS) || rename(address.sun_path, path))
		err(1, "%s", path);
	return fd;
}

int main(int argc, char **argv)
{
	struct pollfd polls[MAX_PORTS + 1];
	int listener;

	if (argc != 2)
		errx(2, "usage: switch SOCKET");
	listener = listen_at(argv[1]);
	for (;;) {
		for (int i = 0; i < port_count; i++) {
			polls[i].fd = ports[i].fd;
			polls[i].events = ports[i].queued ? POLLIN | POLLOUT : POLLIN;
		}
		polls[port_count].fd = port_count < MAX_PORTS ? listener : -1;
		polls[port_count].events = POLLIN;
		if (poll(polls, port_count + 1, -1) < 0)
			err(1, "poll");

		for (int i = 0; i < port_count; i++)
			if (polls[i].revents & ~POLLOUT)
				receive(&ports[i]);
		for (int i = 0; i < port_count; i++)
			if (ports[i].fd >= 0 && ports[i].queued)
				transmit(&ports[i]);
		if (polls[port_count].revents)
			ports[port_count++].fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
	}
}
