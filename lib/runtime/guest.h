/* SPDX-License-Identifier: MIT */
/*
 * The runtime is a guest on the program's threads. Such a thread may be cancelled,
 * or leave by a signal handler's exit() or siglongjmp(), and then never comes back.
 * That is harmless only in a window, where it holds no lock and owes nothing.
 */
#ifndef SNUCL_RUNTIME_GUEST_H
#define SNUCL_RUNTIME_GUEST_H

#include <signal.h>
#include <stdbool.h>

/* Around each call of the program's. In between, it can be cancelled only in a window. */
void guest_enter(void);
void guest_leave(void);

/* These three are called without the lock. */
void guest_open_window(void);
/* With @defer_signals, they wait until the next window, or until guest_allow_signals(). */
void guest_close_window(bool defer_signals);
void guest_allow_signals(void);

/* All but those that a thread's own faults raise, which the program may want to handle. */
void asynchronous_signals(sigset_t *signals);

/* Differs in the child of a fork, which must run no callback that its parent has set. */
unsigned int process_generation(void);
void guest_after_fork(void);

#endif
