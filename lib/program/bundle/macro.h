/* SPDX-License-Identifier: MIT */
/*
 * Expands the operand of a computed #include or __has_include. Which conditional branches the
 * driver will take is not known, so a macro has a set of states, and an operand
 * is expanded once for each combination of the states that it consults.
 */
#ifndef SNUCL_PROGRAM_BUNDLE_MACRO_H
#define SNUCL_PROGRAM_BUNDLE_MACRO_H

#include "program/bundle/lexer.h"
#include "program/bundle/options.h"

#define MACRO_BUCKETS 1024
#define MACRO_MAX_CHOICES 64
/* Tokens made for one expansion, and for all of a bundle's. */
#define MACRO_MAX_TOKENS 4096
#define MACRO_MAX_TOTAL_TOKENS (4u << 20)

struct macro_state {
	struct macro_state *next;
	/* 0 is the state that the options leave; each distinct directive adds one. */
	unsigned int number;
	/* What follows the name in the definition; bytes is NULL when undefined. */
	struct slice definition;
};

struct macro {
	struct macro *next_in_bucket;
	struct slice name;
	struct macro_state initial;
	struct slice initial_quoted;
	/* Some #include depends on its state, which the bundle must therefore record. */
	bool tracked;
	/* Some state of it may expand to __has_include. */
	bool seeks_header;
};

struct macro_table {
	struct scratch *scratch;
	struct macro *buckets[MACRO_BUCKETS];
	unsigned int total_tokens;
};

/* Starts zeroed. Expansion adds the macros that it consults and that have several states. */
struct macro_choices {
	struct macro_choice {
		struct macro *macro;
		const struct macro_state *state;
	} items[MACRO_MAX_CHOICES];
	unsigned int count;
};

struct macro *macro_named(struct macro_table *table, struct slice name);
/* Returns the state's number. */
unsigned int macro_add_state(struct macro_table *table, struct macro *macro,
			     struct slice definition);
void macro_apply_option(struct macro_table *table, const struct build_option *option);

/* Finds the macros that seek a header, once all states are added. */
void macros_find_seekers(struct macro_table *table);

struct expansion {
	struct slice text;
	/* The value of __FILE__; NULL in the source itself, which only the driver names. */
	const char *path;
	struct macro_choices choices;
	bool options_keep_quotes;
};

/* The header name with its delimiters, or an empty slice if the text does not make one. */
struct slice macro_expand_header(struct macro_table *table, struct expansion *expansion);
/* Expands only what leads to __has_include, and its operands. Empty if that fails. */
struct slice macro_expand_condition(struct macro_table *table, struct expansion *expansion);
/* Whether a condition has a __has_include whose operand is not written right there. */
bool macro_computes_header(struct macro_table *table, struct slice condition);

static inline bool is_header_test(struct pp_token token)
{
	return pp_is(token, "__has_include") || pp_is(token, "__has_include_next");
}

/* Moves to the next combination; false after the last. */
bool macro_choices_advance(struct macro_choices *choices);

#endif
