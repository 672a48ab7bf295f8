// SPDX-License-Identifier: MIT
#include "gate.h"

#define GATE_WORD 64

struct gate close_gate(void)
{
	struct gate gate = { .buffer = buffer_of(KiB) };
	const cl_uint zero = 0;

	gate.view = made(clCreateSubBuffer, gate.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
			 &(cl_buffer_region){ 0, GATE_WORD * sizeof(cl_uint) });
	gate.opener = made(clCreateCommandQueue, rig.context, rig.devices[0], 0);
	ok(clEnqueueFillBuffer(gate.opener, gate.buffer, &zero, sizeof(zero), 0, KiB, 0, NULL,
			       NULL));
	ok(clFinish(gate.opener));
	launch(rig.queues[0], "await", .from = gate.view, .from_at = GATE_WORD, .count = 1);
	return gate;
}

void open_gate(const struct gate *gate)
{
	static const cl_uint one = 1;

	ok(clEnqueueWriteBuffer(gate->opener, gate->buffer, CL_FALSE, GATE_WORD * sizeof(one),
				sizeof(one), &one, 0, NULL, NULL));
	ok(clReleaseCommandQueue(gate->opener));
	ok(clReleaseMemObject(gate->view));
	ok(clReleaseMemObject(gate->buffer));
}
