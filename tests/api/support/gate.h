/* SPDX-License-Identifier: MIT */
/* Keeps the first queue's device busy until a word just beyond the kernel's sub-buffer is set. */
#ifndef SNUCL_TESTS_API_GATE_H
#define SNUCL_TESTS_API_GATE_H

#include "rig.h"

struct gate {
	cl_mem buffer, view;
	cl_command_queue opener;
};

struct gate close_gate(void);
void open_gate(const struct gate *gate);

#endif
