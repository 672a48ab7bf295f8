# SPDX-License-Identifier: MIT
"""Prints the node of each device."""

import ctypes

import pyopencl

CL_DEVICE_NODE_SNUCL = 0x7A10


def node_of(device: pyopencl.Device) -> str:
    name = ctypes.create_string_buffer(64)
    ctypes.CDLL("libOpenCL.so.1").clGetDeviceInfo(
        ctypes.c_void_p(device.int_ptr), CL_DEVICE_NODE_SNUCL, ctypes.c_size_t(64), name, None
    )
    return name.value.decode()


print(*map(node_of, pyopencl.get_platforms()[0].get_devices()))
