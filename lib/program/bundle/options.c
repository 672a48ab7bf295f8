// SPDX-License-Identifier: MIT
#include "program/bundle/options.h"

#define SPACES " \t\n\r\f\v"

/* An apostrophe, as in o'neil, is text unless it starts a value and has a partner. */
static bool opens_quote(const char *word, const char *at)
{
	if (*at != '\'')
		return *at == '"';
	return (at == word || at[-1] == '=' || (at == word + 2 && *word == '-')) &&
	       strchr(at + 1, '\'');
}

/* Returns the start of the next word, or NULL if a quote is left open. */
static const char *read_word(struct scratch *scratch, const char *at, struct build_option *option)
{
	struct scratch_text plain = { 0 }, quoted = { 0 };
	bool starts_quoted = *at == '"' || *at == '\'';
	const char *word = at;
	char quote = 0;

	scratch_puts(scratch, &plain, "");
	scratch_puts(scratch, &quoted, "");
	for (; *at && (quote || !strchr(SPACES, *at)); at++) {
		bool is_text = true;

		if (*at == '\\' && at[1] && strchr("\"' ", at[1])) {
			at++;
		} else if (quote ? *at == quote : opens_quote(word, at)) {
			quote ^= *at;
			is_text = false;
		}
		if (is_text)
			scratch_append(scratch, &plain, (struct slice){ at, 1 });
		scratch_append(scratch, &quoted, (struct slice){ at, 1 });
	}
	option->value = plain.bytes;
	option->quoted_value = starts_quoted ? plain.bytes : quoted.bytes;
	return quote ? NULL : at + strspn(at, SPACES);
}

static const char *read_option(struct scratch *scratch, const char *at, struct build_option *option)
{
	char letter;

	at = read_word(scratch, at, option);
	if (!at || option->value[0] != '-' || !option->value[1] || !strchr("IDU", option->value[1]))
		return at;
	letter = option->value[1];
	if (option->quoted_value[2]) {
		option->value += 2;
		option->quoted_value += 2;
	} else if (*at) {
		at = read_word(scratch, at, option);
	} else {
		return at;
	}
	if (at)
		option->letter = letter;
	return at;
}

struct build_option *build_options_split(struct scratch *scratch, const char *options)
{
	struct build_option *first = NULL, **link = &first;
	const char *at = options + strspn(options, SPACES);

	while (*at) {
		struct build_option *option = scratch_new(scratch, struct build_option);
		const char *end = read_option(scratch, at, option) ?: at + strlen(at);

		option->written = slice_between(at, end);
		*link = option;
		link = &option->next;
		at = end;
	}
	return first;
}
