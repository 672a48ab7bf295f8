// SPDX-License-Identifier: MIT
/* What the analysis says of argument "a" in kernels that each show one feature. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "program/analysis/memo.h"
#include "support/bench.h"

#define SIZE 4096
#define WHOLE "reads 0..4096 writes 0..4096"
#define PARAMETERS "(global int *a, global int *b, int n, struct pair s, int2 v)"
#define PARAMETER_COUNT 5

/* Launched as 4 groups of 8, with n = 20, s = { 3, 5 } and v = (7, 9); "i" is the global id. */
struct example {
	const char *body, *expected;
};

static const char preamble[] =
	"struct pair { short first; int second; };\n"
	"int fetch(global int *p, int at) { return p[at]; }\n"
	"__attribute__((noinline)) void put(global int *p) { p[1] = 0; }\n"
	"int deep(global int *p, int n) { return n ? deep(p + 1, n - 1) + 1 : *p; }\n"
	"void elsewhere(void);\n";

static const struct launch_geometry usual_geometry = { 1, .global = { 32, 1, 1 },
						       .local = { 8, 1, 1 } };

static const int32_t n = 20, s[] = { 3, 5 }, v[] = { 7, 9 };
static struct launch_argument arguments[PARAMETER_COUNT] = { [2] = { &n, .size = sizeof(n) },
							     { s, .size = sizeof(s) },
							     { v, .size = sizeof(v) } };

/* The first row, then the count and pitch of rows and of slices: "8..12 x4/80 x2/800". */
static void print_box(struct bytes *text, const char *verb, const struct box *box)
{
	bytes_printf(text, " %s %" PRIu64 "..%" PRIu64, verb, box->offset,
		     box->offset + box->width);
	if (box->rows > 1)
		bytes_printf(text, " x%" PRIu64 "/%" PRIu64, box->rows, box->row_pitch);
	if (box->slices > 1)
		bytes_printf(text, " x%" PRIu64 "/%" PRIu64, box->slices, box->slice_pitch);
}

static const char *describe(const struct kernel_analysis *kernel,
			    const struct launch_geometry *geometry)
{
	static struct bytes text;
	struct footprint found;

	text.size = 0;
	analysis_footprint(kernel, 0, geometry, arguments, SIZE, &found);
	byte_set_compact(&found.read);
	byte_set_compact(&found.write);
	byte_set_compact(&found.overwritten);
	for (unsigned int i = 0; i < found.read.count; i++)
		print_box(&text, "reads", &found.read.boxes[i]);
	for (unsigned int i = 0; i < found.write.count; i++) {
		const struct box *box = &found.write.boxes[i];

		print_box(&text, byte_set_holds(&found.overwritten, box) ? "overwrites" : "writes",
			  box);
	}
	return text.size ? text.data + 1 : "unused";
}

static void check_examples(const struct example *examples, size_t count, const char *options,
			   const struct launch_geometry *geometry)
{
	struct analysis *analysis;
	struct bytes source = {};
	unsigned int wrong = 0;

	bytes_printf(&source, "%s", preamble);
	for (size_t i = 0; i < count; i++)
		bytes_printf(&source,
			     "kernel void k%zu" PARAMETERS "{ int i = get_global_id(0); %s }\n", i,
			     examples[i].body);
	analysis = analyze(source.data, options);
	for (size_t i = 0; i < count; i++) {
		const struct kernel_analysis *kernel;
		const char *found;
		char name[32];

		snprintf(name, sizeof(name), "k%zu", i);
		kernel = analysis_kernel(analysis, name, PARAMETER_COUNT);
		assert_non_null(kernel);
		found = describe(kernel, geometry);
		if (strcmp(found, examples[i].expected) != 0) {
			print_error("%s\n\t%s, not %s\n", examples[i].body, found,
				    examples[i].expected);
			wrong++;
		}
	}
	analysis_free(analysis);
	bytes_free(&source);
	assert_int_equal(wrong, 0);
}

#define check(examples) check_examples(examples, ARRAY_SIZE(examples), "", &usual_geometry)

static void indices_and_guards(void **state)
{
	static const struct example examples[] = {
		{ "b[i] = 0;", "unused" },
		{ "b[i] = a[i];", "reads 0..128" },
		{ "a[i] = 0;", "overwrites 0..128" },
		{ "a[i]++;", "reads 0..128 overwrites 0..128" },
		{ "if (i < n) a[i] = 0;", "overwrites 0..80" },
		{ "if (i >= n) return; a[i + n] = a[i];", "reads 0..80 overwrites 80..160" },
		{ "if (n > 20) a[i] = 0;", "unused" },
		{ "if (i > 0 && i < n - 1) b[i] = a[i - 1] + a[i + 1];", "reads 0..80" },
		{ "a[2 * i] = 0;", "overwrites 0..4 x32/8" },
		{ "a[2 * i] = 0; a[2 * i + 1] = 0;", "overwrites 0..256" },
		{ "if (b[i]) a[i] = 0;", "writes 0..128" },
		{ "if (b[i]) a[i] = 0; else a[i] = 1;", "overwrites 0..128" },
		{ "int unset; a[i] = unset;", "writes 0..128" },
		{ "a[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 0;",
		  "overwrites 0..128" },
		{ "if (!get_local_id(0)) a[get_group_id(0)] = 0;", "overwrites 0..16" },
		{ "b[i] = a[s.first] + a[s.second];", "reads 12..16 x2/8" },
		{ "b[i] = a[~i + 40];", "reads 32..160" },
		{ "b[i] = a[v.y];", "reads 36..40" },
		{ "b[i] = a[clamp(i - 1, 2, n)];", "reads 8..84" },
		{ "b[i] = a[mad24(i, 2, n)];", "reads 80..84 x32/8" },
		{ "b[i] = a[b[i] & 15];", "reads 0..64" },
		{ "uint at = b[i]; if (at < n) a[at] = 0;", "writes 0..80" },
	};

	check(examples);
}

static void loops(void **state)
{
	static const struct example examples[] = {
		{ "for (int k = 0; k < n; k++) a[i * n + k] = 0;", "overwrites 0..2560" },
		{ "for (int k = n; k > 4; k -= 2) b[i] += a[k];", "reads 24..28 x8/8" },
		{ "for (int k = i; k < 100; k += get_global_size(0)) a[k] = 0;",
		  "overwrites 0..400" },
		/* The first five work-items leave at once, so their later rounds do not happen. */
		{ "for (int k = i; k >= 5 && k < 100; k += 32) a[k] = 0;", "writes 20..400" },
		{ "for (int k = 99 - i; k < 95 && k >= 0; k -= 32) a[k] = 0;", "writes 0..380" },
		{ "for (int k = 99 - i; k >= 0; k -= 32) a[k] = 0;", "overwrites 0..400" },
		{ "for (global int *p = a + 2; p != a + n; p++) b[i] += *p;", "reads 8..80" },
		{ "for (int k = 0; k < n; k++) for (int j = 0; j <= k; j++) b[i] += a[j];",
		  "reads 0..80" },
		{ "for (int k = n; k; k >>= 1) b[i] += a[k];", "reads 4..84" },
		{ "for (int k = 2; k <= 32; k *= 2) b[i] += a[k - 1];", "reads 4..128" },
		{ "int top = 3; for (int k = 4; k < 64; k <<= 1) if (b[k]) top = k;"
		  "b[i] = a[top - 1];",
		  "reads 8..128" },
		{ "int top = 3; for (int k = 4; k < 64; k <<= 1) if (b[k]) top = b[k];"
		  "b[i] = a[top - 1];",
		  "reads 0..4096" },
		{ "for (int k = 0; k < n; k++) { if (b[k]) break; a[k] = 0; }", "writes 0..80" },
		{ "for (int k = 0; b[k]; k++) a[k] = 0;", "writes 0..4096" },
	};

	check(examples);
}

static void indices_that_advance_under_a_test(void **state)
{
	static const struct example examples[] = {
		{ "int y = 2 * i, at = 3 * y;"
		  "for (int k = 0; k < 2; k++) if (y < n) { a[at] = 0; y++; at += 3; }",
		  "overwrites 0..4 x20/12" },
		{ "int y = 2 * i; global int *p = a + 3 * y;"
		  "for (int k = 0; k < 2; k++) if (y < n && i < 4) { *p = 0; y++; p += 3; }",
		  "overwrites 0..4 x8/12" },
		/* The last work-item with rows to do has only two of its three. */
		{ "int y = 3 * i, at = mad24(y, 5, 1);"
		  "for (int k = 0; k < 3; k++) if (y < n) { a[at] = 0; y++; at += 5; }",
		  "overwrites 4..8 x20/20" },
		/* Only the test bounds these. */
		{ "int y = 0, at = 5; while (b[i]) if (y < n) { a[at] = 0; y++; at += 2; }",
		  "writes 20..24 x20/8" },
		{ "int y = 0, at = 5;"
		  "while (y < n) { if (b[i]++ & 1) continue; a[at] = 0; y++; at += 2; }",
		  "writes 20..24 x20/8" },
		{ "int at = 0; for (int k = 0; k < n; k++) if (b[k]) a[at++] = 0;",
		  "writes 0..80" },
		{ "int at = 0; for (int k = 0; k < 4; k++) { a[at] = 0; if (k != 1) at++; }",
		  "writes 0..16" },
		{ "int at = 50;"
		  "for (int k = 0; k < 4; k++) { a[at] = 0; if (b[k]) at += 2; else at--; }",
		  "writes 188..228" },
		/* After the inner loop, its test has failed. */
		{ "int at = 0, j; for (int k = 0; k < 4; k++)"
		  " { for (j = 0; j < 2; j++) a[at + j] = 0; if (j < 2) at += 2; }",
		  "writes 0..32" },
		{ "int at = 0; while (at < n) { a[at] = 0; if (b[at]) at += 2; else at++; }",
		  "writes 0..80" },
		{ "int at = 0; for (int k = 0; k < n; k++) if (b[k]) a[at += b[k]] = 0;",
		  "writes 0..4096" },
	};

	check(examples);
}

static void columns_fields_and_arrays(void **state)
{
	static const struct example examples[] = {
		{ "a[i * n + 3] = 0;", "overwrites 12..16 x32/80" },
		{ "if (i < n) a[i * n + i] = 0;", "overwrites 0..4 x20/84" },
		{ "a[(31 - i) * n] = 0;", "overwrites 0..4 x32/80" },
		{ "if (b[i]) a[i * n] = 0;", "writes 0..4 x32/80" },
		{ "b[i] = a[i * n] + a[i * n + 1] + a[i * n + 2];", "reads 0..12 x32/80" },
		{ "b[i] = a[i * n] + a[i * n + 5];", "reads 0..4 x2/20 x32/80" },
		{ "b[i] = a[i * n] + a[i * n + 7];", "reads 0..4 x32/80 reads 28..32 x32/80" },
		{ "if (i < 4) for (int k = 0; k < 10; k++) a[k * n + i] = 0;",
		  "overwrites 0..16 x10/80" },
		{ "for (int k = 2; k < 6; k++) b[i] += a[i * n + k];", "reads 8..24 x32/80" },
		{ "for (global int *p = a + i; p < a + 500; p += 100) *p = 0;",
		  "overwrites 0..128 x5/400" },
		{ "a[i / 4 * n + i % 4] = 0;", "writes 0..16 x8/80" },
		{ "a[3 * i + 2] = a[3 * i];", "reads 0..4 x32/12 overwrites 8..12 x32/12" },
		{ "a[3 * i + 2] = 0; a[3 * i] = 0; a[3 * i + 1] = 0;", "overwrites 0..384" },
		{ "b[i] = ((global struct pair *)a)[b[i]].second;", "reads 4..8 x512/8" },
		{ "b[i] = a[i] + a[i + 100] + a[i + 700];", "reads 0..128 reads 400..528 x2/2400" },
		{ "a[i] = 0; a[i + 100] = 0; a[i + 200] = 0;", "overwrites 0..128 x3/400" },
		{ "for (int k = 0; k < 10; k++) a[k * 100 + i] = 0;", "overwrites 0..128 x10/400" },
		{ "\n#define F(k) a[k * 80 + i] = 0;\n"
		  "F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11)",
		  "overwrites 0..128 x12/320" },
		/* Nine ranges, of which the closest two are joined. */
		{ "b[i] = a[0] + vload2(0, a + 2).x + vload3(0, a + 100).x + vload4(0, a + 200).x +"
		  " vload8(0, a + 300).x + vload16(0, a + 400).x + a[500 + i] +"
		  " a[600 + i % 20] + a[700 + i % 24];",
		  "reads 0..16 x2/800 reads 400..412 reads 1200..1232 reads 1600..1664"
		  " reads 2000..2128 reads 2400..2480 reads 2800..2896" },
		/* The buffer ends within the third row. */
		{ "for (int k = 0; k < 4; k++) a[k * 500 + i] = 0;",
		  "overwrites 0..128 x2/2000 overwrites 4000..4096" },
		{ "a[(uchar)(i * n)] = 0;", "writes 0..1024" },
		{ "a[(uint)i * 0x10000000u + 1] = 0;", "writes 0..4096" },
		{ "a[i * 0x10000000 + 1] = 0;", "writes 0..4096" },
	};

	check(examples);
}

#define XYZ "int x = i, y = get_global_id(1), z = get_global_id(2); "
#define GROUPED_XY                                                        \
	"int x = get_group_id(0) * get_local_size(0) + get_local_id(0), " \
	"y = get_group_id(1) * get_local_size(1) + get_local_id(1); "

static void tiles(void **state)
{
	static const struct example examples[] = {
		{ XYZ "a[y * n + x] = 0;", "overwrites 0..32 x6/80" },
		{ XYZ "a[x * n + y] = 0;", "overwrites 0..24 x8/80" },
		{ XYZ "if (x < 7 && y < 5) a[y * n + x] = 0;", "overwrites 0..28 x5/80" },
		{ GROUPED_XY "a[y * n + x] = 0;", "overwrites 0..32 x6/80" },
		{ GROUPED_XY "if (x < 7 && y < 5) a[y * n + x] = 0;", "overwrites 0..28 x5/80" },
		{ GROUPED_XY "if (x >= 1 && y >= 1) a[y * n + x] = 0;",
		  "overwrites 84..112 x5/80" },
		{ GROUPED_XY "if (x < 7 && get_local_id(0) != 1) a[y * n + x] = 0;",
		  "writes 0..28 x6/80" },
		{ XYZ "a[(z * 10 + y) * n + x] = 0;", "overwrites 0..32 x6/80 x2/800" },
		{ XYZ "a[(z * 6 + y) * n + x] = 0;", "overwrites 0..32 x12/80" },
		{ XYZ "a[2 * (y * n + x)] = 0;", "overwrites 0..4 x8/8 x6/160" },
		/* A third stride, or one that is no multiple of the last, takes in gaps. */
		{ XYZ "a[2 * ((z * 10 + y) * n + x)] = 0;", "writes 0..4 x8/8 x16/160" },
		{ XYZ "a[z * 201 + y * n + x] = 0;", "writes 0..432 x2/804" },
		{ XYZ "int at = (y + 2) * n + x + 2;"
		      "b[i] = a[at] + a[at - 1] + a[at + 1] + a[at - n] + a[at + n];",
		  "reads 88..120 x8/80 reads 164..204 x6/80" },
		{ XYZ "for (int v = -1; v <= 1; v++) for (int u = -1; u <= 1; u++)"
		      " b[i] += a[(y + 2 + v) * n + x + 2 + u];",
		  "reads 84..124 x8/80" },
		{ XYZ "b[i] = a[clamp(y - 1, 0, 9) * n + clamp(x + 1, 0, 7)];",
		  "reads 4..32 x5/80" },
		{ XYZ "for (int k = x; k < 19; k += get_global_size(0)) a[y * n + k] = 0;",
		  "overwrites 0..76 x6/80" },
	};

	check_examples(examples, ARRAY_SIZE(examples), "",
		       &(struct launch_geometry){ 3, .global = { 8, 6, 2 }, .local = { 4, 3, 1 } });
}

static void parts_of_a_launch_keep_apart(void **state)
{
	static const char *const bodies[] = {
		"for (int k = i; k < 100; k += get_global_size(0)) a[k] = 0;",
		"for (int k = 0; k < 5; k++) a[k * 32 + i] = 0;",
		("for (int k = get_local_id(0); k < n; k += get_local_size(0))"
		 " a[get_group_id(0) * n + k] = 0;"),
	};
	static const char *const expected[][ARRAY_SIZE(bodies)] = {
		{ "writes 0..64 x3/128 writes 384..400", "overwrites 0..64 x5/128",
		  "overwrites 0..160" },
		{ "overwrites 64..128 x3/128", "overwrites 64..128 x5/128", "overwrites 160..320" },
	};

	for (size_t part = 0; part < ARRAY_SIZE(expected); part++) {
		struct launch_geometry geometry = usual_geometry;
		struct example examples[ARRAY_SIZE(bodies)];

		geometry.first_group[0] = 2 * part;
		geometry.group_count[0] = 2;
		for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
			examples[i] = (struct example){ bodies[i], expected[part][i] };
		check_examples(examples, ARRAY_SIZE(examples), "", &geometry);
	}
}

/* Of both buffers, with a mark on what is assumed. */
static void check_touches(const char *body, const char *expected)
{
	static const char *const verbs[] = { NULL, "reads", "overwrites", "updates" };
	static const uint64_t sizes[PARAMETER_COUNT] = { SIZE, SIZE };
	struct footprint_memo *memo = NULL;
	struct analysis *analysis;
	struct bytes text = {};

	bytes_printf(&text, "%skernel void k" PARAMETERS "{ int i = get_global_id(0); %s }",
		     preamble, body);
	analysis = analyze(text.data, "");
	/* The second answer comes from the memo. */
	for (int round = 0; round < 2; round++) {
		const struct touch_list *touches =
			analysis_touches(&memo, analysis_kernel(analysis, "k", PARAMETER_COUNT),
					 &(struct launch_facts){ &usual_geometry, arguments, sizes,
								 PARAMETER_COUNT });
		const struct touch *touch;

		text.size = 0;
		vector_for_each(touch, touches) {
			bytes_printf(&text, " %c%s", 'a' + touch->argument,
				     touch->assumed ? "?" : "");
			print_box(&text, verbs[touch->mode], &touch->box);
		}
		assert_string_equal(text.data + 1, expected);
	}
	footprint_memo_free(memo);
	analysis_free(analysis);
	bytes_free(&text);
}

static void touches_fold_reads_into_writes(void **state)
{
	check_touches("b[i] = 0;", "b overwrites 0..128");
	check_touches("b[i] = a[i];", "a reads 0..128 b overwrites 0..128");
	check_touches("a[i * n] += a[n];", "a updates 0..4 x32/80");
	check_touches("if (b[0]) a[i] = 0;", "a updates 0..128 b reads 0..4");
	check_touches("a[i] = a[i + 1];", "a reads 4..132 a overwrites 0..128");
	check_touches("a[i] = a[i + 100]++;", "a updates 400..528 a overwrites 0..128");
	check_touches("b[i] = (long)a;", "a? updates 0..4096 b overwrites 0..128");
	check_touches("a[b[0]] = 0;", "a updates 0..4096 b reads 0..4");
	check_touches("it does not compile", "a? updates 0..4096 b? updates 0..4096");
}

static void calls_casts_and_built_ins(void **state)
{
	static const struct example examples[] = {
		{ "b[i] = fetch(a + 1, i);", "reads 4..132" },
		{ "put(a + i);", "overwrites 4..132" },
		{ "((global char *)a)[i] = 0;", "overwrites 0..32" },
		{ "((global struct pair *)a)[i].second = 0;", "overwrites 4..8 x32/8" },
		{ "((global int3 *)a)[i] = 0;", "writes 0..512" },
		{ "(n > 20 ? a : b)[i] = 0;", "unused" },
		{ "(b[0] ? a : b)[i] = 0;", "writes 0..128" },
		{ "b[i] = vload3(i, a + 1).z;", "reads 4..388" },
		{ "vstore4((int4)0, i, a);", "overwrites 0..512" },
		{ "vstore_half(1.f, i, (global half *)a);", "overwrites 0..64" },
		{ "b[i] = vloada_half3(i, (global half *)a).x;", "reads 0..256" },
		{ "atomic_add(a + n, 1);", "reads 80..84 writes 80..84" },
		{ "atom_inc((global long *)a + 1);", "reads 8..16 writes 8..16" },
		{ "local int l[20]; async_work_group_copy(l, a + 2, n, 0);", "reads 8..88" },
		{ "local int l[4]; async_work_group_strided_copy(a, l, 4, n, 0);",
		  "writes 0..244" },
		{ "frexp(1.f, a + i);", "writes 0..128" },
		{ "prefetch(a, n);", "unused" },
	};

	check(examples);
}

static void the_unproven_is_the_whole_buffer(void **state)
{
	static const struct example examples[] = {
		{ "b[i] = a[b[i]];", "reads 0..4096" },
		{ "a[(int)(i * 0.5f)] = 0;", "writes 0..4096" },
		{ "b[i] = a[i * 0x10000000 / 0x10000000];", "reads 0..4096" },
		{ "b[i] = a[n / (i - 1)];", "reads 0..4096" },
		{ "int at; if (b[0]) at = 1; a[at] = 0;", "writes 0..4096" },
		{ "s.second = b[0]; a[s.second] = 0;", "writes 0..4096" },
		{ "b[i] = (long)a;", WHOLE },
		{ "((global long *)b)[i] = (long)a;", "unused" },
		{ "global int *both[] = { a, b }; both[b[0]][0] = 0;", "writes 0..4096" },
		{ "((global int *global *)b)[i] = a + i;", "unused" },
		{ "**(global int *global *)b = 0;", "writes 0..4096" },
		{ "b[i] = deep(a, n);", WHOLE },
		{ "elsewhere();", WHOLE },
		{ "__asm__ volatile(\"\");", WHOLE },
		{ "if (b[0]) goto in; while (i < n) { a[i] = 0; in: i++; }", "writes 0..4096" },
	};

	check(examples);
}

static void a_pointer_into_the_inside_of_its_buffer(void **state)
{
	static const struct example examples[] = {
		{ "a[i] = 0;", "overwrites 1000..1128" },
		{ "a[-1 - i] = 0;", "overwrites 872..1000" },
		{ "b[i] = a[i - n];", "reads 920..1048" },
		{ "a[-10 * i] = 0;", "overwrites 0..4 x26/40" },
		{ "a[i + 760] = 0;", "overwrites 4040..4096" },
		{ "a[i - 300] = 0;", "unused" },
		{ "for (global int *p = a; p > a - n; p--) b[i] += *p;", "reads 924..1004" },
		{ "b[i] = a[(char)b[i]];", "reads 488..1512" },
		{ "b[i] = a[(uint)b[i]];", "reads 1000..4096" },
		{ "b[i] = a[b[i]];", "reads 0..4096" },
		{ "elsewhere();", WHOLE },
	};

	arguments[0].offset = 1000;
	check(examples);
}

static void a_known_table_bounds_what_is_read_through_it(void **state)
{
	static const struct example examples[] = {
		{ "if (a[b[i]]) b[0] = 0;", "reads 400..652" },
		{ "if (a[b[i + 8] + n]) b[0] = 0;", "reads 544..796" },
		{ "if (a[b[i] - 110]) b[0] = 0;", "reads 0..212" },
		{ "if (a[b[b[i] - 100]]) b[0] = 0;", "reads 400..900" },
		{ "if (i < 4 && a[b[i]]) b[0] = 0;", "reads 400..428" },
		{ "int t = 0; for (int k = b[i], e = b[i + 1]; k < e; k++) t += a[k]; b[0] = t;",
		  "reads 400..656" },
		{ "if (a[((global uchar *)b)[i]]) b[0] = 0;", "reads 0..460" },
		{ "if (a[b[i + 48]]) b[0] = 0;", "reads 784..908" },
		{ "if (a[b[i + 64]]) b[0] = 0;", "reads 0..4096" },
		{ "if (a[((volatile global int *)b)[i]]) b[0] = 0;", "reads 0..4096" },
		{ "a[b[i]] = 0;", "writes 0..4096" },
	};
	static int32_t table[64];

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		table[i] = (int32_t)(100 + 2 * i);
	arguments[1] = (struct launch_argument){ .size = sizeof(table), .contents = table };
	check(examples);
}

static int forget_the_table(void **state)
{
	arguments[1] = (struct launch_argument){};
	return 0;
}

static int point_at_the_start(void **state)
{
	arguments[0].offset = 0;
	return 0;
}

#define WRAPPED(size, step, body)                                                     \
	"size_t x = get_global_id(0); bool goes = x < " size "; while (goes) { " body \
	" x += " step "; goes = x < " size "; }"

static void a_loop_around_the_kernel_that_has_one_round(void **state)
{
	static const struct example examples[] = {
		{ WRAPPED("n", "get_global_size(0)", "a[x] = 0;"), "overwrites 0..80" },
		{ WRAPPED("n", "32", "for (int k = 0; k < 3; k++) a[3 * x + k] = 0;"),
		  "overwrites 0..240" },
		{ WRAPPED("2 * n", "32", "a[x] = 0;"), "writes 0..4096" },
		{ WRAPPED("n", "b[x]", "a[x] = 0;"), "writes 0..4096" },
		{ "size_t x = i, y = get_global_id(1); char done = x < n ? y >= 1 : 1;"
		  "while (!done) { a[100 * y + x] = 0; if ((y += 1) >= 1) { y = 0;"
		  "if ((x += 32) >= n) { x = i; done = 1; } } }",
		  "overwrites 0..80" },
		/* The variable has moved on by then. */
		{ WRAPPED("n", "32", "b[x] = 0;") "a[x] = 0;", "writes 0..4096" },
		{ "size_t x = i; bool goes = x < n; while (a[x] = 0, goes) { x += 32; goes = x < n; }",
		  "writes 0..4096" },
	};

	check(examples);
}

static void opencl_c_2(void **state)
{
	static const struct example examples[] = {
		{ "int *generic_pointer = a; generic_pointer[i] = 0;", "overwrites 0..128" },
		{ "a[get_global_linear_id()] = 0;", "overwrites 0..128" },
		{ "b[i] = atomic_load((global atomic_int *)a + 1);", "reads 4..8" },
		{ "atomic_compare_exchange_strong((global atomic_int *)b, a + 1, 0);",
		  "reads 4..8 writes 4..8" },
	};

	check_examples(examples, ARRAY_SIZE(examples), "-cl-std=CL2.0", &usual_geometry);
}

static void a_range_of_groups_with_an_offset(void **state)
{
	static const struct example examples[] = {
		{ "a[i] = 0;", "overwrites 432..496" },
		{ "a[get_group_id(0)] = 0;", "overwrites 4..12" },
		{ "a[get_global_size(0)] = 0;", "overwrites 128..132" },
	};
	struct launch_geometry geometry = usual_geometry;

	geometry.offset[0] = 100;
	geometry.first_group[0] = 1;
	geometry.group_count[0] = 2;
	check_examples(examples, ARRAY_SIZE(examples), "", &geometry);
}

static void the_driver_chooses_the_groups(void **state)
{
	static const struct example examples[] = {
		{ "a[i] = 0;", "overwrites 0..128" },
		{ "a[get_group_id(0)] = 0;", "writes 0..4096" },
		{ "a[get_local_id(0)] = 0;", "writes 0..4096" },
	};

	check_examples(examples, ARRAY_SIZE(examples), "",
		       &(struct launch_geometry){ 1, .global = { 32, 1, 1 } });
}

/* Of a kernel that writes a[AT], where @text defines AT. */
static const char *describe_reported(const struct analysis_target *target, const char *text,
				     const char *options, const char *report)
{
	struct analysis *analysis;
	struct bytes source = {};
	const char *found;

	bytes_printf(&source, "%s\nstruct pair { int x; };\nkernel void k" PARAMETERS "{ %s }",
		     text, "((global char *)a)[AT] = 0;");
	analysis = analyze_reported(target, source.data, options, report);
	assert_non_null(analysis);
	found = describe(analysis_kernel(analysis, "k", PARAMETER_COUNT), &usual_geometry);
	analysis_free(analysis);
	bytes_free(&source);
	return found;
}

#define describe_with(target, text, options) describe_reported(target, text, options, "")

#define ONE_IF(condition) "#if " condition "\n#define AT 1\n#else\n#define AT 2\n#endif"
#define ONE "overwrites 1..2"
#define TWO "overwrites 2..3"

static void the_device_decides_the_macros(void **state)
{
	struct analysis_target small = usual_target;

	small.version = "OpenCL 1.2 Small";
	small.extensions = "cl_vendor_own";
	small.address_bits = 32;
	small.images = false;
#define TOLD ONE_IF("__OPENCL_VERSION__ == 120 && defined(cl_vendor_own) && !__IMAGE_SUPPORT__")
	assert_string_equal(describe_with(&small, TOLD, ""), ONE);
	assert_string_equal(describe_with(&usual_target, TOLD, ""), TWO);
	assert_string_equal(describe_with(&small, "", "-D AT=sizeof(size_t)"), "overwrites 4..5");
	assert_string_equal(describe_with(&small, "#define AT 5 * get_global_id(0) - 5", ""),
			    "overwrites 0..1 x31/5");
	assert_string_equal(describe_with(&usual_target, ONE_IF("__FAST_RELAXED_MATH__"),
					  "-cl-fast-relaxed-math -cl-mad-enable"),
			    ONE);
	small.little_endian = false;
	assert_string_equal(describe_with(&small, "", "-DAT=1"), WHOLE);
}

#define JOIN "#define JOIN(x, y) x##y\n"

static void the_drivers_report_decides(void **state)
{
	static const struct {
		const char *text, *options, *report, *expected;
	} cases[] = {
		{ ONE_IF("defined(__A) && !defined(__B) && __C == 3"), "", "__A ()\n__C (3)", ONE },
		{ ONE_IF("defined(__SPIR__) || defined(cl_khr_fp64)"), "", "", TWO },
		{ "#define AT __clang_major__", "", "__clang_major__ (2)", TWO },
		{ "", "-DAT=1", "AT (2)", TWO },
		{ ONE_IF("CLASS == 'S'"), "-DCLASS='S'", "CLASS ('S')", ONE },
		{ ONE_IF("CLASS == 'S'"), "-DCLASS='S'", "CLASS (S)", TWO },
		{ "#undef B\n#define B 2", "-DAT=B -DB=1", "AT (B)\nB (1)", TWO },
		{ "#define AT F(1)", "-DF(x)=x", "F(x) (x + 1)", TWO },
		{ "#define AT F(0, 2)", "-DF(x,y)=x##y", "F (F)", TWO },
		{ "#define AT F(0, 2)", "-DF(x,y)='x##y'", "F (F)", WHOLE },
		{ "#ifndef F\n#define F(x) x\n#endif\n#define AT F(1)", "", "F (F)", WHOLE },
		{ "#ifdef min\n#define AT min(1, 3)\n#endif", "", "min (_cl_min)", ONE },
		{ "#define AT as_int(1u)", "", "", ONE },
		{ "#define AT CLK_FILTER_LINEAR / 16", "", "!value CLK_FILTER_LINEAR 020", ONE },
		{ "#define AT CLK_FILTER_LINEAR / 16", "",
		  "!value CLK_FILTER_LINEAR 020\nCLK_FILTER_LINEAR (CLK_FILTER_LINEAR)", ONE },
		{ "#define AT CLK_IMAGE_MEM_FENCE / 4", "", "", WHOLE },
		{ "", "-DAT=1", "AT (1)\nglobal (__attribute__((address_space(3))))", ONE },
		{ "#define AT __own()", "", "__own (__own)", WHOLE },
		{ "#if __OPENCL_C_VERSION__ > 120\n#define AT sizeof(generic char *) / 8\n#endif",
		  "", "__OPENCL_C_VERSION__ (200)", ONE },
		{ ONE_IF("__has_builtin(__builtin_clz)"), "", "__has_builtin (__has_builtin)",
		  WHOLE },
		{ ONE_IF("0 && __has_feature(x)"), "", "__has_feature (__has_feature)", TWO },
		{ JOIN "#define HAS_X 1\n" ONE_IF("JOIN(HAS_, X)"), "", "", ONE },
		{ JOIN ONE_IF("JOIN(_, _linux__)"), "", "", WHOLE },
		{ JOIN "#define AT JOIN(__clang_, major__)", "", "", WHOLE },
		{ "#define HAS(x) defined(cl_##x)\n" ONE_IF("HAS(amd_own)"), "", "", WHOLE },
		{ ONE_IF("__has_include(<its.h>)"), "", "__has_include (__has_include)", TWO },
		{ ONE_IF("__has_include(<its.h>)"), "",
		  "__has_include (__has_include)\n!has <its.h>", WHOLE },
		{ ONE_IF("__has_include(<stddef.h>)"), "", "__has_include (__has_include)", WHOLE },
		{ "#include <stdbool.h>\n#define AT 1", "", "", WHOLE },
		{ "#define AT 1", "-fshort-enums", "", WHOLE },
		{ "#error it does not compile\n#define AT 1", "", "", WHOLE },
	};
	unsigned int wrong = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char report[256];
		const char *found;

		snprintf(report, sizeof(report), "8\n%s\n", cases[i].report);
		found = describe_reported(&usual_target, cases[i].text, cases[i].options, report);
		if (strcmp(found, cases[i].expected) != 0) {
			print_error("%s, not %s: %s %s\n", found, cases[i].expected, cases[i].text,
				    cases[i].options);
			wrong++;
		}
	}
	assert_int_equal(wrong, 0);
	assert_string_equal(describe_reported(&usual_target, "#define AT sizeof(1.0)", "", "4\n"),
			    "overwrites 4..5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(indices_and_guards),
		cmocka_unit_test(loops),
		cmocka_unit_test(indices_that_advance_under_a_test),
		cmocka_unit_test(columns_fields_and_arrays),
		cmocka_unit_test(tiles),
		cmocka_unit_test(parts_of_a_launch_keep_apart),
		cmocka_unit_test(touches_fold_reads_into_writes),
		cmocka_unit_test(calls_casts_and_built_ins),
		cmocka_unit_test(the_unproven_is_the_whole_buffer),
		cmocka_unit_test_teardown(a_pointer_into_the_inside_of_its_buffer,
					  point_at_the_start),
		cmocka_unit_test_teardown(a_known_table_bounds_what_is_read_through_it,
					  forget_the_table),
		cmocka_unit_test(a_loop_around_the_kernel_that_has_one_round),
		cmocka_unit_test(opencl_c_2),
		cmocka_unit_test(a_range_of_groups_with_an_offset),
		cmocka_unit_test(the_driver_chooses_the_groups),
		cmocka_unit_test(the_device_decides_the_macros),
		cmocka_unit_test(the_drivers_report_decides),
	};

	return cmocka_run_group_tests(tests, bench_open, bench_close);
}
