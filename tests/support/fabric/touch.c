// SPDX-License-Identifier: MIT
#include "touch.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

static _Thread_local sigjmp_buf *volatile escape;

static void on_fault(int number)
{
	if (!escape)
		abort();
	siglongjmp(*escape, number);
}

/* A negative @byte is a load. */
static int touch(volatile unsigned char *address, int byte)
{
	const struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };
	sigjmp_buf here;
	int result;

	sigaction(SIGBUS, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	switch (sigsetjmp(here, 0)) {
	case 0:
		escape = &here;
		result = byte < 0 ? *address : (*address = byte);
		break;
	case SIGBUS:
		result = -SIGBUS;
		break;
	default:
		result = -SIGSEGV;
	}
	escape = NULL;
	return result;
}

int try_load(const void *address)
{
	return touch((void *)address, -1);
}

int try_store(void *address, unsigned char byte)
{
	return touch(address, byte);
}
