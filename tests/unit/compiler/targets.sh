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

check_equal "PTX: but not under -Os" 1 "$(ptx loop.cl -Os | grep -c ld.shared)"

check "-c compiles each input apart" snuclc -c -std=cl2.0 -DORDER=memory_order_relaxed "$PWD/k.cl" other.cl
check_equal "and their objects link as the sources do" \
	"$(ptx k.cl other.cl -D ORDER=memory_order_relaxed)" "$(ptx k.o other.o)"
snuclc -c -o exact -cl-fp32-correctly-rounded-divide-sqrt -std=CL2.0 -DORDER=0 k.cl
check_match "an object keeps its exact division" 'div\.rn\.f32' "$(ptx exact other.cl)"
snuclc -c --emit spirv other.cl
check_match "-c with --emit names the file for its target" 'entry k' "$(ptx k.o other.spv)"
check_fails "-c and -o with two inputs" '-o takes one input' snuclc -c -o out k.cl other.cl
check_fails "-c would overwrite its input" 'must name the object of k.o' snuclc -c k.o
check_fails "SPIR-V is not made from an object" 'no object' snuclc --emit spirv -o out k.o
head -c 99 k.o >cut.o
check_fails "an object that is cut short" '^snuclc: ' snuclc -o out cut.o
check_fails "-std names no other language" 'not c99' snuclc -std=c99 -o out loop.cl

mkdir system
echo 'void warns(void) { int idle; }' >system/library.h
printf '#include <library.h>\nkernel void k(global int *a) {\n*a = __OPENCL_C_VERSION__; }\n' >uses.cl
check_match "-isystem finds a header and spares it warnings, and -std sets the version" ', 300;' \
	"$(ptx -isystem system -std=CL3.0 -Wall -Werror uses.cl)"
code=$(ptx -isystemsystem -g uses.cl)
check_match "PTX: -g gives line numbers" '\.loc\s+[0-9]+ 3 ' "$code"
check_equal "PTX: and does not ask for unoptimised code" "" "$(grep '\.target.*debug' <<<"$code")"
check_equal "-g upsets no check of LLVM's" "" \
	"$(snuclc -o debug.bin -g -std=CL2.0 -DORDER=0 k.cl other.cl 2>&1)"
check_match "SPIR-V: -g gives debugging information" 'OpenCL.DebugInfo' \
	"$(snuclc --emit spirv -o - -isystem system -g uses.cl | tr -d '\0')"

echo 'kernel void twice(global float *a) { a[get_global_id(0)] = sin(*a); }' >plain.cl
must snuclc --target ptx -o parts.bin plain.cl
check_equal "a program file has each kernel again, for parts" 2 "$(grep -ac '^\.entry twice' parts.bin)"
echo 'kernel void k(global int *a) { barrier(1); atomic_inc(a + get_global_id(0)); }' >counts.cl
must snuclc --target spirv -o parts.bin counts.cl
check_match "and so has its SPIR-V" 'part\._Z33__spirv_BuiltInGlobalInvocationIdi' "$(tr -d '\0' <parts.bin)"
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
