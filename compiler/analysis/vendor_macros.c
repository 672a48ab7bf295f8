// SPDX-License-Identifier: MIT
/*
 * Every name that a driver might predefine, and of which we were not told, is
 * undefined ahead of the program. A test of such a name is made to divide by
 * "defined(NAME)". clang then stops exactly where it evaluates one that the
 * program has not itself defined, and ignores those in dead branches.
 */
#include "vendor_macros.h"

#include <ctype.h>

#include "program/bundle/lexer.h"

#define BUCKETS 4096
#define FENCE "1 / defined("
#define PASTED_NAME "__a_pasted_name"

static const char *const vendor_patterns[] = {
	"__*",
	"_[A-Z]*",
	"cl_*",
	"cles_*",
	"CL_VERSION_*",
	"CL_DEVICE_*",
	"POCL*",
	"pocl_*",
	"LLVM_*",
	"CLANG_*",
	"FP_FAST_FMA*",
	"FP_ILOGB*",
	"MAX_WORK_DIM",
	"linux",
	"unix",
	"i386",
	/* Some drivers make these macros, and a program's substitute may differ. */
	"abs",
	"clamp",
	"inline",
	"mad24",
	"max",
	"min",
	"mul24",
	"printf",
	"select",
	"atom_*",
	"atomic_*",
	"async_work_group_*",
	"convert_*",
	"vload*",
	"vstore*",
	NULL,
};

static const char *const standard_patterns[] = {
	"__OPENCL_VERSION__",
	"__OPENCL_C_VERSION__",
	"__OPENCL_CPP_VERSION__",
	"__ENDIAN_LITTLE__",
	"__IMAGE_SUPPORT__",
	"__FAST_RELAXED_MATH__",
	"CL_VERSION_1_[012]",
	"__FILE__",
	"__LINE__",
	"__COUNTER__",
	"__VA_ARGS__",
	"__VA_OPT__",
	"_Pragma",
	"__cplusplus",
	"__kernel_exec",
	"__snucl_*",
	NULL,
};

static const char *const include_guard_patterns[] = {
	"*_H", "*_H_", "*_H__", "*_HPP*", "*_CL", "*_CL_", "*_CL__", "*_CLH*", "*_INCLUDED*", NULL,
};

struct mention {
	struct mention *next;
	struct name *name;
};

struct name {
	struct name *next_in_bucket;
	const char *text;
	/* The names in all of its definitions. */
	struct mention *mentions;
	bool told, defined, vendors;
	unsigned int visit;
};

struct fencer {
	struct name *buckets[BUCKETS];
	struct scratch_text prelude;
	unsigned int visit;
};

static struct name *intern(struct fencer *fencer, struct slice text)
{
	struct name **bucket = &fencer->buckets[slice_hash(text) % BUCKETS], *name;

	for (name = *bucket; name; name = name->next_in_bucket)
		if (slice_is(text, name->text))
			return name;
	name = scratch_new(&heap, struct name);
	name->text = scratch_string(&heap, text);
	name->next_in_bucket = *bucket;
	*bucket = name;
	return name;
}

static struct pp_lexer lexer_of(struct slice text)
{
	return (struct pp_lexer){ &heap, text.bytes, text.bytes + text.size };
}

/* Consumes the rest of the line. */
static void note_names(struct fencer *fencer, struct pp_lexer *lexer, struct name *definer)
{
	for (struct pp_token token; (token = pp_next(lexer)).kind != PP_END;) {
		struct name *name = token.kind == PP_NAME ? intern(fencer, token.text) : NULL;
		struct mention *mention;

		/* Pasting can spell any name, a vendor's too. */
		if (definer && pp_is(token, "##"))
			name = intern(fencer, slice_of(PASTED_NAME));
		if (!name || !definer)
			continue;
		mention = scratch_new(&heap, struct mention);
		*mention = (struct mention){ definer->mentions, name };
		definer->mentions = mention;
	}
}

static struct name *note_definition(struct fencer *fencer, struct pp_lexer *lexer)
{
	struct name *name = intern(fencer, pp_next(lexer).text);

	name->defined = true;
	note_names(fencer, lexer, name);
	return name;
}

static void note_text(struct fencer *fencer, struct slice text)
{
	struct pp_lexer lexer = lexer_of(pp_without_bom(text));

	do {
		struct pp_lexer ahead = lexer;

		if (pp_is(pp_next(&ahead), "#") && pp_is(pp_next(&ahead), "define"))
			note_definition(fencer, &ahead);
		else
			note_names(fencer, &lexer, NULL);
	} while (pp_next_line(&lexer));
}

static void put_prelude(struct fencer *fencer, const char *text)
{
	scratch_puts(&heap, &fencer->prelude, text);
}

static void tell(struct fencer *fencer, const char *names)
{
	struct pp_lexer lexer = lexer_of(slice_of(names));

	for (struct pp_token token; (token = pp_next(&lexer)).kind != PP_END;) {
		struct name *name = intern(fencer, token.text);

		name->told = true;
		if (token.kind == PP_NAME)
			put_prelude(fencer,
				    scratch_format(&heap, "#ifndef %s\n#define %s 1\n#endif\n",
						   name->text, name->text));
	}
}

static void tell_of_device(struct fencer *fencer, const struct program *program)
{
	const char *number =
		program->target.version + strcspn(program->target.version, "123456789");
	unsigned int language = program_language_version(program);

	tell(fencer, program->target.extensions);
	if (language >= 200)
		tell(fencer, "CL_VERSION_2_0");
	if (language >= 300) {
		tell(fencer, "CL_VERSION_3_0");
		tell(fencer, program->target.features);
	}
	/* A macro that expands to "@" may be tested for, but not used. */
	if (number[0] && number[1] == '.' && isdigit(number[2]))
		put_prelude(fencer, scratch_format(&heap, "#define __OPENCL_VERSION__ %c%c0\n",
						   number[0], number[2]));
	else
		put_prelude(fencer, "#define __OPENCL_VERSION__ @\n");
	if (!language)
		put_prelude(fencer, "#define __OPENCL_C_VERSION__ @\n");
	put_prelude(fencer, program->target.images ? "#define __IMAGE_SUPPORT__ 1\n" :
						     "#undef __IMAGE_SUPPORT__\n");
}

static void tell_of_options(struct fencer *fencer, const char *options)
{
	for (struct build_option *option = build_options_split(&heap, options); option;
	     option = option->next) {
		struct pp_lexer lexer = lexer_of(slice_of(option->value));

		if (option->letter == 'D')
			note_definition(fencer, &lexer)->told = true;
	}
}

static void classify_names(struct fencer *fencer)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct name *name = fencer->buckets[i]; name; name = name->next_in_bucket) {
			name->vendors = !name->told && matches_any(name->text, vendor_patterns) &&
					!matches_any(name->text, standard_patterns) &&
					!(name->defined &&
					  matches_any(name->text, include_guard_patterns) &&
					  !strstr(name->text, "_OPENCL_"));
			if (name->vendors)
				put_prelude(fencer,
					    scratch_format(&heap, "#undef %s\n", name->text));
		}
	}
}

static void assume(struct fencer *fencer, const struct assumption *assumption)
{
	/* It stands for many names, so its fence stays. */
	if (!strcmp(assumption->macro, PASTED_NAME))
		return;
	intern(fencer, slice_of(assumption->macro))->vendors = false;
	if (assumption->defined)
		put_prelude(fencer, scratch_format(&heap, "#define %s @\n", assumption->macro));
}

static bool opens_conditional(struct pp_token verb)
{
	return pp_is(verb, "if") || pp_is(verb, "ifdef") || pp_is(verb, "ifndef");
}

static bool is_alternative(struct pp_token verb)
{
	return pp_is(verb, "elif") || pp_is(verb, "elifdef") || pp_is(verb, "elifndef");
}

/* Whether everything up to the matching #endif only enables extensions or gives hints. */
static bool only_pragmas_follow(struct pp_lexer lexer)
{
	while (pp_next_line(&lexer)) {
		struct pp_token first = pp_next(&lexer), verb = pp_next(&lexer),
				word = pp_next(&lexer);

		if (first.kind == PP_END)
			continue;
		if (!pp_is(first, "#"))
			return false;
		if (pp_is(verb, "endif"))
			return true;
		if (pp_is(verb, "pragma") ?
			    !pp_is(word, "OPENCL") && !pp_is(word, "unroll") &&
				    !pp_is(word, "nounroll") :
			    !is_alternative(verb) && !pp_is(verb, "else") &&
				    !pp_is(verb, "error") && !pp_is(verb, "warning"))
			return false;
	}
	return false;
}

/* Adds a fence for each vendor's name that the value of @name may depend on. */
static void fence_value(struct fencer *fencer, struct name *name, struct scratch_text *fences)
{
	if (name->visit == fencer->visit)
		return;
	name->visit = fencer->visit;
	if (name->vendors)
		scratch_puts(&heap, fences, scratch_format(&heap, FENCE "%s) && ", name->text));
	for (struct mention *mention = name->mentions; mention; mention = mention->next)
		fence_value(fencer, mention->name, fences);
}

static const char *fenced_test(const struct name *name)
{
	return scratch_format(&heap, name->vendors ? " (" FENCE "%s))" : " defined(%s)",
			      name->text);
}

/* NULL if the condition needs no fence. */
static const char *fenced_condition(struct fencer *fencer, struct pp_lexer *lexer,
				    struct pp_token verb)
{
	struct scratch_text fences = { 0 }, condition = { 0 };
	struct name *name;
	bool needed = false;

	if (!pp_is(verb, "if") && !pp_is(verb, "elif")) {
		name = intern(fencer, pp_next(lexer).text);
		return name->vendors ?
			       scratch_format(&heap, "%s%s",
					      memmem(verb.text.bytes, verb.text.size, "ndef", 4) ?
						      "!" :
						      "",
					      fenced_test(name)) :
			       NULL;
	}
	fencer->visit++;
	for (struct pp_token token; (token = pp_next(lexer)).kind != PP_END;) {
		if (pp_is(token, "defined")) {
			token = pp_next(lexer);
			if (pp_is(token, "(")) {
				token = pp_next(lexer);
				pp_next(lexer);
			}
			name = intern(fencer, token.text);
			needed |= name->vendors;
			scratch_puts(&heap, &condition, fenced_test(name));
			continue;
		}
		if (token.kind == PP_NAME)
			fence_value(fencer, intern(fencer, token.text), &fences);
		scratch_puts(&heap, &condition, token.space_before ? " " : "");
		scratch_append(&heap, &condition, token.text);
	}
	return needed || fences.size ?
		       scratch_format(&heap, "%s(%s)", fences.bytes ?: "", condition.bytes) :
		       NULL;
}

static void fence_text(struct fencer *fencer, char **text, size_t *size)
{
	struct pp_lexer lexer = lexer_of(pp_without_bom((struct slice){ *text, *size }));
	struct scratch_text output = { 0 };
	const char *copied = lexer.at;

	do {
		const char *condition;
		struct pp_token verb;

		if (!pp_is(pp_next(&lexer), "#"))
			continue;
		verb = pp_next(&lexer);
		condition = opens_conditional(verb) || is_alternative(verb) ?
				    fenced_condition(fencer, &lexer, verb) :
				    NULL;
		if (!condition || only_pragmas_follow(lexer))
			continue;
		pp_skip_line(&lexer);
		scratch_append(&heap, &output, slice_between(copied, verb.start));
		scratch_puts(&heap, &output, opens_conditional(verb) ? "if " : "elif ");
		scratch_puts(&heap, &output, condition);
		for (size_t left = pp_count_newlines(slice_between(verb.start, lexer.at)); left;
		     left--)
			scratch_puts(&heap, &output, "\\\n ");
		copied = lexer.at;
	} while (pp_next_line(&lexer));
	scratch_append(&heap, &output, slice_between(copied, lexer.end));
	*text = output.bytes;
	*size = output.size;
}

struct slice vendor_macros_fence(struct program *program, const struct reading *reading)
{
	struct fencer *fencer = scratch_new(&heap, struct fencer);
	struct bundle *bundle = &program->bundle;
	size_t list_size = bundle->file_count * sizeof(*bundle->files);

	tell_of_device(fencer, program);
	tell_of_options(fencer, bundle->options);
	note_text(fencer, (struct slice){ bundle->source, bundle->source_size });
	for (unsigned int i = 0; i < bundle->file_count; i++)
		note_text(fencer, (struct slice){ bundle->files[i].text, bundle->files[i].size });
	classify_names(fencer);
	for (unsigned int i = 0; i < reading->assumption_count; i++)
		assume(fencer, &reading->assumptions[i]);
	if (list_size)
		bundle->files = memcpy(scratch_alloc(&heap, list_size), bundle->files, list_size);
	fence_text(fencer, &bundle->source, &bundle->source_size);
	for (unsigned int i = 0; i < bundle->file_count; i++)
		fence_text(fencer, &bundle->files[i].text, &bundle->files[i].size);
	return (struct slice){ fencer->prelude.bytes, fencer->prelude.size };
}

void vendor_macros_refuse(struct program *program, const char *log)
{
	const char *error = strstr(log, "error: division by zero in preprocessor expression");
	const char *name = error ? strstr(error, FENCE) : NULL, *place;

	if (!name) {
		program->refusal = scratch_format(&heap, "clang rejects it:\n%s", log);
		return;
	}
	name += strlen(FENCE);
	program->unknown_macro = scratch_string(&heap, (struct slice){ name, strcspn(name, ")") });
	for (place = error; place > log && place[-1] != '\n';)
		place--;
	program->refusal = scratch_format(
		&heap, "%.*s the code depends on %s, which only the device's compiler knows",
		(int)(strstr(place, ": ") + 1 - place), place, program->unknown_macro);
}
