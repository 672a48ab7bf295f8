// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/peers/tls.h"

/* The kernel cannot change keys, and only ChaCha20 may go on under one for ever. */
#define PRIORITY "NONE:+VERS-TLS1.3:+CHACHA20-POLY1305:+AEAD:+ECDHE-PSK:+GROUP-X25519:+SIGN-ALL"
#define IDENTITY "snucl"

static struct key cluster_key;
static gnutls_psk_client_credentials_t client_credentials;
static gnutls_psk_server_credentials_t server_credentials;
static gnutls_priority_t priority;

static void check(int result)
{
	if (result < 0)
		log_fatal("cannot set up TLS: %s", gnutls_strerror(result));
}

static int give_key(gnutls_session_t session, const char *identity, gnutls_datum_t *key)
{
	(void)session;
	(void)identity;
	key->data = must(gnutls_malloc(KEY_SIZE));
	key->size = KEY_SIZE;
	memcpy(key->data, cluster_key.bytes, KEY_SIZE);
	return 0;
}

void tls_init(const struct key *key)
{
	gnutls_datum_t datum = { cluster_key.bytes, KEY_SIZE };

	cluster_key = *key;
	check(gnutls_priority_init(&priority, PRIORITY, NULL));
	check(gnutls_psk_allocate_client_credentials(&client_credentials));
	check(gnutls_psk_set_client_credentials(client_credentials, IDENTITY, &datum,
						GNUTLS_PSK_KEY_RAW));
	check(gnutls_psk_allocate_server_credentials(&server_credentials));
	gnutls_psk_set_server_credentials_function(server_credentials, give_key);
}

gnutls_session_t tls_session(int socket, unsigned int role)
{
	gnutls_session_t session;

	/* A ticket is a control record, which would read as an error after the hand-over. */
	check(gnutls_init(&session, role | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL | GNUTLS_NO_TICKETS));
	check(gnutls_priority_set(session, priority));
	check(gnutls_credentials_set(session, GNUTLS_CRD_PSK,
				     role == GNUTLS_CLIENT ? (void *)client_credentials :
							     (void *)server_credentials));
	gnutls_handshake_set_timeout(session, 0);
	gnutls_transport_set_int(session, socket);
	return session;
}

bool tls_wrong_key(gnutls_session_t session, int error)
{
	if (error == GNUTLS_E_FATAL_ALERT_RECEIVED)
		return gnutls_alert_get(session) == GNUTLS_A_ILLEGAL_PARAMETER ||
		       gnutls_alert_get(session) == GNUTLS_A_DECRYPT_ERROR;
	return error == GNUTLS_E_RECEIVED_ILLEGAL_PARAMETER || error == GNUTLS_E_DECRYPTION_FAILED;
}

static int attach_kernel_tls(int socket)
{
	return setsockopt(socket, IPPROTO_TCP, TCP_ULP, "tls", sizeof("tls")) ? -errno : 0;
}

bool tls_kernel_available(void)
{
	int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* Only the TLS layer itself objects that the socket is not connected. */
	bool available = attach_kernel_tls(probe) == -ENOTCONN;

	close(probe);
	return available;
}

static int install_key(gnutls_session_t session, int socket, int direction)
{
	struct tls12_crypto_info_chacha20_poly1305 state = {
		.info = { TLS_1_3_VERSION, TLS_CIPHER_CHACHA20_POLY1305 },
	};
	gnutls_datum_t iv, key;
	int error = 0;

	if (gnutls_record_get_state(session, direction == TLS_RX, NULL, &iv, &key, state.rec_seq) ||
	    iv.size != sizeof(state.iv) || key.size != sizeof(state.key))
		return -EPROTO;
	memcpy(state.iv, iv.data, iv.size);
	memcpy(state.key, key.data, key.size);
	if (setsockopt(socket, SOL_TLS, direction, &state, sizeof(state)))
		error = -errno;
	explicit_bzero(&state, sizeof(state));
	return error;
}

int tls_hand_to_kernel(gnutls_session_t session, int socket)
{
	int error = attach_kernel_tls(socket);

	if (!error)
		error = install_key(session, socket, TLS_TX);
	if (!error)
		error = install_key(session, socket, TLS_RX);
	return error;
}
