# SPDX-License-Identifier: MIT
"""An ordinary PyOpenCL program. It moves 16 MiB each way, and checks against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

COUNT = 4 << 20

device = cl.get_platforms()[0].get_devices()[0]
queue = cl.CommandQueue(cl.Context([device]))

host = np.random.default_rng(1).integers(-1000, 1000, COUNT, dtype=np.int32)
values = cl_array.to_device(queue, host)
result = values + values

np.testing.assert_array_equal(result.get(), host + host)
np.testing.assert_equal(cl_array.sum(result[:65536]).get(), 2 * host[:65536].sum())
print(f"{device.platform.name}: correct")
