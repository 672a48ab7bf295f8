// SPDX-License-Identifier: MIT
/*
 * Unlike glibc, LLVM 15's AddressSanitizer does not hold its locks across a fork. If another
 * thread was freeing memory, the child would wait for that thread for ever.
 */
#include <pthread.h>

/* These are the sanitizer's own functions, which a build with ThreadSanitizer lacks. */
__attribute__((weak)) void lock_threads(void) __asm__("_ZN6__lsan18LockThreadRegistryEv");
__attribute__((weak)) void unlock_threads(void) __asm__("_ZN6__lsan20UnlockThreadRegistryEv");
__attribute__((weak)) void lock_allocator(void) __asm__("_ZN6__lsan13LockAllocatorEv");
__attribute__((weak)) void unlock_allocator(void) __asm__("_ZN6__lsan15UnlockAllocatorEv");
__attribute__((weak)) void lock_stacks(void) __asm__("_ZN11__sanitizer17StackDepotLockAllEv");
__attribute__((weak)) void unlock_stacks(void) __asm__("_ZN11__sanitizer19StackDepotUnlockAllEv");

static void before_fork(void)
{
	lock_threads();
	lock_allocator();
	lock_stacks();
}

static void after_fork(void)
{
	unlock_stacks();
	unlock_allocator();
	unlock_threads();
}

/* As the first to be registered, these run within the library's handlers, which allocate. */
__attribute__((constructor)) static void guard_forks(void)
{
	if (lock_allocator)
		pthread_atfork(before_fork, after_fork, after_fork);
}
