// SPDX-License-Identifier: MIT
#include "program/bundle/lexer.h"

#define END_OF_TEXT (-1)

static bool is_newline(int c)
{
	return c == '\n' || c == '\r';
}

static bool is_blank(int c)
{
	return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0';
}

static bool is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static bool is_name_character(int c)
{
	return ((c | 32) >= 'a' && (c | 32) <= 'z') || is_digit(c) || c == '_' || c == '$' ||
	       c >= 128;
}

static const char *after_newline(const char *at, const char *end)
{
	return at + (at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1);
}

static int take_trigraph(struct pp_lexer *lexer)
{
	static const char spellings[] = "=/'()!<>-", meanings[] = "#\\^[]|{}~";
	const char *found;

	if (lexer->end - lexer->at < 2 || lexer->at[0] != '?')
		return '?';
	found = memchr(spellings, lexer->at[1], sizeof(spellings) - 1);
	if (!found)
		return '?';
	lexer->at += 2;
	return meanings[found - spellings];
}

static int take(struct pp_lexer *lexer)
{
	while (lexer->at < lexer->end) {
		int c = (unsigned char)*lexer->at++;
		const char *next;

		if (c == '?')
			c = take_trigraph(lexer);
		if (c != '\\')
			return c;
		for (next = lexer->at; next < lexer->end && is_blank(*next);)
			next++;
		if (next == lexer->end || !is_newline(*next))
			return c;
		lexer->at = after_newline(next, lexer->end);
	}
	return END_OF_TEXT;
}

static int peek(const struct pp_lexer *lexer)
{
	struct pp_lexer ahead = *lexer;

	return take(&ahead);
}

static bool take_if(struct pp_lexer *lexer, int c)
{
	if (peek(lexer) != c)
		return false;
	take(lexer);
	return true;
}

static bool at_line_end(const struct pp_lexer *lexer)
{
	int c = peek(lexer);

	return c == END_OF_TEXT || is_newline(c);
}

static bool skip_one_space(struct pp_lexer *lexer)
{
	struct pp_lexer ahead = *lexer;
	int c = take(&ahead);

	if (c == '/' && take_if(&ahead, '/')) {
		while (!at_line_end(&ahead))
			take(&ahead);
	} else if (c == '/' && take_if(&ahead, '*')) {
		do
			c = take(&ahead);
		while (c != END_OF_TEXT && !(c == '*' && take_if(&ahead, '/')));
	} else if (!is_blank(c)) {
		return false;
	}
	*lexer = ahead;
	return true;
}

/* An unmatched quote, as in the prose of an "#if 0", ends with its line. */
static void skip_quoted(struct pp_lexer *lexer, int closer)
{
	while (!at_line_end(lexer)) {
		int c = take(lexer);

		if (c == closer)
			return;
		if (c == '\\' && !at_line_end(lexer))
			take(lexer);
	}
}

static void skip_number(struct pp_lexer *lexer)
{
	while (is_name_character(peek(lexer)) || peek(lexer) == '.') {
		int c = take(lexer) | 32;

		if ((c == 'e' || c == 'p') && !take_if(lexer, '+'))
			take_if(lexer, '-');
	}
}

static bool take_hash(struct pp_lexer *lexer)
{
	struct pp_lexer ahead = *lexer;
	int c = take(&ahead);

	if (c != '#' && !(c == '%' && take(&ahead) == ':'))
		return false;
	*lexer = ahead;
	return true;
}

static struct slice spelling(const struct pp_lexer *lexer, const char *start)
{
	struct pp_lexer reader = { lexer->scratch, start, lexer->at };
	struct slice raw = slice_between(start, lexer->at);
	char *clean, *next;

	if (!memchr(start, '\\', raw.size) && !memchr(start, '?', raw.size))
		return raw;
	clean = next = scratch_alloc(lexer->scratch, raw.size);
	for (int c; (c = take(&reader)) != END_OF_TEXT;)
		*next++ = (char)c;
	return slice_between(clean, next);
}

static struct pp_token next_token(struct pp_lexer *lexer, bool header_name)
{
	struct pp_token token = { .kind = PP_END };
	int c;

	while (skip_one_space(lexer))
		token.space_before = true;
	token.start = lexer->at;
	if (at_line_end(lexer))
		return token;
	token.kind = PP_PUNCTUATOR;
	if (take_hash(lexer)) {
		token.text = slice_of(take_hash(lexer) ? "##" : "#");
		return token;
	}
	c = take(lexer);
	if (c == '"' || c == '\'' || (c == '<' && header_name)) {
		token.kind = PP_QUOTED;
		skip_quoted(lexer, c == '<' ? '>' : c);
	} else if (is_digit(c) || (c == '.' && is_digit(peek(lexer)))) {
		token.kind = PP_NUMBER;
		skip_number(lexer);
	} else if (is_name_character(c)) {
		token.kind = PP_NAME;
		while (is_name_character(peek(lexer)))
			take(lexer);
	}
	token.text = spelling(lexer, token.start);
	return token;
}

struct pp_token pp_next(struct pp_lexer *lexer)
{
	return next_token(lexer, false);
}

struct pp_token pp_next_header_name(struct pp_lexer *lexer)
{
	return next_token(lexer, true);
}

void pp_skip_line(struct pp_lexer *lexer)
{
	static const bool matters[256] = {
		['\n'] = true, ['\r'] = true, ['/'] = true, ['"'] = true,
		['\''] = true, ['\\'] = true, ['?'] = true,
	};

	do {
		while (lexer->at < lexer->end && !matters[(unsigned char)*lexer->at])
			lexer->at++;
	} while (pp_next(lexer).kind != PP_END);
}

bool pp_next_line(struct pp_lexer *lexer)
{
	pp_skip_line(lexer);
	if (take(lexer) == END_OF_TEXT)
		return false;
	lexer->at = after_newline(lexer->at - 1, lexer->end);
	return true;
}

size_t pp_count_newlines(struct slice text)
{
	const char *at = text.bytes, *end = at + text.size;
	size_t count = 0;

	while (at < end) {
		count += is_newline(*at);
		at = after_newline(at, end);
	}
	return count;
}

struct slice pp_without_bom(struct slice text)
{
	if (text.size >= 3 && !memcmp(text.bytes, "\xef\xbb\xbf", 3))
		return (struct slice){ text.bytes + 3, text.size - 3 };
	return text;
}
