// SPDX-License-Identifier: MIT
#include "runtime/pool.h"

struct pool runtime_pool;
