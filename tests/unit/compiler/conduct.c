// SPDX-License-Identifier: MIT
/* What snuclc says of splitting a kernel: its obstacle, and how each argument is merged. */
#include <string.h>

#include "program/analysis/conduct.h"
#include "support/bench.h"

#define ARGUMENT_COUNT 4
#define CL2 "-cl-std=CL2.0"

static const char preamble[] =
	"#define as(type) ((global type *)a)\n"
	"#define i get_global_id(0)\n"
	"typedef struct { float x, y, z; } point; typedef struct { short l, r; } pair;\n"
	"typedef struct { int key; char tag; } entry; typedef struct { long v[5]; } wide;\n"
	"typedef struct __attribute__((packed)) { char c; int v; } odd;\n"
	"#line 1\n"
	"int bump(volatile global int *p) { return atomic_inc(p); }\n"
	"int deep(int n) { return n > 1 ? deep(n - 1) + deep(n - 2) : 1; }\n"
	"__attribute__((overloadable)) int vendor_id(int); int elsewhere(void);\n";

struct example {
	/* Of a kernel (global char *a, global int *b, local int *l, int n), all on line 1. */
	const char *body;
	/* Words of the obstacle; or, if a's width is to be 0, of the cause of that. */
	const char *words;
	struct merger merger;
	bool spins, follows, is_brief;
};

static const struct kernel_conduct *conduct_of(const struct analysis *analysis, const char *name,
					       unsigned int argument_count)
{
	const struct kernel_conduct *conduct =
		analysis_conduct(analysis_kernel(analysis, name, argument_count));

	if (!conduct)
		fail_msg("%s: %s", name, analysis ? analysis_notes(analysis) : "no answer");
	return conduct;
}

static void expect_cause(struct cause cause, const char *words, uint32_t line, const char *body)
{
	if (!cause.text || !strstr(cause.text, words) || cause.line != line)
		fail_msg("%s: \"%s\" on line %u", body, cause.text ?: "", cause.line);
}

static void check_mergeable(const struct kernel_conduct *conduct, const struct example *example)
{
	const struct argument_conduct *a = conduct->arguments;

	if (conduct->obstacle.text)
		fail_msg("%s: %s", example->body, conduct->obstacle.text);
	if (a->merger.combination != example->merger.combination ||
	    a->merger.width != example->merger.width)
		fail_msg("%s: combination %u of width %u", example->body, a->merger.combination,
			 a->merger.width);
	if (example->words)
		expect_cause(a->unmergeable, example->words, 1, example->body);
	else
		assert_null(a->unmergeable.text);
	assert_int_equal(a->write_line, example->words || example->merger.width);
	assert_false(conduct->spins || conduct->prints || conduct->has_variables);
}

static void check_obstacle(const struct kernel_conduct *conduct, const struct example *example)
{
	expect_cause(conduct->obstacle, example->words, 1, example->body);
	if (conduct->spins != example->spins)
		fail_msg("%s: spins is %d", example->body, conduct->spins);
	/* A call that is not followed may reach the program's printf. */
	assert_int_equal(conduct->prints,
			 strstr(example->body, "printf") || strstr(example->body, "deep"));
	assert_false(conduct->has_variables);
}

static void check_each(const struct example *examples, size_t count, const char *options,
		       void (*check)(const struct kernel_conduct *, const struct example *))
{
	struct analysis_target target = usual_target;
	struct bytes source = {};
	struct analysis *analysis;

	bytes_printf(&source, "%s", preamble);
	for (size_t i = 0; i < count; i++)
		bytes_printf(
			&source,
			"#line 1\n"
			"kernel void k%zu(global char *a, global int *b, local int *l, int n) { %s }\n",
			i, examples[i].body);
	target.extensions = "cl_khr_fp64 cl_khr_global_int32_extended_atomics "
			    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
	analysis = analyze_for(&target, source.data, options);
	for (size_t i = 0; i < count; i++) {
		struct bytes name = {};

		bytes_printf(&name, "k%zu", i);
		check(conduct_of(analysis, name.data, ARGUMENT_COUNT), &examples[i]);
		bytes_free(&name);
	}
	analysis_free(analysis);
	bytes_free(&source);
}

#define check_all(examples, options, check) \
	check_each(examples, ARRAY_SIZE(examples), options, check)
#define BY(combination, width) .merger = { combination, width }
#define WIDTH(width) BY(COMBINE_CHANGED, width)

static void check_brevity(const struct kernel_conduct *conduct, const struct example *example)
{
	if (conduct->is_brief != example->is_brief)
		fail_msg("%s: is_brief is %d", example->body, conduct->is_brief);
}

static void a_brief_kernel_has_no_loop_and_few_instructions(void **state)
{
	static const struct example examples[] = {
		{ "if (n) a[n] = b[n] + 1;", .is_brief = true },
		{ "while (n--) a[n] = b[n] + 1;", .is_brief = false },
		{ "\n#define FOUR(x) x x x x\nFOUR(FOUR(FOUR(a[n] = n; n = b[n];)))",
		  .is_brief = false },
	};

	check_all(examples, "", check_brevity);
}

static void plain_stores_merge_at_their_scalar_width(void **state)
{
	static const struct example examples[] = {
		{ "b[i] = a[i];", WIDTH(0) },
		{ "a[b[i]] = 1;", WIDTH(1) },
		{ "as(short)[b[i]] = 1;", WIDTH(2) },
		{ "as(float)[b[i]] = as(char)[n]; as(int)[n] = 0;", WIDTH(4) },
		{ "as(double)[b[i]] = 1;", WIDTH(8) },
		{ "as(uchar4)[b[i]] = 1;", WIDTH(1) },
		{ "as(uchar4)[b[i]].y = 1;", WIDTH(1) },
		{ "as(float3)[b[i]] = 1;", WIDTH(4) },
		{ "vstore4((uchar4)1, b[i], as(uchar) + n);", WIDTH(1) },
		{ "vstore3((long3)1, b[i], as(long));", WIDTH(8) },
		{ "vstore_half(1.0f, b[i], as(half)); vstorea_half3((float3)1, i, as(half));",
		  WIDTH(2) },
		{ "as(point)[b[i]] = as(point)[i]; as(point)[n].y = 0;", WIDTH(4) },
		{ "point p = { 1, 2, n }; as(point)[b[i]] = p;", WIDTH(4) },
		{ "as(wide)[b[i]] = (wide){ 0 };", WIDTH(8) },
		{ "as(odd)[b[i]] = as(odd)[i];", WIDTH(1) },
		{ "__builtin_memset(a + n, 0, n);", WIDTH(1) },
		{ "__builtin_memcpy(as(int) + n, b, 4 * n);", WIDTH(4) },
		{ "async_work_group_copy(as(short4), (local short4 *)l, n, 0);", WIDTH(2) },
		{ "async_work_group_strided_copy(as(int), l, n, n, 0);", WIDTH(4) },
		{ "sincos((float2)n, as(float2) + n);", WIDTH(4) },
		{ "frexp((double)n, as(int) + n);", WIDTH(4) },
		{ "*(global int *)(a + 12 * n + (b[i] << 2) + (n & ~3)) = 1;", WIDTH(4) },
		{ "for (global char *p = a; *p; p += n ? 8 : 24) *(global long *)p = 1;",
		  WIDTH(8) },
		{ "*(n ? as(int) : b) = 1;", WIDTH(4) },
		{ "((global int *global *)a)[i] = b + i;", WIDTH(8) },
		{ "as(int)[i] = 1; a[n] = 1;", .words = "mix widths of 4 and 1" },
		{ "as(entry)[i].key = 1; as(entry)[i].tag = 1;", .words = "mix widths" },
		{ "*(n ? a : (global char *)b) = 1; as(short)[i] = 0;", .words = "mix widths" },
		{ "as(point)[i] = as(point)[n]; a[n] = 0;", .words = "mix widths" },
		{ "pair p = as(pair)[n]; as(pair)[i] = p; as(pair)[b[i]].l = 0; a[n] = 0;",
		  .words = "mix widths" },
		{ "*(global int *)(a + n) = 1;", .words = "may not be aligned to 4" },
		{ "*(global long *)(a + 4 * n) = 1;", .words = "may not be aligned to 8" },
		{ "as(odd)[i].v = 1;", .words = "may not be aligned" },
		{ "vstore2((int2)1, i, (global int *)(a + 2));", .words = "may not be aligned" },
		{ "for (global char *p = a; *p; p += n ? 4 : 6) *(global int *)p = 1;",
		  .words = "may not be aligned" },
		{ "*(global point *)(a + n) = *(global point *)b;", .words = "may not be aligned" },
		{ "__builtin_memset(as(int), 0, n);",
		  .words = "width of a store to a is not known" },
	};

	check_all(examples, "", check_mergeable);
}

static void commutative_atomics_combine(void **state)
{
	static const struct example old[] = {
		{ "atomic_add(as(int) + b[i], n); atomic_sub(as(uint), 2); atomic_dec(as(int));",
		  BY(COMBINE_ADD, 4) },
		{ "int unused = bump(as(int));", BY(COMBINE_ADD, 4) },
		{ "atom_inc(as(ulong) + i);", BY(COMBINE_ADD, 8) },
		{ "atomic_xor(as(int), n);", BY(COMBINE_XOR, 4) },
		{ "atomic_and(as(uint), n);", BY(COMBINE_AND, 4) },
		{ "atom_or(as(int), n);", BY(COMBINE_OR, 4) },
		{ "atomic_min(as(int), n);", BY(COMBINE_SIGNED_MIN, 4) },
		{ "atomic_min(as(uint), n);", BY(COMBINE_MIN, 4) },
		{ "atomic_max(as(int), n);", BY(COMBINE_SIGNED_MAX, 4) },
		{ "atomic_max(as(uint), n);", BY(COMBINE_MAX, 4) },
		{ "atom_min(as(long), n);", BY(COMBINE_SIGNED_MIN, 8) },
		{ "atom_max(as(ulong), n);", BY(COMBINE_MAX, 8) },
		{ "atomic_inc(n ? b : as(int));", BY(COMBINE_ADD, 4) },
		{ "__sync_fetch_and_umax(as(uint), n);", BY(COMBINE_MAX, 4) },
		{ "int k = atomic_inc(l); barrier(CLK_GLOBAL_MEM_FENCE); atomic_add(as(int), k);",
		  BY(COMBINE_ADD, 4) },
		{ "while (atomic_cmpxchg(l, 0, 1)); a[i] = *(volatile local int *)l;", WIDTH(1) },
	};
	static const struct example c11[] = {
		{ "atomic_fetch_sub(as(atomic_int), n);", BY(COMBINE_ADD, 4) },
		{ "atomic_fetch_max_explicit(as(atomic_int), n, memory_order_relaxed);",
		  BY(COMBINE_SIGNED_MAX, 4) },
		{ "atomic_fetch_min(as(atomic_uint), n);", BY(COMBINE_MIN, 4) },
		{ "int *p = l; a[i] = atomic_exchange((atomic_int *)p, 1);", WIDTH(1) },
		{ "a[get_global_linear_id()] = work_group_reduce_add(n);", WIDTH(1) },
	};

	check_all(old, "", check_mergeable);
	check_all(c11, CL2, check_mergeable);
}

static void obstacles_are_named(void **state)
{
	static const struct example old[] = {
		{ "a[atomic_inc(b)] = 1;", .words = "uses the result of atomic_inc on b" },
		{ "if (__sync_fetch_and_add(b, 1)) *a = 0;", .words = "uses the result" },
		{ "atomic_xchg(b, n);", .words = "atomic_xchg on b depends on the order" },
		{ "atomic_xchg(as(float), 1.0f);", .words = "depends on the order" },
		{ "atomic_cmpxchg(b, 0, n);", .words = "depends on the order" },
		{ "__sync_val_compare_and_swap(b, 0, n);", .words = "depends on the order" },
		{ "__sync_fetch_and_add(a, 1);", .words = "depends on the order" },
		{ "atomic_inc(b); a[i] = b[1];", .words = "b is updated by atomics, and also" },
		{ "b[1] = 0; atomic_inc(b);", .words = "and also" },
		{ "atomic_inc(n ? b : as(int)); *l = *b;", .words = "and also" },
		{ "atomic_inc(b); atomic_or(b + 1, 1);", .words = "different kinds" },
		{ "atomic_min(as(int), 1); atomic_min(as(uint), 1);", .words = "different kinds" },
		{ "atomic_inc(as(int)); atom_inc(as(long));", .words = "different kinds" },
		{ "atomic_inc((global int *)(a + n));", .words = "may not be aligned" },
		{ "a[i] = *(volatile global int *)b;", .words = "reads b as volatile" },
		{ "as(volatile int)[i] = 1;", .words = "writes a as volatile" },
		{ "*(global wide *)b = *as(volatile wide);", .words = "as volatile" },
		{ "printf(\"%d\", n);", .words = "printf" },
		{ "__asm__ volatile(\"nop\");", .words = "inline assembly" },
		{ "a[elsewhere()] = 0;", .words = "calls elsewhere" },
		{ "a[vendor_id(0)] = 0;", .words = "calls vendor_id" },
		{ "*l = __builtin_readcyclecounter();", .words = "calls llvm.readcyclecounter" },
		{ "a[i] = deep(n);", .words = "recursive" },
		{ "*l = **(global int *global *)a;", .words = "reads through a pointer" },
		{ "**(global int *global *)a = 1;", .words = "writes through a pointer" },
		{ "*(global int *)((size_t)a + 4) = 1;", .words = "writes through a pointer" },
	};
	static const struct example c11[] = {
		{ "*l = atomic_load(as(atomic_int));", .words = "reads a as volatile or atomic" },
		{ "atomic_store(as(atomic_int), 1);", .words = "writes a as volatile or atomic" },
		{ "*l = atomic_fetch_or(as(atomic_int), 1);", .words = "uses the result" },
		{ "atomic_flag_test_and_set(as(atomic_flag));", .words = "depends on the order" },
		{ "int e = 0; atomic_compare_exchange_weak(as(atomic_int), &e, 1);",
		  .words = "depends on the order" },
		{ "int *p = n ? (int *)l : (int *)b; *l = atomic_fetch_add((atomic_int *)p, 1);",
		  .words = "uses the result of atomic_fetch_add on b" },
		{ "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *b = 1; });",
		  .words = "enqueues" },
	};

	check_all(old, "", check_obstacle);
	check_all(c11, CL2, check_obstacle);
}

#define SPINS .words = "waits in a loop", .spins = true

static void waiting_differs_from_retrying(void **state)
{
	static const struct example examples[] = {
		{ "atomic_inc(b); while (*(volatile global int *)b < n);", SPINS },
		{ "while (atomic_add(b, 0) != n) mem_fence(CLK_GLOBAL_MEM_FENCE);", SPINS },
		{ "while (atomic_cmpxchg(b, n, n) != n);", SPINS },
		{ "while (atomic_load(as(atomic_int) + get_local_id(0)) != n);", SPINS },
		{ "volatile global int *v = b; int seen = *v; while (seen != n) seen = *v;",
		  SPINS },
		{ "for (int k = 0; k < n; k++) { a[k] = 1; while (atomic_or(b + k, 0) == 0); }",
		  SPINS },
		{ "bool all; do { all = true; for (int k = 0; k < n; k++) "
		  "if (!as(volatile int)[k]) all = false; } while (!all);",
		  SPINS },
		{ "do { if (!get_local_id(0)) *l = atomic_add(b, 0); barrier(CLK_LOCAL_MEM_FENCE); } "
		  "while (*l < n);",
		  SPINS },
		{ "int old; do old = *as(volatile int); while (atomic_cmpxchg(as(int), old, old * n) != old);",
		  .words = "volatile" },
		{ "while (atomic_cmpxchg(b, 0, 1));", .words = "order" },
		{ "while (atomic_xchg(b, 1));", .words = "order" },
		{ "while (atomic_inc(b) < n);", .words = "result" },
		{ "int x = i; while (as(volatile int)[x] != x) x = as(volatile int)[x];",
		  .words = "volatile" },
		{ "for (int k = 0; k < n && !*as(volatile int); k++);", .words = "volatile" },
		{ "while (atomic_inc(l) < *as(volatile int));", .words = "volatile" },
		{ "while (*l < *as(volatile int)) ++*l;", .words = "volatile" },
	};

	check_all(examples, CL2, check_obstacle);
}

static void check_following(const struct kernel_conduct *conduct, const struct example *example)
{
	if (conduct->follows_pointers != example->follows)
		fail_msg("%s: follows_pointers is %d", example->body, conduct->follows_pointers);
	if (example->follows)
		expect_cause(conduct->obstacle, "", 1, example->body);
}

#define FOLLOWS .follows = true

static void only_its_arguments_keep_a_kernel_in_their_allocations(void **state)
{
	static const struct example examples[] = {
		{ "a[b[i]] = b[-n];", .follows = false },
		{ "((int *global *)a)[i] = b + i;", .follows = false },
		{ "as(long)[i] = (long)b;", .follows = false },
		{ "a[i] = ((int *global *)b)[i] == b;", .follows = false },
		{ "int *p = n ? b : 0; if (p) p[i] = 1;", .follows = false },
		{ "local int *t[] = { l, l + 1 }; a[i] = *t[n];", .follows = false },
		{ "printf(\"%d\", atomic_xchg(b, n));", .follows = false },
		{ "a[i] = **(int *global *)b;", FOLLOWS },
		{ "a[i] = **(constant int *global *)b;", FOLLOWS },
		{ "for (int *p = b; p; p = *(int **)p) ++*l;", FOLLOWS },
		{ "a[i] = *(global char *)as(long)[n];", FOLLOWS },
		{ "a[i] = *(global char *)0x1000;", FOLLOWS },
		{ "a[i] = ((global int *)0)[as(long)[n]];", FOLLOWS },
		{ "a[i] = ((int *)0)[0x1000];", FOLLOWS },
		{ "*l = vload2(0, *(int *global *)b).x;", FOLLOWS },
		{ "*as(wide) = **(wide *global *)b;", FOLLOWS },
		{ "atomic_inc(*(global int *global *)a);", FOLLOWS },
		{ "elsewhere();", FOLLOWS },
		{ "vendor_id(n);", FOLLOWS },
		{ "deep(n);", FOLLOWS },
		{ "__asm__ volatile(\"nop\");", FOLLOWS },
		{ "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *b = 1; });", FOLLOWS },
	};

	check_all(examples, CL2, check_following);
}

/* The last kernel of each is k(global int *). */
static void expect_of_program(const char *source, const char *words, uint32_t line,
			      bool has_variables)
{
	struct analysis *analysis = analyze(source, CL2);
	const struct kernel_conduct *conduct = conduct_of(analysis, "k", 1);

	if (words)
		expect_cause(conduct->obstacle, words, line, source);
	else if (conduct->obstacle.text)
		fail_msg("%s: %s", source, conduct->obstacle.text);
	assert_int_equal(conduct->has_variables, has_variables);
	analysis_free(analysis);
}

#define KERNEL(index) "kernel void k(global int *a) { a[" index "] = 1; }"

static void variables_hold_every_kernel(void **state)
{
	expect_of_program("int count; kernel void other() { count++; }" KERNEL("0"),
			  "variable count", 0, true);
	expect_of_program("kernel void other() { static global int n; n++; }" KERNEL("0"),
			  "variable other.n", 0, true);
	expect_of_program("constant int t[] = { 1, 2 }; const int u[] = { 3, 4 };"
			  "kernel void other() { local int z; z = 0; }" KERNEL("t[*a] + u[*a]"),
			  NULL, 0, false);
	expect_of_program("extern constant int group;" KERNEL("group"), "defined elsewhere", 0,
			  false);
}

static void symbols_get_past_no_macro(void **state)
{
	expect_of_program("\nsize_t _Z13get_global_idj(uint);" KERNEL("_Z13get_global_idj(0)"),
			  "symbols", 2, false);
	expect_of_program("#define ID _Z ## 12get_group_idj\n\nsize_t ID(uint);" KERNEL("ID(0)"),
			  "symbols", 3, false);
	expect_of_program("size_t id(uint)\n__asm__(\"_Z13get\" \"_global_idj\");" KERNEL("id(0)"),
			  "symbols", 2, false);
	expect_of_program("#ifdef __NVCC__\nint f(void) asm(\"g\");\n#endif\n"
			  "#define CAT(a, b) a##b\n" KERNEL("CAT(get_, global_id)(0)"),
			  NULL, 0, false);
}

static void images_may_only_be_read(void **state)
{
	struct analysis *analysis = analyze(
		"kernel void reads(image2d_t m, sampler_t s, global float4 *a) {\n"
		"	constant sampler_t t = CLK_FILTER_NEAREST;\n"
		"	a[get_image_width(m)] = read_imagef(m, s, (int2)0) + read_imagef(m, t, (int2)1); }\n"
		"kernel void writes(write_only image2d_t m) {\n"
		"	write_imagef(m, (int2)0, 1); }\n"
		"kernel void takes(read_only pipe int p) {}\n",
		CL2);

	assert_null(conduct_of(analysis, "reads", 3)->obstacle.text);
	expect_cause(conduct_of(analysis, "writes", 1)->obstacle, "writes an image", 5, "writes");
	expect_cause(conduct_of(analysis, "takes", 1)->obstacle, "pipe", 0, "takes");
	analysis_free(analysis);
}

/* As the first release's snuclc wrote it, for: kernel void k(global int *a) { *a = 0; } */
static void a_result_of_the_first_release_has_no_conduct(void **state)
{
	static const char stored[] =
		"\x53\x6e\x75\x43\x4c\x61\x6e\x61\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00"
		"\x6b\x00\x01\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x03\x00\x01\x00\x02\x01"
		"\x00\x01\x00\x00\x00\x00\x00\x00\x00\x02\x40\x00\x00\x00\x00\x00\x00\x00\x00\x00"
		"\x02\x40\x00\x04\x00\x00\x00\x00\x00\x00\x00\x02\x01\x00\x02\x00\x01\x00\x00\x03"
		"\x00\x01\x00\x02\x01\x00\x01\x00\x00\x00\x00\x00\x00\x00\x02\x40\x00\x00\x00\x00"
		"\x00\x00\x00\x00\x00\x02\x40\x00\x04\x00\x00\x00\x00\x00\x00\x00\x02\x01\x00\x02"
		"\x00\x38\xb6\x7f\xa6\x84\xa8\x69\xf2\xd8\xba\x1f\x0e\xed\xe1\xda\x23\x48\xef\x8b"
		"\x31\x04\x8b\x93\xb6\x9f\x3b\x67\x75\x17\xa9\x73\x0b";
	struct analysis *analysis = analysis_load(stored, sizeof(stored) - 1);
	const struct kernel_analysis *kernel = analysis_kernel(analysis, "k", 1);
	struct footprint footprint;

	assert_non_null(kernel);
	assert_null(analysis_conduct(kernel));
	assert_null(analysis_conduct(NULL));
	assert_true(analysis_follows_pointers(kernel) && analysis_follows_pointers(NULL));
	analysis_footprint(kernel, 0, &(struct launch_geometry){ 1, .global = { 1, 1, 1 } },
			   &(struct launch_argument){}, 100, &footprint);
	assert_true(footprint.write.count == 1 && box_size(footprint.write.boxes) == 4);
	analysis_free(analysis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(a_brief_kernel_has_no_loop_and_few_instructions),
		bench_test(plain_stores_merge_at_their_scalar_width),
		bench_test(commutative_atomics_combine),
		bench_test(obstacles_are_named),
		bench_test(waiting_differs_from_retrying),
		bench_test(only_its_arguments_keep_a_kernel_in_their_allocations),
		bench_test(variables_hold_every_kernel),
		bench_test(symbols_get_past_no_macro),
		bench_test(images_may_only_be_read),
		bench_test(a_result_of_the_first_release_has_no_conduct),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
