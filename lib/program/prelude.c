// SPDX-License-Identifier: MIT
#include "program/prelude.h"

#include <errno.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "program/bundle/lexer.h"
#include "program/bundle/names.h"
#include "program/part.h"

#define CHANGES_A_NAME "its program defines, undefines or tests a name such as get_global_id"

static const char *const replaced[] = {
	"get_global_id",     "get_group_id", "get_num_groups",	     "get_global_size",
	"get_global_offset", "get_work_dim", "get_global_linear_id",
};

_Static_assert(PART_WORD_BITS == 15 && PART_GROUP_BITS == 20 && PART_CUT_SHIFT == 40 &&
		       PART_DIMENSIONS_SHIFT == 42,
	       "the prelude spells the layout out");

/*
 * Functions evaluate their argument once. OpenCL C 1.1 has no static ones, and a device
 * may have no 64-bit integers. A dimension beyond 2 is never the cut, so the driver
 * answers for it. The names become object-like macros, so that no use of one escapes.
 */
static const char functions[] =
	"#if defined(__OPENCL_CPP_VERSION__) || __OPENCL_C_VERSION__ >= 120\n"
	"#define __snucl_function static __inline__ __attribute__((__always_inline__))\n"
	"#else\n"
	"#define __snucl_function __inline__ __attribute__((__always_inline__, __internal_linkage__))\n"
	"#endif\n"
	"#define __snucl_word(__snucl_i) ((unsigned)get_global_offset(__snucl_i))\n"
	"#define __snucl_first ((__snucl_word(0) & 0x7fff) | (__snucl_word(1) & 0x1f) << 15)\n"
	"#define __snucl_groups (((__snucl_word(1) >> 5 & 0x3ff) | (__snucl_word(2) & 0x3ff) << 10) + 1)\n"
	"#define __snucl_is_cut (__snucl_d < 3 && __snucl_d == (__snucl_word(2) >> 10 & 3))\n"
	"__snucl_function size_t __snucl_get_group_id(unsigned __snucl_d)\n"
	"{ return get_group_id(__snucl_d) + (__snucl_first & -(unsigned)__snucl_is_cut); }\n"
	"__snucl_function size_t __snucl_get_global_id(unsigned __snucl_d)\n"
	"{ return __snucl_get_group_id(__snucl_d) * get_local_size(__snucl_d) + get_local_id(__snucl_d); }\n"
	"__snucl_function size_t __snucl_get_num_groups(unsigned __snucl_d)\n"
	"{ size_t __snucl_all = __snucl_groups, __snucl_own = get_num_groups(__snucl_d);\n"
	"  return __snucl_is_cut ? __snucl_all : __snucl_own; }\n"
	"__snucl_function size_t __snucl_get_global_size(unsigned __snucl_d)\n"
	"{ size_t __snucl_all = __snucl_groups * get_local_size(__snucl_d), __snucl_own = get_global_size(__snucl_d);\n"
	"  return __snucl_is_cut ? __snucl_all : __snucl_own; }\n"
	"__snucl_function size_t __snucl_get_global_offset(unsigned __snucl_d)\n"
	"{ return 0; }\n"
	"__snucl_function unsigned __snucl_get_work_dim(void)\n"
	"{ return __snucl_word(2) >> 12 & 3; }\n"
	"__snucl_function size_t __snucl_get_global_linear_id(void)\n"
	"{ return (__snucl_get_global_id(2) * __snucl_get_global_size(1) + __snucl_get_global_id(1)) *\n"
	"  __snucl_get_global_size(0) + __snucl_get_global_id(0); }\n";

/* Ways to a group's place that no macro reaches: registers, intrinsics and mangled names. */
static const char *const other_ways[] = {
	"ctaid",
	"envreg",
	"__builtin_amdgcn_workgroup_id",
	"__builtin_amdgcn_grid_size",
	"__builtin_amdgcn_dispatch_ptr",
	"__builtin_IB_get_",
	"__ockl_get_",
	"__spirv_BuiltIn",
	"_Z12get_",
	"_Z13get_",
	"_Z14get_",
	"_Z15get_",
	"_Z17get_",
	"_Z20get_",
};

struct preparation {
	struct scratch scratch;
	const struct bundle *plain;
	struct bundle *copy;
	const char *obstacle, *if_it_fails;
};

static bool is_replaced(struct slice name)
{
	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++)
		if (slice_is(name, replaced[i]))
			return true;
	return false;
}

/* The options come before the prelude, so they can change what it means. */
static const char *judge_names(struct scratch *scratch, const struct bundle *plain)
{
	const struct bundle prelude = { (char *)functions, sizeof(functions) - 1, .options = "" };
	const struct names *ours = names_collect(scratch, &prelude);

	for (const struct name *name = names_collect(scratch, plain)->first; name;
	     name = name->next) {
		if (is_replaced(slice_of(name->text)) && (name->tested || name->option))
			return CHANGES_A_NAME;
		if (name->option && names_find(ours, slice_of(name->text)))
			return "its program's options define a name of the language, such as size_t";
	}
	return NULL;
}

static const char *find_obstacle(struct scratch *scratch, const struct bundle *plain)
{
	for (const struct build_option *option = build_options_split(scratch, plain->options);
	     option; option = option->next)
		if (!option->letter &&
		    (strstr(option->value, "-include") || strstr(option->value, "-imacros")))
			return "its program's options include a file";
	for (size_t i = 0; i < ARRAY_SIZE(other_ways); i++)
		if (bundle_mentions(plain, other_ways[i]))
			return "its program reads a group's id in a way of the vendor's own";
	return judge_names(scratch, plain);
}

/*
 * Portable programs define these names in branches for other languages. Only the driver
 * knows which branches count, so each such directive becomes an #error of the same length.
 */
static void forbid_changes(struct preparation *preparation, char *text, size_t size)
{
	struct slice body = pp_without_bom((struct slice){ text, size });
	struct pp_lexer lexer = { &preparation->scratch, body.bytes, body.bytes + body.size };

	do {
		struct pp_token verb;

		if (!pp_is(pp_next(&lexer), "#"))
			continue;
		verb = pp_next(&lexer);
		if (!(pp_is(verb, "define") || pp_is(verb, "undef")) ||
		    !is_replaced(pp_next(&lexer).text))
			continue;
		preparation->if_it_fails = CHANGES_A_NAME;
		/* A splice may run through the word. */
		if (memcmp(verb.start, verb.text.bytes, verb.text.size) != 0)
			preparation->obstacle = CHANGES_A_NAME;
		else
			memcpy(text + (verb.start - text), "error ", verb.text.size);
	} while (pp_next_line(&lexer));
}

static char *copy_text(struct preparation *preparation, struct slice head, struct slice text)
{
	char *copy = malloc(head.size + text.size + 1);

	if (!copy)
		scratch_abandon(&preparation->scratch, -ENOMEM);
	memcpy(copy, head.bytes, head.size);
	memcpy(copy + head.size, text.bytes, text.size);
	copy[head.size + text.size] = '\0';
	return copy;
}

static struct slice whole_prelude(struct scratch *scratch)
{
	struct scratch_text text = {};

	scratch_puts(scratch, &text, functions);
	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++)
		scratch_puts(scratch, &text,
			     scratch_format(scratch,
					    "#undef %s\n#define %s " BUNDLE_NAME_PREFIX "%s\n",
					    replaced[i], replaced[i], replaced[i]));
	scratch_puts(scratch, &text, "#line 1\n");
	return (struct slice){ text.bytes, text.size };
}

static void prepare(struct preparation *preparation)
{
	const struct bundle *plain = preparation->plain;
	struct slice source = pp_without_bom((struct slice){ plain->source, plain->source_size });
	struct slice prelude = whole_prelude(&preparation->scratch), nothing = slice_of("");
	struct bundle *copy = preparation->copy;

	preparation->obstacle = find_obstacle(&preparation->scratch, plain);
	if (preparation->obstacle)
		return;
	/* The plain build gives the warnings. */
	copy->options = copy_text(preparation, slice_of("-w "), slice_of(plain->options));
	copy->source = copy_text(preparation, prelude, source);
	copy->source_size = prelude.size + source.size;
	copy->lacks_headers = plain->lacks_headers;
	forbid_changes(preparation, copy->source + prelude.size, source.size);
	copy->files = must_zalloc(plain->file_count * sizeof(*copy->files));
	while (copy->file_count < plain->file_count) {
		const struct bundle_file *from = &plain->files[copy->file_count];
		struct bundle_file *to = &copy->files[copy->file_count++];

		to->name = must_strdup(from->name);
		to->text =
			copy_text(preparation, nothing, (struct slice){ from->text, from->size });
		to->size = from->size;
		forbid_changes(preparation, to->text, to->size);
	}
}

static void try_to_prepare(struct preparation *preparation)
{
	if (!setjmp(preparation->scratch.abandon))
		prepare(preparation);
	scratch_release(&preparation->scratch);
}

const char *prelude_apply(struct bundle *for_parts, const struct bundle *plain,
			  const char **if_it_fails)
{
	struct preparation preparation = { .plain = plain, .copy = for_parts };

	*for_parts = (struct bundle){};
	try_to_prepare(&preparation);
	*if_it_fails = preparation.if_it_fails;
	if (preparation.scratch.error)
		return "there was no memory to build its program for parts";
	return preparation.obstacle;
}
