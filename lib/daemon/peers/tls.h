/* SPDX-License-Identifier: MIT */
/* TLS 1.3 under the cluster key, and its hand-over to the kernel. */
#ifndef SNUCL_DAEMON_TLS_H
#define SNUCL_DAEMON_TLS_H

#include <gnutls/gnutls.h>

#include "daemon/config/key.h"

enum kernel_tls {
	KERNEL_TLS_ABSENT,
	KERNEL_TLS_LACKS_CIPHER,
	KERNEL_TLS_USABLE,
};

/* Fails where GnuTLS may not use our algorithms, as in FIPS mode. */
int tls_check_policy(struct reason *reason);
/* Exits if that fails. */
void tls_init(const struct key *key);

/* @role is GNUTLS_CLIENT or GNUTLS_SERVER. The socket stays the caller's. */
gnutls_session_t tls_session(int socket, unsigned int role);

/* Whether gnutls_handshake() failed with @error because the two keys differ. */
bool tls_wrong_key(gnutls_session_t session, int error);

/* Any thread may call it. */
enum kernel_tls tls_probe_kernel(void);

static inline bool tls_kernel_available(void)
{
	return tls_probe_kernel() == KERNEL_TLS_USABLE;
}

/* The kernel goes on where @session, which must hold no bytes either way, has stopped. */
int tls_hand_to_kernel(gnutls_session_t session, int socket);

#endif
