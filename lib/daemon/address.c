// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/address.h"

/* Four decimal numbers. The C library would read one with a leading zero as octal. */
static bool read_dotted(const char *text, struct in_addr *address)
{
	uint32_t whole = 0;

	for (int i = 0; i < 4; i++) {
		size_t digits = strspn(text, "0123456789");
		unsigned long part = strtoul(text, NULL, 10);

		if (!digits || part > UINT8_MAX || text[digits] != (i < 3 ? '.' : '\0'))
			return false;
		whole = whole << 8 | part;
		text += digits + 1;
	}
	address->s_addr = htonl(whole);
	return true;
}

bool address_is_shorthand(const char *host)
{
	struct in_addr address;

	return strcmp(host, "0") != 0 && inet_aton(host, &address) && !read_dotted(host, &address);
}

static int look_up(union address *address, const char *host, unsigned int port, unsigned int turn,
		   int flags)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = flags };
	struct addrinfo *all, *chosen;
	char dotted[INET_ADDRSTRLEN];
	struct in_addr v4;
	int error;

	if (address_is_shorthand(host))
		return EAI_NONAME;
	if (read_dotted(host, &v4))
		host = inet_ntop(AF_INET, &v4, dotted, sizeof(dotted));
	error = getaddrinfo(host, NULL, &hints, &all);
	if (error)
		return error;
	for (chosen = all, turn %= 64; turn; turn--)
		chosen = chosen->ai_next ? chosen->ai_next : all;
	memset(address, 0, sizeof(*address));
	memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
	address_set_port(address, port);
	freeaddrinfo(all);
	return 0;
}

bool address_parse(union address *address, const char *host, unsigned int port)
{
	return !look_up(address, host, port, 0, AI_NUMERICHOST);
}

int address_resolve(union address *address, const char *host, unsigned int port, unsigned int turn)
{
	return look_up(address, host, port, turn, 0);
}

static bool is_v6(const union address *address)
{
	return address->any.sa_family == AF_INET6;
}

socklen_t address_size(const union address *address)
{
	return is_v6(address) ? sizeof(address->v6) : sizeof(address->v4);
}

unsigned int address_port(const union address *address)
{
	return ntohs(is_v6(address) ? address->v6.sin6_port : address->v4.sin_port);
}

void address_set_port(union address *address, unsigned int port)
{
	if (is_v6(address))
		address->v6.sin6_port = htons(port);
	else
		address->v4.sin_port = htons(port);
}

bool address_same_host(const union address *a, const union address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (is_v6(a))
		return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
	return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
}

bool address_is_loopback(const union address *address)
{
	if (is_v6(address))
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

const char *address_format(const union address *address, char text[ADDRESS_TEXT_SIZE])
{
	unsigned int port = address_port(address);
	char host[64] = "";

	getnameinfo(&address->any, address_size(address), host, sizeof(host), NULL, 0,
		    NI_NUMERICHOST);
	if (!port)
		snprintf(text, ADDRESS_TEXT_SIZE, "%s", host);
	else if (is_v6(address))
		snprintf(text, ADDRESS_TEXT_SIZE, "[%s]:%u", host, port);
	else
		snprintf(text, ADDRESS_TEXT_SIZE, "%s:%u", host, port);
	return text;
}
