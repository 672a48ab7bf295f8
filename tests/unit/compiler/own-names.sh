#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What snuclc makes of a program that declares a built-in's name.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../../support/check.sh"
cd "$SCRATCH" || exit

# The kernel "k" writes a[INDEX], and "other" has no part in it.
write_program() {
	printf '%s\n' '#define OVERLOAD __attribute__((overloadable))' '#define JOIN(x, y) x##y' \
		"$1" "kernel void k(global char *a, int n) { a[$2] = 0; }" \
		'kernel void other(global char *b) { b[1] = 0; }' >k.cl
}

accesses() {
	must snuclc --explain "$@" 2>&1 | grep -v -e 'as one device' -e 'if parts'
}

while IFS='|' read -r description declaration index expected; do
	write_program "$declaration" "$index"
	check_match "$description" "$expected" "$(accesses k.cl -D width=3 | tr '\n' ' ')"
done <<'END'
an overload that takes every call|int mix(int x, int y) { return x + y; }|mix(n, 2)|at n \+ 2 kernel
one that can take none|OVERLOAD int min(int x, int y, int z) { return x; }|min(n, min(3, n, n))|at min\(n, 3\) kernel
one that may hide the built-in|OVERLOAD char min(char x, int y) { return x; }|min(n, 2)|hides the built-in min.*at 1
a static one|static char min(char x, char y) { return x; } OVERLOAD char max(char x, int y);|max(n, 2)|hides the built-in.*max.*at 1
two of one name|OVERLOAD char min(char, int); OVERLOAD char min(char, long);|min(n, 2)|hides the built-in min.*at 1
a pasted name|OVERLOAD char JOIN(mi, n)(char x, int y) { return x; }|min(n, 2)|hides the built-in min.*at 1
one that only gives a type|OVERLOAD char min(char, int);|sizeof(min(n, 2))|hides the built-in min.*at 1
one without a body|OVERLOAD int min(long, int);|min(1L, n)|min that is defined elsewhere.*at 1
the very signature|OVERLOAD int min(int x, int y) { return 7; }|min(n, 2)|its own min.*its own min
a clash with the signature|static int min(int x, int y) { return 7; }|min(n, 2)|its own min.*at 1
a built-in of a later version|OVERLOAD int ctz(int x) { return 7; }|ctz(8u)|its own ctz.*at 1
a redeclaration|OVERLOAD int min(int, int);|min(n, 2)|at min\(n, 2\) kernel
a variable and a type|constant int step = 5; typedef short length;|sizeof(step) + sizeof(length)|at 6 kernel
a kernel|kernel void dot(global char *c) { c[4] = 0; }|n|at 4 kernel k.*at n kernel
a variable beside an overload|enum { step }; OVERLOAD char min(char, int);|min(n, step)|hides the built-in.*min.*at 1
END

write_program 'int mix(int x, int y) { return x + y; }' 'mix(n, 2)'
for version in 1.1 2.0 3.0; do
	check_match "OpenCL C $version" 'at n \+ 2$' "$(accesses k.cl -cl-std=CL$version)"
done

mkdir folder
echo 'float atom_add(global float *p, float x) { return x; } constant int step = 9;' >folder/own.h
printf '#include "own.h"\nkernel void k(global int *a) { atom_add(a, step); }\n' >folder/k.cl
cp folder/k.cl folder/k.clcpp
for words in folder/k.cl 'folder/k.cl -cl-std=CL3.0' folder/k.clcpp; do
	# shellcheck disable=SC2086
	check_match "$words: an overload in a header leaves the built-in" 'atom\.global\.add\.u32.*, 9;' \
		"$(must snuclc --emit ptx -Wall -Werror -o - $words 2>&1)"
done

echo '__attribute__((overloadable)) int min(long x, int y) { return 1234; }' >defines.cl
echo '__attribute__((overloadable)) int min(long, int); kernel void k(global int *a) { *a = min(1L, 2); }' >calls.cl
snuclc --emit spirv -o calls.spv calls.cl
for caller in calls.cl calls.spv; do
	check_match "$caller links with an overload" ', 1234;' \
		"$(must snuclc --emit ptx -o - "$caller" defines.cl 2>&1)"
done
