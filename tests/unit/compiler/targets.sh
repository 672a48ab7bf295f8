#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What snuclc writes for the devices that these tests cannot run, and its command line.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../../support/check.sh"
cd "$SCRATCH" || exit

cat >k.cl <<'END'
float scaled(float x);
kernel __attribute__((reqd_work_group_size(8, 2, 1)))
void k(global float *out, constant float *in, local char *scratch, global uint *count)
{
	size_t i = get_global_id(0);
	float whole, *anywhere = out + i;

	scratch[i] = i;
	work_group_barrier(CLK_LOCAL_MEM_FENCE);
	*anywhere = scaled(vload2(i, in).y) / fract(in[1], &whole) + native_exp(whole) + scratch[1];
	atomic_fetch_max_explicit((global atomic_uint *)count, i, ORDER, memory_scope_device);
}
END
echo 'float scaled(float x) { return x * tgamma(x); }' >other.cl

ptx() {
	snuclc --emit ptx --libdevice '' -o - -cl-std=CL2.0 "$@" 2>&1
}

code=$(must ptx k.cl other.cl -D ORDER=memory_order_relaxed)
while read -r pattern description; do
	check_match "PTX: $description" "$pattern" "$code"
done <<'END'
^\.entry.k\( the kernel is an entry
\.ptr.\.const.*k_param_1 a constant argument
\.ptr.\.shared.\.align.16.k_param_2 a local argument, aligned for any access
\.reqntid.8,.2,.1 the required size
%envreg3 the global offset
st\.global\.f32 a generic pointer is traced to its space
atom\.global\.max\.u32 an unsigned atomic
bar\.sync the barrier
div\.full\.f32 OpenCL's division
END
check_equal "PTX: no call or fence is left" "" "$(grep -E '\.extern|call|membar' <<<"$code")"

must snuclc --emit spirv -o k.spv -cl-std=CL2.0 -DORDER=memory_order_release k.cl
code=$(must ptx k.spv other.cl -cl-fp32-correctly-rounded-divide-sqrt)
check_match "SPIR-V links with source, and keeps its memory order" 'membar\.gl' "$code"
check_match "division can be exact" 'div\.rn\.f32' "$code"
check_fails "a missing function is named" 'lacks: scaled$' ptx k.spv
echo 'kernel void k(write_only image2d_t i) { write_imagef(i, 0, 0); printf("%d", 1); }' >lacks.cl
check_fails "so are built-ins that a target lacks" 'lacks: write_imagef, printf' ptx lacks.cl

echo 'kernel void k(global float *a, local float *b, int n) { while (n--) *a += b[n]; }' >loop.cl
code=$(must ptx loop.cl)
check "PTX: a loop is unrolled" test "$(grep -c ld.shared <<<"$code")" -gt 3
check_equal "PTX: and its sum stays in a register" 1 "$(grep -c st.global <<<"$code")"

echo 'kernel void twice(global float *a) { a[get_global_id(0)] = sin(*a); }' >plain.cl
if [[ -x /usr/bin/ld.lld-15 ]] && compgen -G '/usr/lib/*/amdgcn/bitcode' >/dev/null; then
	check "AMD: it compiles" snuclc --emit gfx90a -o amd.co plain.cl
	check_match "AMD: a code object with the kernel" 'Machine: *AMD GPU.* twice\.kd' \
		"$(must readelf -hsW amd.co | tr '\n' ' ')"
	check "AMD: a file for two processors" snuclc --target gfx906,gfx90a -o amd.bin plain.cl
else
	skip "AMD's code objects" "lld-15 or rocm-device-libs is not installed"
fi
check_fails "AMD takes no SPIR-V" 'no SPIR-V' snuclc --target gfx90a -o out k.spv

echo 'template <int N> int f() { return N; } kernel void k(global int *a) { *a = f<7>(); }' >k.clcpp
check_match "C++ is known by its file name" 'mov.*, 7;' "$(must snuclc --emit ptx -o - k.clcpp 2>&1)"
check_match "source comes through a pipe" 'entry twice' "$(must snuclc --emit ptx -o- <(cat plain.cl) 2>&1)"
check_match "or the standard input" 'entry twice' "$(must snuclc --emit ptx -o - - <plain.cl 2>&1)"
echo 'kernel void k(void) { int idle; }' >warns.cl
check_fails "clang's warnings and options" "warns.cl:1:27: error: unused variable 'idle'" \
	snuclc -Wall -Werror -o out warns.cl
head -c 99 k.spv >cut.spv
check_fails "SPIR-V that is cut short" 'cut.spv is cut short' snuclc -o out cut.spv
check_fails "an unknown target" 'unknown target sm_90' snuclc --target spir,sm_90 -o out plain.cl
check_fails "an unknown option" 'unknown option -shared' snuclc -shared -o out plain.cl
check_fails "a missing value" 'must follow -I' snuclc -o out plain.cl -I
check_fails "no output" '-o are needed' snuclc plain.cl
check_fails "an output that cannot be written" 'cannot write missing/out' \
	snuclc --target spir -o missing/out plain.cl
check "no failure left an output" test ! -e out
