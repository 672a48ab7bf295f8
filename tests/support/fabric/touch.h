/* SPDX-License-Identifier: MIT */
/* Touching memory that may answer with a signal. */
#ifndef SNUCL_TESTS_TOUCH_H
#define SNUCL_TESTS_TOUCH_H

/* Both return the byte, or minus the signal. They take over SIGBUS and SIGSEGV. */
int try_load(const void *address);
int try_store(void *address, unsigned char byte);

#endif
