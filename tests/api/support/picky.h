/* SPDX-License-Identifier: MIT */
/* How a test makes a stand-in driver refuse a command. */
#ifndef SNUCL_TESTS_API_PICKY_H
#define SNUCL_TESTS_API_PICKY_H

/*
 * A kernel whose name starts with "narrow" reports the first limit and runs up to the second.
 * Devices claim uneven groups, but only a kernel whose name starts with "uneven" runs in them.
 */
#define NARROW_REPORTED 16
#define NARROW_RUNS 64

/* The device has no memory for a launch with this as its last argument, or for a fill with it. */
#define STARVING 0xfa57fa57u
/* Nor for a launch, write, fill or copy on a buffer of this many bytes. */
#define STARVING_SIZE 123456

/* A launch with this as its last argument runs, but the next event of its queue ends in an error. */
#define FAULTING 0xfa17fa17u

#endif
