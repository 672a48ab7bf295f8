// SPDX-License-Identifier: MIT
#include "split_kernels.h"

#include <string.h>

#include "../../support/random.h"

/*
 * In a body, i is the work-item's number and v a hash of it. T is the elements' type, S its scalar
 * and W that of an atomic. For each entry of "order" there is room for "spread" elements.
 * $ stands for one combining atomic, which is the same in the whole kernel.
 */
const struct kernel_class classes[] = {
	{ "disjoint", SPLITS, IN_MAY_BE_OUT, "out[i] = in[i] + (T)(v);" },
	{ "update", SPLITS, 0, "if (v & 6) out[i] += in[n - 1 - i] ^ (T)(v);" },
	{ "strided", SPLITS, 0, "out[i * pitch + salt % pitch] = in[i] + (T)(v);" },
	{ "transposed", SPLITS, 0, "out[(x * height + y) * depth + z] = in[i] + (T)(v);" },
	{ "interleaved", SPLITS, 0, "out[i % pitch * (n / pitch + 1) + i / pitch] = (T)(v);" },
	{ "grid_stride", SPLITS, 0,
	  "for (int k = i; k < n * pitch; k += width * height * depth) out[k] = in[k] + (T)(v + k);" },
	{ "stencil", SPLITS, 0,
	  "global const T *c = in + width + i;"
	  "out[width + i] = c[-width] + c[-1] + c[0] * (T)(v) + c[1] + c[width];" },
	{ "halves", SPLITS, WRITES_AUX | AUX_MAY_BE_OUT,
	  "out[2 * i] = (T)(v); aux[2 * i + 1] = in[i];" },
	{ "looked_up", SPLITS, 0,
	  "T sum = in[order[i] / 2] + in[order[order[i + pitch]] / 4 + pitch];"
	  "for (uint k = order[i] / 2, e = order[i + 1] / 2; k < e; k += 64) sum += in[k];"
	  "out[i] = sum;" },
	{ "scatter", SPLITS, 0, "if (v & 3) out[order[i] * spread] = in[i] + (T)(v >> 2);" },
	{ "scatter_update", SPLITS, WRITES_AUX | AUX_MAY_BE_OUT,
	  "(v & 1 ? out : aux)[order[i] * spread] += (T)(v >> 1 & 3);" },
	{ "scatter_unaligned", SPLITS, 0,
	  "if (order[i] < 1365) vstore3((S3)(v, i, 0), order[i] * spread, (global S *)out + 1);" },
	{ "scatter_structures", SPLITS, 0,
	  "struct triple { S a, b, c; } t = { v, i, 1 }; global struct triple *to = (global void *)out;"
	  "if (order[i] < 1365) { if (v & 1) to[order[i] * spread] = t; else to[order[i] * spread].b = v; }" },
	{ "same_values", SPLITS, 0,
	  "uint at = (order[i] + v) % 97; out[at * spread] = (T)(stir(at + salt % 2, 1));" },
	{ "overlapping_borders", SPLITS, 0,
	  "for (int k = i; k < i + 3; k++) out[k] = (T)(stir(k + salt, 1));" },
	{ "histogram", SPLITS, 0, "$((global W *)out + order[i] % 61 * 64 * (room / 8), v);" },
	{ "total", SPLITS, WRITES_AUX, "$((global W *)out + pitch, v); aux[i] = in[i] + (T)(v);" },
	{ "two_totals", SPLITS, WRITES_AUX | AUX_MAY_BE_OUT,
	  "$((global W *)out + i / 7, v); $((global W *)aux + v % 9, ~v);" },
	{ "ticket", STAYS_WHOLE, WRITES_AUX,
	  "uint ticket = atomic_inc((global uint *)out); aux[ticket % 2048] = (T)(ticket);" },
	{ "retry", STAYS_WHOLE, 0,
	  "volatile global uint *p = (global uint *)out + v % 3; uint old;"
	  "do old = *p; while (atomic_cmpxchg(p, old, old * (v | 1)) != old);" },
	{ "two_combinations", STAYS_WHOLE, 0,
	  "atomic_add((global uint *)out, v); atomic_xor((global uint *)out + 1, v);" },
	{ "mixed_scatter", STAYS_WHOLE, 0,
	  "global uint *word = (global uint *)out + order[i] * (room / 4);"
	  "if (v & 1) *word = v; else ((global uchar *)word)[v >> 1 & 3] = v >> 3;" },
	{ "mixed_disjoint", SPLITS, 0,
	  "((global uint *)out)[2 * i] = v; ((global uchar *)out)[8 * i + 5] = v;" },
	{ "other_half", SPLITS, 0, "out[i] = out[2 * n - 1 - i] + (T)(v);" },
	{ "other_half_gathered", SPLITS, 0, "out[i] = out[n + order[i] % 2048] + (T)(v);" },
	{ "other_colour", MAY_SPLIT, 0, "out[2 * i] += out[2 * ((i + 37) % n) + 1] + (T)(v);" },
	{ "idle_neighbour", MAY_SPLIT, 0,
	  "if (order[i] & 1 && !(order[i + 1] & 1)) out[i] = out[i + 1] + (T)(v);" },
	{ "ids", SPLITS, 0,
	  "for (uint d = 0; d < 3; d++) {"
	  "	v = stir(v + get_global_id(d), 1) + get_global_size(d);"
	  "	v = stir(v + get_global_offset(d), 1) + get_work_dim();"
	  "	if (grouped) v = stir(stir(v + group_of(d), 1) + GROUPS(d), 1) +"
	  "		stir(get_local_id(d), 1) + get_local_size(d);"
	  "}"
	  "((global uint *)out)[i] = v;" },
	{ "group_sums", SPLITS, WORKS_IN_GROUPS | WRITES_AUX,
	  "local uint sum; local T row[4];"
	  "size_t group = (group_of(2) * GROUPS(1) + group_of(1)) * GROUPS(0) + group_of(0);"
	  "bool first = !(get_local_id(0) | get_local_id(1) | get_local_id(2));"
	  "if (first) sum = 0;"
	  "barrier(CLK_LOCAL_MEM_FENCE); atomic_add(&sum, v); barrier(CLK_LOCAL_MEM_FENCE);"
	  "if (first) { out[group] = (T)(sum); for (int k = 0; k < 4; k++) row[k] = (T)(sum + k); }"
	  "barrier(CLK_LOCAL_MEM_FENCE);"
	  "event_t copied = async_work_group_copy(aux + group * pitch, row, pitch, 0);"
	  "wait_group_events(1, &copied);" },
	{ "image_read", SPLITS, TAKES_IMAGES,
	  "uint4 p = read_imageui(picture, nearest, (int2)(v % 40, i / 32));"
	  "out[i] = (T)(p.x + p.y * 3 + p.z * 5 + p.w * 7);" },
	{ "image_write", STAYS_WHOLE, TAKES_IMAGES,
	  "write_imageui(picture, (int2)(i % 32, i / 32), ((uint4)(v) >> (uint4)(0, 8, 16, 24)) & 255);" },
};

const size_t class_count = ARRAY_SIZE(classes);

static const char preamble[] =
	"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
	"#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
	"#define GROUPS get_num_groups\n"
	"#define ASK(what, d) get_##what(d)\n"
	"constant sampler_t nearest =\n"
	"	CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
	"constant uint factors[] = { 0x9e3779b1, 0x85ebca6b };\n"
	"size_t group_of(uint d) { return get_group_id(d); }\n"
	"size_t item_of(uint d) { return group_of(d) * get_local_size(d) + get_local_id(d); }\n"
	"uint stir(uint v, uint rounds) {\n"
	"	while (rounds--) v = (v ^ v >> 15) * factors[rounds & 1] + 1;\n"
	"	return v ^ v >> 13;\n"
	"}\n";

uint64_t pick(uint64_t *random, uint64_t count)
{
	return next_random(random) % count;
}

#define one_of(random, list) (list)[pick(random, ARRAY_SIZE(list))]

/* In these, $ stands for the dimension. */
static const char *const ids[] = {
	"get_global_id($) - get_global_offset($)",
	"ASK(global_id, $) - ASK(global_offset, $)",
	"get_group_id($) * get_local_size($) + get_local_id($)",
	"item_of($)",
};
static const char *const sizes[] = {
	"get_global_size($)",
	"ASK(global_size, $)",
	"GROUPS($) * get_local_size($)",
};

static void put_filled(struct bytes *source, const char *text, const char *filling)
{
	for (; *text; text++)
		bytes_printf(source, "%s", *text == '$' ? filling : (char[]){ *text, '\0' });
}

static void put_per_dimension(struct bytes *source, const char *const names[3], const char *text)
{
	for (unsigned int i = 0; i < 3; i++) {
		bytes_printf(source, "	int %s = ", names[i]);
		put_filled(source, text, (char[]){ (char)('0' + i), '\0' });
		bytes_printf(source, ";\n");
	}
}

/* Consecutive seeds go through every atomic, since @turn rises by the number of kernels that have one. */
static void put_atomic(struct bytes *source, uint64_t turn)
{
	static const char *const verbs[] = { "add", "min", "xor", "max", "inc",
					     "and", "sub", "or",  "dec" };
	static const char *const types[] = { "uint", "long", "int", "ulong" };
	const char *verb = verbs[turn % ARRAY_SIZE(verbs)], *type = types[turn % ARRAY_SIZE(types)];
	const char *operand = "(W)((v) * 0x9e3779b97f4a7c15)";

	/* Random operands would soon leave all bits clear, or set. */
	if (!strcmp(verb, "or"))
		operand = "(W)((v) % 16 == 0) << (v) / 16";
	if (!strcmp(verb, "and"))
		operand = "~((W)((v) % 16 == 0) << (v) / 16)";
	bytes_printf(source, "#define W %s\n#define COMBINE(p, v) %s_%s(p", type,
		     strstr(type, "long") ? "atom" : "atomic", verb);
	if (strcmp(verb, "inc") != 0 && strcmp(verb, "dec") != 0)
		bytes_printf(source, ", %s", operand);
	bytes_printf(source, ")\n");
}

static void put_kernel(struct bytes *source, const struct kernel_class *class, uint64_t *random)
{
	static const char *const scalars[] = { "uchar", "ushort", "uint", "ulong" };
	static const char *const lanes[] = { "", "", "2", "4" };
	const char *scalar = one_of(random, scalars);
	const char *picture = strstr(class->body, "write_image") ?
				      "write_only image2d_t picture, " :
			      class->traits & TAKES_IMAGES ? "read_only image2d_t picture, " :
							     "";

	bytes_printf(source, "#define S %s\n#define S3 %s3\n#define T %s%s\n", scalar, scalar,
		     scalar, one_of(random, lanes));
	bytes_printf(source,
		     "kernel void %s(global T *out, global const T *in, global T *aux,\n"
		     "	global const uint *order, %sint n, int pitch, int room, uint salt,\n"
		     "	uint rounds, int grouped)\n{\n",
		     class->name, picture);
	put_per_dimension(source, (const char *[]){ "x", "y", "z" }, one_of(random, ids));
	put_per_dimension(source, (const char *[]){ "width", "height", "depth" },
			  one_of(random, sizes));
	bytes_printf(source,
		     "	int i = (z * height + y) * width + x;\n"
		     "	int spread = room / (int)sizeof(T);\n"
		     "	uint v = stir(i + salt, rounds);\n"
		     "	%s",
		     class->traits & WORKS_IN_GROUPS ? "" : "if (i >= n) return;\n\t");
	put_filled(source, class->body, "COMBINE");
	bytes_printf(source, "\n}\n#undef S\n#undef S3\n#undef T\n#undef W\n#undef COMBINE\n");
}

void kernels_generate(uint64_t seed, struct bytes *source)
{
	uint64_t random = seed, turn = 0;

	for (size_t i = 0; i < class_count; i++)
		turn += strchr(classes[i].body, '$') ? seed : 0;
	bytes_printf(source, "%s", preamble);
	for (size_t i = 0; i < class_count; i++) {
		if (strchr(classes[i].body, '$'))
			put_atomic(source, turn++);
		put_kernel(source, &classes[i], &random);
	}
}
