// SPDX-License-Identifier: MIT
/*
 * A macro that expands to its own name is defined for #ifdef, and otherwise leaves the
 * name its meaning. That stands in for a driver's way of providing a built-in. If clang
 * has no such built-in, it rejects any use, and nothing is known.
 */
#include "predefined.h"

#include <ctype.h>

#include "program/bundle/lexer.h"

#define say(text, ...) scratch_puts(&heap, text, scratch_format(&heap, __VA_ARGS__))

const char *report_find(const struct program *program, const char *start)
{
	const char *line = strstr(program->report, scratch_format(&heap, "\n%s", start));

	if (!line)
		return NULL;
	line += 1 + strlen(start);
	return scratch_string(&heap, (struct slice){ line, strcspn(line, "\n") });
}

static void define_if_unset(struct scratch_text *prelude, const char *name, const char *body)
{
	say(prelude, "#ifndef %s\n#define %s %s\n#endif\n", name, name, body);
}

static void define_each(struct scratch_text *prelude, const char *list)
{
	char *names = scratch_string(&heap, slice_of(list));

	for (const char *name; (name = strsep(&names, " "));)
		if (*name && survey_covers(name))
			define_if_unset(prelude, name, "1");
}

static void define_as_option(struct scratch_text *prelude, const char *value)
{
	const char *equals = strchrnul(value, '=');

	say(prelude, "#define %.*s %s\n", (int)(equals - value), value, *equals ? equals + 1 : "1");
}

/* What the specification has every driver define. */
static void define_for_device(struct scratch_text *prelude, const struct program *program)
{
	const struct analysis_target *target = &program->target;
	const char *number = target->version + strcspn(target->version, "123456789");

	define_each(prelude, target->extensions);
	if (number[0] && number[1] == '.' && isdigit(number[2]))
		say(prelude, "#define __OPENCL_VERSION__ %c%c0\n", number[0], number[2]);
	say(prelude, "#undef __IMAGE_SUPPORT__\n%s",
	    target->images ? "#define __IMAGE_SUPPORT__ 1\n" : "");
	for (const struct build_option *option =
		     build_options_split(&heap, program->bundle.options);
	     option; option = option->next) {
		if (option->letter)
			say(prelude, "#undef %s\n",
			    scratch_string(&heap, leading_name(option->value)));
		if (option->letter == 'D')
			define_as_option(prelude, option->value);
	}
}

/* As PoCL has _cl_min for min, or a driver may spell a qualifier in its own target's terms. */
static bool is_drivers_spelling(const struct name *name, const char *body)
{
	static const char *const qualifiers[] = {
		"kernel",  "global",	"local",      "constant",   "private",
		"generic", "read_only", "write_only", "read_write", NULL,
	};
	const char *bare = name->text + strspn(name->text, "_");
	const char *const renamed[] = { scratch_format(&heap, "_cl_%s", name->text), NULL };

	return !name->option && (matches_any(body, renamed) ||
				 (matches_any(bare, qualifiers) && strstr(body, "__attribute__")));
}

/*
 * Of an option's macro with # or ..., the report tells only that the driver has it. That
 * settles its body if there are no quotes, or if the driver must have removed them.
 */
static void define_from_option(struct scratch_text *prelude, const struct name *name)
{
	const struct build_option *option = name->option;

	say(prelude, "#undef %s\n", name->text);
	if (!strcmp(option->value, option->quoted_value) ||
	    (*option->quoted_value == '"' && !strpbrk(option->value, "\"'")))
		define_as_option(prelude, option->value);
	else
		say(prelude, "#define %s(...) @\n", name->text);
}

static bool has_parameters(const struct name *name)
{
	return name->option && name->option->value[strlen(name->text)] == '(';
}

static void define_as_reported(struct scratch_text *prelude, const struct name *name,
			       const char *use, const char *body)
{
	const char *text = name->text;

	if (is_compiler_query(text)) {
		/* This fails a condition only if it is evaluated. */
		if (strncmp(text, "__has_include", strlen("__has_include")) != 0)
			say(prelude, "#undef %s\n#define %s(...) (1 / 0)\n", text, text);
	} else if (!strcmp(body, use) && has_parameters(name)) {
		define_from_option(prelude, name);
	} else if (!strcmp(body, text) || is_drivers_spelling(name, body)) {
		define_if_unset(prelude, text, text);
	} else {
		say(prelude, "#undef %s\n#define %s %s\n", text, use, body);
	}
}

/* Replaces clang's values. One that the driver has not given becomes an undeclared name. */
static void define_constants(struct scratch_text *prelude, const struct program *program,
			     const struct names *names)
{
	for (const struct name *name = names->first; name; name = name->next) {
		const char *text = name->text, *value;

		if (strncmp(text, "CLK_", strlen("CLK_")) != 0 || !survey_covers(text))
			continue;
		value = report_find(program, scratch_format(&heap, SURVEY_VALUE " %s ", text));
		say(prelude, "#undef %s\n#define %s %s\n", text, text, value ?: text);
	}
}

/* The specification leaves open whether these are macros, and clang's header has them so. */
static bool may_be_built_in(const struct name *name)
{
	return !name->tested && !name->defined &&
	       matches_any(name->text, (const char *const[]){ "as_*", "CLK_*", NULL });
}

static void define_for_driver(struct scratch_text *prelude, const struct program *program,
			      const struct names *names)
{
	struct names *reported = scratch_new(&heap, struct names);
	char *lines = scratch_string(&heap, slice_of(program->report));

	reported->scratch = &heap;
	define_constants(prelude, program, names);
	for (char *line; (line = strsep(&lines, "\n"));) {
		const struct name *name = names_find(names, leading_name(line));
		char *body = strstr(line, " (");

		if (!name || !body || line[strlen(line) - 1] != ')')
			continue;
		line[strlen(line) - 1] = '\0';
		*body = '\0';
		define_as_reported(prelude, name, line, body + strlen(" ("));
		names_add(reported, slice_of(name->text));
	}
	for (const struct name *name = names->first; name; name = name->next)
		if (survey_covers(name->text) && !names_find(reported, slice_of(name->text)) &&
		    !may_be_built_in(name))
			say(prelude, "#undef %s\n", name->text);
}

struct slice predefined_prelude(const struct program *program, const struct names *names)
{
	struct scratch_text prelude = { 0 };

	say(&prelude, "#line 1 \"<predefined>\"\n");
	if (*program->report)
		define_for_driver(&prelude, program, names);
	else
		define_for_device(&prelude, program);
	return (struct slice){ prelude.bytes, prelude.size };
}

struct slice predefined_traps(const struct names *names, struct slice definitions)
{
	/* The others in clang's header have the values that the specification gives them. */
	static const char *const drivers_own[] = {
		"_*", "cl_*", "CL_*", "CLK_*", "FP_*", "MAX_WORK_DIM", NULL,
	};
	struct pp_lexer lexer = { &heap, definitions.bytes, definitions.bytes + definitions.size };
	struct scratch_text traps = { 0 };

	say(&traps, "\n");
	do {
		const char *name;

		if (!pp_is(pp_next(&lexer), "#") || !pp_is(pp_next(&lexer), "define"))
			continue;
		name = scratch_string(&heap, pp_next(&lexer).text);
		if (matches_any(name, drivers_own) && !names_find(names, slice_of(name)))
			say(&traps, "#ifdef %s\n#pragma clang deprecated(%s, \"%s\")\n#endif\n",
			    name, name, PASTED_NAME);
	} while (pp_next_line(&lexer));
	return (struct slice){ traps.bytes, traps.size };
}

void predefined_explain(const struct program *program, FILE *out)
{
	struct scratch_text list = { 0 };

	for (const struct name *name = names_collect(&heap, &program->bundle)->first; name;
	     name = name->next)
		if (name->tested && !name->defined && !name->option && survey_covers(name->text) &&
		    strcmp(name->text, "__has_include") != 0)
			say(&list, " %s", name->text);
	if (list.size)
		fprintf(out, "No driver was asked, and one may differ from clang on:%s\n",
			list.bytes);
}
