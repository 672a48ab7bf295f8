/* SPDX-License-Identifier: MIT */
/* SnuCL's extensions to OpenCL. Documentation/extensions.md describes them. */
#ifndef CL_EXT_SNUCL_H
#define CL_EXT_SNUCL_H

#include <CL/cl_ext_collective.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_snucl_cluster 1

/* cl_platform_info, cl_ulong: how often this process has waited for the network. */
#define CL_PLATFORM_NETWORK_WAITS_SNUCL 0x7A00

/* cl_device_info, char[]: the node that has the device. */
#define CL_DEVICE_NODE_SNUCL 0x7A10
/* cl_device_info, cl_ulong: payload that the device has sent and received for this process. */
#define CL_DEVICE_BYTES_SENT_SNUCL 0x7A11
#define CL_DEVICE_BYTES_RECEIVED_SNUCL 0x7A12
/* cl_device_info, char[]: a joined device's members, as in "node0/gpu0 node1/gpu0"; else empty. */
#define CL_DEVICE_MEMBERS_SNUCL 0x7A13

/* cl_event_info, cl_uint: among how many members a launch that has ended was divided; 1 if whole. */
#define CL_EVENT_MEMBERS_SNUCL 0x7A20

#ifdef __cplusplus
}
#endif

#endif
