/* SPDX-License-Identifier: MIT */
/* Blocking TCP sockets without Nagle's delay. Any error ends the program. */
#ifndef SNUCL_TESTS_BENCH_TCP_H
#define SNUCL_TESTS_BENCH_TCP_H

/* Addresses are numeric. */
int tcp_listen(const char *address, const char *port);
int tcp_accept(int listener);
/* Gives -1 if nobody listens. */
int tcp_connect(const char *address, const char *port);

#endif
