// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "cli/network.h"

struct subnet {
	union address address;
	unsigned int bits;
};

static bool read_subnet(const char *network, struct subnet *subnet)
{
	char copy[NETWORK_SIZE], *bits = copy;

	text_copy(copy, sizeof(copy), network);
	return address_parse(&subnet->address, strsep(&bits, "/"), 0) && bits &&
	       text_to_number(bits, 0, subnet->address.any.sa_family == AF_INET ? 32 : 128,
			      &subnet->bits);
}

bool network_valid(const char *network)
{
	struct subnet subnet;

	for (const char *c = network; *c; c++)
		if (!isgraph((unsigned char)*c))
			return false;
	return *network && strlen(network) < NETWORK_SIZE &&
	       (!strchr(network, '/') || read_subnet(network, &subnet));
}

static bool bit_of(const union address *address, unsigned int bit)
{
	const uint8_t *bytes = address->any.sa_family == AF_INET ?
				       (const uint8_t *)&address->v4.sin_addr :
				       address->v6.sin6_addr.s6_addr;

	return bytes[bit / 8] << bit % 8 & 0x80;
}

static bool is_on(const char *network, const char *interface, const union address *address)
{
	struct subnet subnet;

	if (!read_subnet(network, &subnet))
		return !fnmatch(network, interface, 0);
	if (subnet.address.any.sa_family != address->any.sa_family)
		return false;
	for (unsigned int bit = 0; bit < subnet.bits; bit++)
		if (bit_of(address, bit) != bit_of(&subnet.address, bit))
			return false;
	return true;
}

/* A link-local address means nothing to another machine without its own interface's name. */
static bool find_in_family(const struct ifaddrs *entry, const char *network, int family,
			   union address *address)
{
	for (; entry; entry = entry->ifa_next) {
		if (!entry->ifa_addr || entry->ifa_addr->sa_family != family ||
		    !(entry->ifa_flags & IFF_UP))
			continue;
		*address = (union address){ .any.sa_family = family };
		memcpy(address, entry->ifa_addr, address_size(address));
		if ((family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr)) &&
		    is_on(network, entry->ifa_name, address))
			return true;
	}
	return false;
}

int network_find_address(const char *network, char text[ADDRESS_TEXT_SIZE], struct reason *reason)
{
	union address address;
	struct ifaddrs *all;
	bool found;

	if (getifaddrs(&all))
		return explain(reason, errno, "cannot list its addresses: %s", strerror(errno));
	found = find_in_family(all, network, AF_INET, &address) ||
		find_in_family(all, network, AF_INET6, &address);
	freeifaddrs(all);
	if (!found)
		return explain(reason, EADDRNOTAVAIL,
			       "it has no address on the network %s; see ip address there",
			       network);
	address_format(&address, text);
	return 0;
}
