// SPDX-License-Identifier: MIT
/* newer-node KEY PORT: holds the key, answers in the next protocol version, and prints "call". */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/peers/tls.h"
#include "daemon/peers/wire.h"

static void answer(int socket)
{
	const uint8_t header[WIRE_HEADER_SIZE] = { [4] = WIRE_VERSION + 1, [6] = WIRE_WELCOME };
	gnutls_session_t session = tls_session(socket, GNUTLS_SERVER);
	char bytes[1024];

	if (!gnutls_handshake(session) && gnutls_record_send(session, header, sizeof(header)) > 0)
		while (gnutls_record_recv(session, bytes, sizeof(bytes)) > 0)
			continue;
	gnutls_deinit(session);
	close(socket);
}

int main(int argc, char **argv)
{
	union address address;
	struct reason reason;
	unsigned int port;
	struct key key;
	int listener;

	if (argc != 3 || !text_to_number(argv[2], 1, UINT16_MAX, &port))
		errx(2, "usage: newer-node KEY PORT");
	if (key_load(&key, argv[1], &reason))
		errx(1, "%s", reason.text);
	tls_init(&key);
	address_parse(&address, "127.0.0.1", port);
	listener = daemon_listen(&address);
	if (listener < 0 || fcntl(listener, F_SETFL, 0))
		errx(1, "cannot listen at port %u", port);
	setlinebuf(stdout);
	for (;;) {
		answer(accept(listener, NULL, NULL));
		puts("call");
	}
}
