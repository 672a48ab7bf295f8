// SPDX-License-Identifier: MIT
/* Prints how many devices a program sees. Unlike clinfo, it can load a sanitized library. */
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
	cl_platform_id platform;
	cl_uint count = 0;

	if (!clGetPlatformIDs(1, &platform, NULL))
		clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
	printf("%u\n", count);
	return 0;
}
