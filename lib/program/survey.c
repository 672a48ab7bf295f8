// SPDX-License-Identifier: MIT
#include "program/survey.h"

#include <errno.h>
#include <stdlib.h>

#include "base/bytes.h"

/*
 * The report is one string, and the last thing in the source: from there on the
 * program's names are undefined, and a driver may have made keywords of macros.
 */
static const char opening[] =
	"#pragma clang diagnostic ignored \"-Weverything\"\n"
	"__constant char *__snucl_report(void);\n"
	"__global char *__snucl_value(__global char *__snucl_to, __constant char *__snucl_from,\n"
	"			     unsigned __snucl_x) {\n"
	"	while (*__snucl_from) *__snucl_to++ = *__snucl_from++;\n"
	"	for (int __snucl_at = 30; __snucl_at >= 0; __snucl_at -= 3)\n"
	"		*__snucl_to++ = '0' + (__snucl_x >> __snucl_at & 7);\n"
	"	return __snucl_to;\n"
	"}\n"
	"__kernel void snucl_survey(__global char *__snucl_to, int __snucl_room) {\n"
	"	__constant char *__snucl_from = __snucl_report();\n"
	"	__global char *__snucl_end = __snucl_to + __snucl_room;\n"
	"	*__snucl_to++ = '0' + sizeof(1.0);\n";

static const char after_values[] =
	"	while (__snucl_to < __snucl_end && (*__snucl_to++ = *__snucl_from++));\n"
	"}\n"
	"#define __snucl_quote(__snucl_x) #__snucl_x\n"
	"#define __snucl_text(__snucl_x) __snucl_quote((__snucl_x))\n"
	"#undef __LINE__\n#undef __FILE__\n#undef __COUNTER__\n"
	"__constant char *__snucl_report(void) { return \"\\n\"\n";

struct surveyor {
	struct scratch scratch;
	struct scratch_text text;
	struct bundle *survey;
};

#define say(surveyor, ...)                                    \
	scratch_puts(&(surveyor)->scratch, &(surveyor)->text, \
		     scratch_format(&(surveyor)->scratch, __VA_ARGS__))

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_among(const char *name, const char *const *list)
{
	while (*list && strcmp(name, *list) != 0)
		list++;
	return *list;
}

bool survey_covers(const char *name)
{
	static const char *const preprocessors_own[] = {
		"defined",	 "_Pragma",
		"__VA_ARGS__",	 "__VA_OPT__",
		"__LINE__",	 "__FILE__",
		"__COUNTER__",	 "__DATE__",
		"__TIME__",	 "__TIMESTAMP__",
		"__BASE_FILE__", "__INCLUDE_LEVEL__",
		"__FILE_NAME__", NULL,
	};

	return !name[leading_name(name).size] && !starts_with(name, BUNDLE_NAME_PREFIX) &&
	       !is_among(name, preprocessors_own);
}

bool is_compiler_query(const char *name)
{
	static const char *const queries[] = { "__is_identifier", "__building_module", NULL };

	return starts_with(name, "__has_") || starts_with(name, "__is_target_") ||
	       is_among(name, queries);
}

/* With its parameters, if an option has them and an invocation would give the macro's body back. */
static const char *invocation(struct surveyor *surveyor, const struct name *name)
{
	const char *value = name->option ? name->option->value : "";
	size_t size = strcspn(value, ")=.\"'\\\n\r") + 1;

	if (value[leading_name(value).size] != '(' || value[size - 1] != ')' || strchr(value, '#'))
		return name->text;
	return scratch_string(&surveyor->scratch, (struct slice){ value, size });
}

/* Every driver has these, but NVIDIA's are enumerators, and some have other values than clang's. */
static bool is_required_constant(const char *name)
{
	static const char *const constants[] = {
		"LOCAL_MEM_FENCE",
		"GLOBAL_MEM_FENCE",
		"NORMALIZED_COORDS_TRUE",
		"NORMALIZED_COORDS_FALSE",
		"ADDRESS_NONE",
		"ADDRESS_CLAMP",
		"ADDRESS_CLAMP_TO_EDGE",
		"ADDRESS_REPEAT",
		"ADDRESS_MIRRORED_REPEAT",
		"FILTER_NEAREST",
		"FILTER_LINEAR",
		"R",
		"A",
		"RG",
		"RA",
		"RGB",
		"RGBA",
		"BGRA",
		"ARGB",
		"INTENSITY",
		"LUMINANCE",
		"SNORM_INT8",
		"SNORM_INT16",
		"UNORM_INT8",
		"UNORM_INT16",
		"UNORM_SHORT_565",
		"UNORM_SHORT_555",
		"UNORM_INT_101010",
		"SIGNED_INT8",
		"SIGNED_INT16",
		"SIGNED_INT32",
		"UNSIGNED_INT8",
		"UNSIGNED_INT16",
		"UNSIGNED_INT32",
		"HALF_FLOAT",
		"FLOAT",
		NULL,
	};

	return starts_with(name, "CLK_") && is_among(name + strlen("CLK_"), constants);
}

static void report_value(struct surveyor *surveyor, const char *name)
{
	say(surveyor, "__snucl_to = __snucl_value(__snucl_to, \"\\n" SURVEY_VALUE " %s 0\", %s);\n",
	    name, name);
}

static void set_aside(struct surveyor *surveyor, const char *name)
{
	if (is_compiler_query(name))
		say(surveyor, "#ifdef %s\n\"%s (%s)\\n\"\n#endif\n", name, name, name);
	else
		say(surveyor,
		    "#ifdef %s\n#define __snucl_had_%s\n#pragma push_macro(\"%s\")\n#undef %s\n#endif\n",
		    name, name, name, name);
}

/* A compiler that ignores the pragma must fail, rather than report that nothing is defined. */
static void report_alone(struct surveyor *surveyor, const struct name *name)
{
	const char *text = name->text, *use = invocation(surveyor, name);

	say(surveyor,
	    "#ifdef __snucl_had_%s\n#pragma pop_macro(\"%s\")\n#ifndef %s\n#error\n#endif\n"
	    "\"%s \" __snucl_text(%s) \"\\n\"\n#undef %s\n#endif\n",
	    text, text, text, use, use, text);
}

static void ask_for_absent_headers(struct surveyor *surveyor, const char *lines)
{
	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
		say(surveyor,
		    "#ifdef __has_include\n#if __has_include(%.*s)\n"
		    "\"" SURVEY_HAS " \" __snucl_quote(%.*s) \"\\n\"\n#endif\n#endif\n",
		    (int)(end - lines), lines, (int)(end - lines), lines);
}

static void add_file(struct bundle *survey, const char *name, const char *text)
{
	survey->files[survey->file_count++] =
		(struct bundle_file){ must_strdup(name), must_strdup(text), strlen(text) };
}

static void ask_for_search_order(struct surveyor *surveyor)
{
	static const char forms[] = { INCLUDE_QUOTED, INCLUDE_ANGLED };
	struct scratch *scratch = &surveyor->scratch;

	surveyor->survey->files = must_zalloc(2 * sizeof(forms) * sizeof(struct bundle_file));
	for (size_t i = 0; i < sizeof(forms); i++) {
		const char *name = scratch_format(scratch, "snucl-survey.%c", forms[i]);

		add_file(surveyor->survey, name, "\n");
		add_file(surveyor->survey, scratch_format(scratch, BUNDLE_HERE "%s", name),
			 scratch_format(scratch, "\"" SURVEY_HERE " %c\\n\"\n", forms[i]));
		say(surveyor, forms[i] == INCLUDE_QUOTED ? "#include \"%s\"\n" : "#include <%s>\n",
		    name);
	}
}

static void write_survey(struct surveyor *surveyor, const struct bundle *program)
{
	struct names *names = names_collect(&surveyor->scratch, program);
	struct bundle *survey = surveyor->survey;
	bool has_twins = false;

	names_add(names, slice_of(SURVEY_LANGUAGE));
	say(surveyor, "%s", opening);
	for (const struct name *name = names->first; name; name = name->next)
		if (is_required_constant(name->text) && !name->option)
			report_value(surveyor, name->text);
	say(surveyor, "%s", after_values);
	for (const struct name *name = names->first; name; name = name->next)
		if (survey_covers(name->text))
			set_aside(surveyor, name->text);
	for (const struct name *name = names->first; name; name = name->next)
		if (survey_covers(name->text))
			report_alone(surveyor, name);
	ask_for_absent_headers(surveyor, program->absent ?: "");
	for (unsigned int i = 0; i < program->file_count; i++)
		has_twins |= bundle_file_is_here(program->files[i].name);
	if (has_twins)
		ask_for_search_order(surveyor);
	say(surveyor, ";}\n");
	if (surveyor->text.size > BUNDLE_MAX_BYTES)
		scratch_abandon(&surveyor->scratch, -E2BIG);
	survey->source = must_copy(surveyor->text.bytes, surveyor->text.size);
	survey->source_size = surveyor->text.size;
	survey->options = must_strdup(program->options);
	survey->lacks_headers = program->absent != NULL;
}

static int try_writing(struct surveyor *surveyor, const struct bundle *program)
{
	if (!setjmp(surveyor->scratch.abandon))
		write_survey(surveyor, program);
	scratch_release(&surveyor->scratch);
	return surveyor->scratch.error;
}

int survey_create(struct bundle *survey, const struct bundle *program)
{
	struct surveyor surveyor = { .survey = survey };
	int error;

	*survey = (struct bundle){ 0 };
	error = try_writing(&surveyor, program);
	if (error)
		bundle_destroy(survey);
	return error;
}
