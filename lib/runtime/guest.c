// SPDX-License-Identifier: MIT
#include "runtime/guest.h"

#include "runtime/runtime.h"

/* The thread's state as the program had it. */
static __thread struct {
	int cancel_state;
	bool signals_deferred;
	sigset_t signals;
} own;

static unsigned int generation;

void guest_enter(void)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &own.cancel_state);
}

void guest_leave(void)
{
	pthread_setcancelstate(own.cancel_state, NULL);
}

void asynchronous_signals(sigset_t *signals)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };

	sigfillset(signals);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(signals, faults[i]);
}

void guest_allow_signals(void)
{
	assert_unlocked();
	if (!own.signals_deferred)
		return;
	own.signals_deferred = false;
	pthread_sigmask(SIG_SETMASK, &own.signals, NULL);
}

void guest_open_window(void)
{
	guest_leave();
	guest_allow_signals();
}

void guest_close_window(bool defer_signals)
{
	sigset_t signals;

	guest_enter();
	if (!defer_signals)
		return;
	asynchronous_signals(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, &own.signals);
	own.signals_deferred = true;
}

unsigned int process_generation(void)
{
	return generation;
}

void guest_after_fork(void)
{
	generation++;
}
