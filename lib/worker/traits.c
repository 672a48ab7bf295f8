// SPDX-License-Identifier: MIT
/* Whose a device is, and how it reaches memory. The probe and the worker must agree on that. */
#include "worker/worker.h"

#define NVIDIA_VENDOR_ID 0x10de

bool driver_is_nvidias(cl_device_id device)
{
	cl_uint vendor = 0;

	cl->clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof(vendor), &vendor, NULL);
	return vendor == NVIDIA_VENDOR_ID;
}

bool driver_shares_memory(cl_device_id device)
{
	cl_device_type type = 0;
	cl_bool unified = CL_FALSE;

	cl->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
	cl->clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(unified), &unified, NULL);
	return type & CL_DEVICE_TYPE_CPU && unified;
}

/* Such a driver gives a kernel the very pointer that it was given, or refuses it. */
bool driver_takes_addresses(cl_device_id device)
{
	cl_device_svm_capabilities capabilities = 0;
	cl_uint bits = 0;

	cl->clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof(capabilities), &capabilities,
			    NULL);
	cl->clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof(bits), &bits, NULL);
	return capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER && bits == 64 &&
	       driver_shares_memory(device);
}
