/* SPDX-License-Identifier: MIT */
/* IPv4 and IPv6 socket addresses. */
#ifndef SNUCL_DAEMON_ADDRESS_H
#define SNUCL_DAEMON_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

#define ADDRESS_TEXT_SIZE 80

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Such as 10.0.3 or 0x7f.1, which is more often a slip than meant. The next two refuse it. */
bool address_is_shorthand(const char *host);
/* Takes numbers only, so it never blocks. */
bool address_parse(union address *address, const char *host, unsigned int port);
/* Picks among a name's addresses by @turn. Blocks, and returns getaddrinfo()'s result. */
int address_resolve(union address *address, const char *host, unsigned int port, unsigned int turn);

socklen_t address_size(const union address *address);
unsigned int address_port(const union address *address);
void address_set_port(union address *address, unsigned int port);
bool address_same_host(const union address *a, const union address *b);
bool address_is_loopback(const union address *address);

/* Leaves out a port of 0. Returns @text. */
const char *address_format(const union address *address, char text[ADDRESS_TEXT_SIZE]);

#endif
