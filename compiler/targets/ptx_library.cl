// SPDX-License-Identifier: MIT
/* The built-ins that libclc lacks for NVIDIA's OpenCL driver, or has in a form that is unfit. */
#include <opencl-c-base.h>

#define BUILT_IN __attribute__((overloadable))

#define SPECIAL(name, text) \
	__attribute__((const)) uint name(void) __asm__("llvm.nvvm.read.ptx.sreg." text);
#define BY_DIMENSION(name, x, y, z, beyond)                                       \
	SPECIAL(name##_x, x) SPECIAL(name##_y, y) SPECIAL(name##_z, z)            \
	static size_t name(uint d)                                                \
	{                                                                         \
		return d == 0 ? name##_x() : d == 1 ? name##_y() : d == 2 ? name##_z() : beyond; \
	}

BY_DIMENSION(thread, "tid.x", "tid.y", "tid.z", 0)
BY_DIMENSION(threads, "ntid.x", "ntid.y", "ntid.z", 1)
BY_DIMENSION(block, "ctaid.x", "ctaid.y", "ctaid.z", 0)
/*
 * The driver may run one launch as several grids, and describes each in these
 * registers. PTX's manual leaves their meaning to the driver; this is how the
 * driver's own compiler uses them.
 */
BY_DIMENSION(first_group, "envreg0", "envreg1", "envreg2", 0)
BY_DIMENSION(first_item, "envreg3", "envreg4", "envreg5", 0)
BY_DIMENSION(groups, "envreg6", "envreg7", "envreg8", 1)
SPECIAL(dimensions, "envreg9")

BUILT_IN uint get_work_dim(void) { return dimensions(); }
BUILT_IN size_t get_local_id(uint d) { return thread(d); }
BUILT_IN size_t get_local_size(uint d) { return threads(d); }
BUILT_IN size_t get_enqueued_local_size(uint d) { return threads(d); }
BUILT_IN size_t get_group_id(uint d) { return first_group(d) + block(d); }
BUILT_IN size_t get_num_groups(uint d) { return groups(d); }
BUILT_IN size_t get_global_size(uint d) { return groups(d) * threads(d); }
BUILT_IN size_t get_global_offset(uint d) { return first_item(d) - first_group(d) * threads(d); }
BUILT_IN size_t get_global_id(uint d) { return first_item(d) + block(d) * threads(d) + thread(d); }

BUILT_IN size_t get_local_linear_id(void)
{
	return (thread(2) * threads(1) + thread(1)) * threads(0) + thread(0);
}

BUILT_IN size_t get_global_linear_id(void)
{
	size_t id = 0;

	for (int d = 2; d >= 0; d--)
		id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
	return id;
}

/* Defines a function for vectors from the one for scalars. ALL(part) lists that part of each argument. */
#define HALVES(type, name, PARAMETERS, ALL) \
	BUILT_IN type name(PARAMETERS(type)) { return (type)(name(ALL(lo)), name(ALL(hi))); }
#define VECTORS(type, name, PARAMETERS, ALL)                          \
	HALVES(type##2, name, PARAMETERS, ALL)                        \
	BUILT_IN type##3 name(PARAMETERS(type##3))                    \
	{                                                             \
		return (type##3)(name(ALL(s01)), name(ALL(s2)));      \
	}                                                             \
	HALVES(type##4, name, PARAMETERS, ALL)                        \
	HALVES(type##8, name, PARAMETERS, ALL)                        \
	HALVES(type##16, name, PARAMETERS, ALL)
#define ONE(type) type a
#define OF_ONE(part) a.part
#define TWO(type) type a, type b
#define OF_TWO(part) a.part, b.part
#define THREE(type) type a, type b, type c
#define OF_THREE(part) a.part, b.part, c.part
#define DEFINE(type, name, COUNT, value)                 \
	BUILT_IN type name(COUNT(type)) { return value; } \
	VECTORS(type, name, COUNT, OF_##COUNT)

#define APPROXIMATE(name) \
	__attribute__((const)) float rough_##name(float) __asm__("llvm.nvvm." #name ".approx.f");
APPROXIMATE(sin)
APPROXIMATE(cos)
APPROXIMATE(ex2)
APPROXIMATE(lg2)
APPROXIMATE(sqrt)
APPROXIMATE(rsqrt)

/* libclc leaves these to intrinsics that LLVM cannot turn into PTX. */
DEFINE(float, native_sin, ONE, rough_sin(a))
DEFINE(float, native_cos, ONE, rough_cos(a))
DEFINE(float, native_tan, ONE, rough_sin(a) / rough_cos(a))
DEFINE(float, native_exp, ONE, rough_ex2(a * M_LOG2E_F))
DEFINE(float, native_exp2, ONE, rough_ex2(a))
DEFINE(float, native_exp10, ONE, rough_ex2(a * (M_LN10_F / M_LN2_F)))
DEFINE(float, native_log, ONE, rough_lg2(a) * M_LN2_F)
DEFINE(float, native_log2, ONE, rough_lg2(a))
DEFINE(float, native_log10, ONE, rough_lg2(a) * (M_LN2_F / M_LN10_F))
DEFINE(float, native_powr, TWO, rough_ex2(b * rough_lg2(a)))
DEFINE(float, native_sqrt, ONE, rough_sqrt(a))
DEFINE(float, native_rsqrt, ONE, rough_rsqrt(a))

DEFINE(float, fma, THREE, __builtin_fmaf(a, b, c))

#define INTEGER(type)                                                       \
	BUILT_IN type mul_hi(type a, type b);                               \
	DEFINE(type, mad_hi, THREE, (ulong)mul_hi(a, b) + c)                \
	DEFINE(type, ctz, ONE, a ? __builtin_ctzl(a) : 8 * sizeof(a))
INTEGER(char)
INTEGER(uchar)
INTEGER(short)
INTEGER(ushort)
INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
