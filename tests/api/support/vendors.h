/* SPDX-License-Identifier: MIT */
/*
 * What vendors.so takes from other drivers. Besides these, it says "OpenCL 2.0" as ROCm
 * does, and names every pointer as Intel's does in a binary without argument information.
 */
#ifndef SNUCL_TESTS_API_VENDORS_H
#define SNUCL_TESTS_API_VENDORS_H

/* As in ROCm, a kernel that requires a larger group has that as its own limit. */
#define REPORTED_GROUP_SIZE 256
#define SPILLED_BYTES 48
/* Names a file without which there are no devices. */
#define DEVICE_FILE_VARIABLE "STAND_IN_DEVICE_FILE"

#endif
