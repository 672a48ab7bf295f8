/* SPDX-License-Identifier: MIT */
/*
 * Expands the operand of a computed #include. Which conditional branches the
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

/* The header name with its delimiters, or an empty slice if @operand does not make one. */
struct slice macro_expand_header(struct macro_table *table, struct slice operand,
				 struct macro_choices *choices, bool options_keep_quotes);
/* Moves to the next combination; false after the last. */
bool macro_choices_advance(struct macro_choices *choices);

#endif
