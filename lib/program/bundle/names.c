// SPDX-License-Identifier: MIT
#include "program/bundle/names.h"

#include "program/bundle/lexer.h"

struct slice leading_name(const char *text)
{
	return (struct slice){ text, strspn(text, "abcdefghijklmnopqrstuvwxyz_0123456789"
						  "ABCDEFGHIJKLMNOPQRSTUVWXYZ") };
}

struct name *names_find(const struct names *names, struct slice text)
{
	struct name *name = names->buckets[slice_hash(text) % NAME_BUCKETS];

	while (name && !slice_is(text, name->text))
		name = name->next_in_bucket;
	return name;
}

struct name *names_add(struct names *names, struct slice text)
{
	struct name **bucket = &names->buckets[slice_hash(text) % NAME_BUCKETS];
	struct name *name = names_find(names, text);

	if (name)
		return name;
	name = scratch_new(names->scratch, struct name);
	name->text = scratch_string(names->scratch, text);
	name->next_in_bucket = *bucket;
	*bucket = name;
	*(names->last ? &names->last->next : &names->first) = name;
	names->last = name;
	return name;
}

static bool holds_a_test(struct pp_lexer line)
{
	static const char *const verbs[] = {
		"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef"
	};
	struct pp_token token;

	if (!pp_is(pp_next(&line), "#"))
		return false;
	token = pp_next(&line);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (pp_is(token, verbs[i]))
			return true;
	while (token.kind != PP_END && !pp_is(token, "defined"))
		token = pp_next(&line);
	return token.kind != PP_END;
}

static void collect_line(struct names *names, struct pp_lexer *lexer)
{
	bool tests = holds_a_test(*lexer), defines = false;
	struct pp_lexer ahead = *lexer;

	if (pp_is(pp_next(&ahead), "#")) {
		defines = pp_is(pp_next(&ahead), "define");
		*lexer = ahead;
	}
	for (struct pp_token token; (token = pp_next(lexer)).kind != PP_END; defines = false) {
		struct name *name = token.kind == PP_NAME ? names_add(names, token.text) : NULL;

		names->pastes |= pp_is(token, "##");
		if (name) {
			name->tested |= tests;
			name->defined |= defines;
		}
	}
}

static void collect_text(struct names *names, struct slice whole)
{
	struct slice text = pp_without_bom(whole);
	struct pp_lexer lexer = { names->scratch, text.bytes, text.bytes + text.size };

	do
		collect_line(names, &lexer);
	while (pp_next_line(&lexer));
}

/* What looks like a string here may be code to a driver that removes the quotes. */
static void collect_option(struct names *names, const struct build_option *option)
{
	names->pastes |= strstr(option->value, "##") != NULL;
	for (const char *at = option->value; *at;) {
		struct slice word = leading_name(at);

		if (word.size && (*at < '0' || *at > '9')) {
			struct name *name = names_add(names, word);

			if (at == option->value)
				name->option = option;
		}
		at += word.size ?: 1;
	}
}

struct names *names_collect(struct scratch *scratch, const struct bundle *bundle)
{
	struct names *names = scratch_new(scratch, struct names);

	names->scratch = scratch;
	for (const struct build_option *option = build_options_split(scratch, bundle->options);
	     option; option = option->next)
		if (option->letter)
			collect_option(names, option);
	collect_text(names, (struct slice){ bundle->source, bundle->source_size });
	for (unsigned int i = 0; i < bundle->file_count; i++)
		collect_text(names, (struct slice){ bundle->files[i].text, bundle->files[i].size });
	return names;
}
