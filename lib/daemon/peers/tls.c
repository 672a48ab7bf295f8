// SPDX-License-Identifier: MIT
#include <errno.h>
#include <gnutls/crypto.h>
#include <linux/tls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/peers/tls.h"

/* The kernel cannot change keys, and only ChaCha20 may go on under one for ever. */
#define PRIORITY "NONE:+VERS-TLS1.3:+CHACHA20-POLY1305:+AEAD:+ECDHE-PSK:+GROUP-X25519:+SIGN-ALL"
#define IDENTITY "snucl"

/* Since Linux 6.0. */
#ifndef TLS_RX_EXPECT_NO_PAD
#define TLS_RX_EXPECT_NO_PAD 4
#endif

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

/* A system's policy takes algorithms out of a priority; FIPS mode refuses them when used. */
static bool policy_allows(void)
{
	gnutls_datum_t key = { (uint8_t[KEY_SIZE]){ 0 }, KEY_SIZE };
	gnutls_aead_cipher_hd_t cipher;
	const unsigned int *list;
	gnutls_priority_t trial;
	bool allowed;

	if (gnutls_priority_init(&trial, PRIORITY, NULL))
		return false;
	allowed = gnutls_priority_cipher_list(trial, &list) > 0 &&
		  gnutls_priority_group_list(trial, &list) > 0 &&
		  !gnutls_aead_cipher_init(&cipher, GNUTLS_CIPHER_CHACHA20_POLY1305, &key);
	if (allowed)
		gnutls_aead_cipher_deinit(cipher);
	gnutls_priority_deinit(trial);
	return allowed;
}

int tls_check_policy(struct reason *reason)
{
	if (policy_allows())
		return 0;
	return explain(
		reason, EPERM,
		"this host's %s forbids TLS 1.3 with ChaCha20-Poly1305, X25519 and a shared key, which nodes need even with encrypt = never; SnuCL cannot run under it",
		gnutls_fips140_mode_enabled() ? "FIPS mode" : "policy for GnuTLS");
}

void tls_init(const struct key *key)
{
	gnutls_datum_t datum = { cluster_key.bytes, KEY_SIZE };
	struct reason reason;

	if (tls_check_policy(&reason))
		log_fatal("%s", reason.text);
	cluster_key = *key;
	check(gnutls_priority_init(&priority, PRIORITY, NULL));
	check(gnutls_psk_allocate_client_credentials(&client_credentials));
	check(gnutls_psk_set_client_credentials(client_credentials, IDENTITY, &datum,
						GNUTLS_PSK_KEY_RAW));
	check(gnutls_psk_allocate_server_credentials(&server_credentials));
	gnutls_psk_set_server_credentials_function(server_credentials, give_key);
}

/*
 * With ktls = true in its configuration, GnuTLS would put the socket under kernel TLS itself. Then
 * we could neither do so, nor go on in clear. So it never learns the socket's number.
 */
static int disguise(intptr_t socket)
{
	return (int)~socket;
}

static ssize_t pull(gnutls_transport_ptr_t transport, void *bytes, size_t size)
{
	return recv(disguise((intptr_t)transport), bytes, size, 0);
}

static ssize_t push(gnutls_transport_ptr_t transport, const giovec_t *parts, int count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)parts, .msg_iovlen = count };

	return sendmsg(disguise((intptr_t)transport), &message, MSG_NOSIGNAL);
}

gnutls_session_t tls_session(int socket, unsigned int role)
{
	gnutls_session_t session;

	/* A ticket is a control record, which would read as an error after the hand-over. */
	check(gnutls_init(&session, role | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS));
	check(gnutls_priority_set(session, priority));
	check(gnutls_credentials_set(session, GNUTLS_CRD_PSK,
				     role == GNUTLS_CLIENT ? (void *)client_credentials :
							     (void *)server_credentials));
	gnutls_handshake_set_timeout(session, 0);
	gnutls_transport_set_int(session, disguise(socket));
	gnutls_transport_set_pull_function(session, pull);
	gnutls_transport_set_vec_push_function(session, push);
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

/* Only a connected socket takes a key, so this one is connected to itself. */
static enum kernel_tls try_cipher(int probe)
{
	struct tls12_crypto_info_chacha20_poly1305 state = {
		.info = { TLS_1_3_VERSION, TLS_CIPHER_CHACHA20_POLY1305 },
	};
	struct sockaddr_in own = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *address = (struct sockaddr *)&own;

	/* Where that cannot be done, the first channel will tell. */
	if (bind(probe, address, sizeof(own)) ||
	    getsockname(probe, address, &(socklen_t){ sizeof(own) }) ||
	    connect(probe, address, sizeof(own)) || attach_kernel_tls(probe))
		return KERNEL_TLS_USABLE;
	if (setsockopt(probe, SOL_TLS, TLS_TX, &state, sizeof(state)) &&
	    (errno == EINVAL || errno == ENOENT))
		return KERNEL_TLS_LACKS_CIPHER;
	return KERNEL_TLS_USABLE;
}

enum kernel_tls tls_probe_kernel(void)
{
	static atomic_bool has_cipher;
	int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	enum kernel_tls result = KERNEL_TLS_ABSENT;

	/* Only the TLS layer itself objects that the socket is not connected. */
	if (attach_kernel_tls(probe) == -ENOTCONN) {
		setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = 1 },
			   sizeof(struct timeval));
		result = has_cipher ? KERNEL_TLS_USABLE : try_cipher(probe);
		has_cipher = result == KERNEL_TLS_USABLE;
	}
	close(probe);
	return result;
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
	/* We never pad, so the kernel may decrypt straight into the reader's memory. */
	if (!error)
		setsockopt(socket, SOL_TLS, TLS_RX_EXPECT_NO_PAD, &(int){ 1 }, sizeof(int));
	return error;
}
