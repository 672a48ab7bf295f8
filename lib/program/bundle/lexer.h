/* SPDX-License-Identifier: MIT */
/* Preprocessing tokens, read through comments, line splices and trigraphs. */
#ifndef SNUCL_PROGRAM_BUNDLE_LEXER_H
#define SNUCL_PROGRAM_BUNDLE_LEXER_H

#include "program/bundle/scratch.h"

enum pp_kind {
	/* The end of the line, which is not consumed. */
	PP_END,
	PP_NAME,
	PP_NUMBER,
	/* A string, a character constant or a header name, with its delimiters. */
	PP_QUOTED,
	/* One character, or "##". */
	PP_PUNCTUATOR,
};

struct pp_token {
	enum pp_kind kind;
	bool space_before;
	/* Where the token starts in the source, and what it reads as. */
	const char *start;
	struct slice text;
};

/* A copy is an independent position in the same text. */
struct pp_lexer {
	struct scratch *scratch;
	const char *at, *end;
};

struct slice pp_without_bom(struct slice text);
struct pp_token pp_next(struct pp_lexer *lexer);
/* As pp_next(), but <...> is one token. */
struct pp_token pp_next_header_name(struct pp_lexer *lexer);
/* Stops at the end of the current line, which a comment or a splice may prolong. */
void pp_skip_line(struct pp_lexer *lexer);
/* Moves to the start of the next line; false if there is none. */
bool pp_next_line(struct pp_lexer *lexer);
size_t pp_count_newlines(struct slice text);

static inline bool pp_is(struct pp_token token, const char *text)
{
	return slice_is(token.text, text);
}

#endif
