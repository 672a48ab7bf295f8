#!/bin/bash
# SPDX-License-Identifier: MIT
#
# snuclc --explain, and what snuclc says to bad input.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../../support/check.sh"
cd "$SCRATCH" || exit

mkdir source
echo '#define STEP 2' >source/step.h
cat >source/k.cl <<'END'
#include "step.h"
kernel void k(global float *out, global float *in, global int *index, global int *idle,
	global long *leaked, read_only image2d_t picture, int n)
{
	int i = get_global_id(0);
	if (i < n)
		out[STEP * i + SHIFT] = in[index[i]];
	*leaked = (long)leaked >> 2;
}
END
check_equal "each argument is described" "$(
	cat <<'END'
kernel k
  out: written
    line 7: writes 4 bytes at (get_global_id(0) * 2 + 1) * 4
      if get_global_id(0) < n
  in: read
    line 7: reads 4 bytes at unknown@7 * 4
      if get_global_id(0) < n
      anywhere, unless a test or mask bounds it: the offset depends on a value loaded from memory (line 7)
  index: read
    line 7: reads 4 bytes at get_global_id(0) * 4
      if get_global_id(0) < n
  idle: unused
  leaked: read and written
    whole buffer read and written: its address is turned into an integer (line 8)
  picture: read
    whole buffer read: it is an image
  as one device, it can be split
    if parts may write the same bytes of out, they are merged by keeping the changed 4-byte elements
    if parts may write the same bytes of leaked, they are merged by keeping the changed 8-byte elements
END
)" "$(must snuclc --explain source/k.cl -D SHIFT=1 2>&1)"

cat >split.cl <<'END'
kernel void count(global uint *bins, global char *mixed, global const int *keys)
{
	atomic_inc(&bins[keys[get_global_id(0)]]);
	mixed[keys[0]] = 1;
	((global int *)mixed)[keys[1]] = 1;
}
kernel void append(global uint *size, global int *list)
{
	list[atomic_inc(size)] = get_global_id(0);
}
END
check_equal "it says what can be split, and how it is merged" "$(
	cat <<'END'
  as one device, it can be split
    if parts may write the same bytes of bins, they are merged by adding the parts' 4-byte elements
    if parts may write the same bytes of mixed, it runs whole: the stores to mixed mix widths of 1 and 4 bytes (line 5)
  as one device, it runs whole: it uses the result of atomic_inc on size (line 9)
END
)" "$(must snuclc --explain split.cl | grep -e 'as one device' -e 'if parts')"

printf '\n#if __AVX2__\nconstant int wide = 1;\n#endif\n' >vendor.cl
check_match "a macro that a driver may have is named" '^No driver was asked.*: __AVX2__$' \
	"$(snuclc --explain vendor.cl)"
printf '#ifndef _PART_A\n#define _PART_A\nkernel void k(global int *a) { *a = 0; }\n#endif\n' >own.cl
check_equal "a program's own guard is not" $'kernel k\n  a: written\n    line 3: writes 4 bytes at 0' \
	"$(snuclc --explain own.cl | head -n 3)"
check_fails "an unknown option is named" 'option "-fwrapv" is not known' \
	snuclc --explain source/k.cl -fwrapv
check_fails "clang's errors are shown" "k.cl:7:.*undeclared identifier 'SHIFT'" \
	snuclc --explain source/k.cl
check_fails "a missing file" 'cannot open missing.cl' snuclc --explain missing.cl
check_fails "a folder" 'cannot read source' snuclc --explain source
check_fails "an endless file" 'larger than 256 MiB' snuclc --explain /dev/zero
check_fails "a full disk" 'cannot write' sh -c 'snuclc --version >/dev/full'
check_fails "a damaged inquiry" 'inquiry is damaged' snuclc --request <source/k.cl
snuclc --explain 2>/dev/null
check_equal "wrong usage has status 2" 2 $?

{
	echo 'void f0(global int *p) { *p = 0; }'
	for ((i = 1; i <= 40; i++)); do
		echo "void f$i(global int *p) { f$((i - 1))(p); f$((i - 1))(p + 1); }"
	done
	echo 'kernel void k(global int *a) { f40(a); }'
} >doubling.cl
check_match "calls that double 40 times are not inlined" 'too large to follow' \
	"$(must snuclc --explain doubling.cl 2>&1)"

echo "kernel void k($(printf 'global int *a%d, ' {1..63}) int n) { *a62 = *a63; }" >many.cl
check_equal "only buffers beyond the limit fall back" 1 \
	"$(must snuclc --explain many.cl | grep -c 'whole buffer.*more than 62 buffers')"
