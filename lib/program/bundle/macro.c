// SPDX-License-Identifier: MIT
#include "program/bundle/macro.h"

#include <errno.h>

#define MAX_NESTING 64
#define MAX_TOKEN_BYTES (16 * KiB)

/* The macros whose expansion made a token, and which it may not invoke again. */
struct origin {
	const struct macro *macro;
	const struct origin *outer;
};

struct item {
	struct item *next;
	struct pp_token token;
	const struct origin *origin;
};

struct items {
	struct item *first, *last;
};

struct parameter {
	struct parameter *next;
	struct slice name;
	bool variadic;
	struct items argument;
};

struct expander {
	struct macro_table *table;
	struct expansion *expansion;
	unsigned int tokens, nesting;
	/* A wrong combination of states can be nonsense, so this is not an error. */
	bool failed;
};

static struct macro *find_macro(struct macro_table *table, struct slice name)
{
	struct macro *macro = table->buckets[slice_hash(name) % MACRO_BUCKETS];

	while (macro && !slice_equal(macro->name, name))
		macro = macro->next_in_bucket;
	return macro;
}

struct macro *macro_named(struct macro_table *table, struct slice name)
{
	struct macro **bucket = &table->buckets[slice_hash(name) % MACRO_BUCKETS];
	struct macro *macro = find_macro(table, name);

	if (macro)
		return macro;
	macro = scratch_new(table->scratch, struct macro);
	macro->name = name;
	macro->next_in_bucket = *bucket;
	*bucket = macro;
	return macro;
}

unsigned int macro_add_state(struct macro_table *table, struct macro *macro,
			     struct slice definition)
{
	struct macro_state *state = &macro->initial;

	while (state->next) {
		state = state->next;
		if (state->definition.bytes && definition.bytes ?
			    slice_equal(state->definition, definition) :
			    state->definition.bytes == definition.bytes)
			return state->number;
	}
	state->next = scratch_new(table->scratch, struct macro_state);
	state->next->number = state->number + 1;
	state->next->definition = definition;
	return state->next->number;
}

static struct slice option_definition(struct scratch *scratch, const char *value)
{
	const char *rest = value + strcspn(value, "(=");
	const char *equals = strchrnul(rest, '=');

	return slice_of(scratch_format(scratch, "%.*s %s", (int)(equals - rest), rest,
				       *equals ? equals + 1 : "1"));
}

void macro_apply_option(struct macro_table *table, const struct build_option *option)
{
	struct macro *macro =
		macro_named(table, (struct slice){ option->value, strcspn(option->value, "(=") });

	macro->initial.definition = macro->initial_quoted = (struct slice){ 0 };
	if (option->letter == 'D') {
		macro->initial.definition = option_definition(table->scratch, option->value);
		macro->initial_quoted = option_definition(table->scratch, option->quoted_value);
	}
}

static const struct macro_state *chosen_state(struct expander *expander, struct macro *macro)
{
	struct macro_choices *choices = &expander->expansion->choices;

	if (!macro->initial.next)
		return &macro->initial;
	for (unsigned int i = 0; i < choices->count; i++)
		if (choices->items[i].macro == macro)
			return choices->items[i].state;
	if (choices->count == MACRO_MAX_CHOICES)
		scratch_abandon(expander->table->scratch, -E2BIG);
	choices->items[choices->count++] = (struct macro_choice){ macro, &macro->initial };
	return &macro->initial;
}

bool macro_choices_advance(struct macro_choices *choices)
{
	for (; choices->count; choices->count--) {
		struct macro_choice *last = &choices->items[choices->count - 1];

		last->state = last->state->next;
		if (last->state)
			return true;
	}
	return false;
}

static struct pp_lexer lexer_of(const struct expander *expander, struct slice text)
{
	return (struct pp_lexer){ expander->table->scratch, text.bytes, text.bytes + text.size };
}

static void append(struct expander *expander, struct items *items, struct pp_token token,
		   const struct origin *origin)
{
	struct macro_table *table = expander->table;
	struct item *item = scratch_new(table->scratch, struct item);

	if (++table->total_tokens > MACRO_MAX_TOTAL_TOKENS)
		scratch_abandon(table->scratch, -E2BIG);
	if (++expander->tokens > MACRO_MAX_TOKENS || token.text.size > MAX_TOKEN_BYTES)
		expander->failed = true;
	item->token = token;
	item->origin = origin;
	*(items->last ? &items->last->next : &items->first) = item;
	items->last = item;
}

static bool made_by(const struct item *item, const struct macro *macro)
{
	for (const struct origin *origin = item->origin; origin; origin = origin->outer)
		if (origin->macro == macro)
			return true;
	return false;
}

static struct slice spell(struct expander *expander, const struct item *first, bool as_string)
{
	struct scratch *scratch = expander->table->scratch;
	struct scratch_text text = { 0 };

	scratch_puts(scratch, &text, as_string ? "\"" : "");
	for (const struct item *item = first; item; item = item->next) {
		if (item != first && item->token.space_before)
			scratch_puts(scratch, &text, " ");
		for (size_t i = 0; i < item->token.text.size; i++) {
			const char *c = item->token.text.bytes + i;

			if (as_string && item->token.kind == PP_QUOTED && (*c == '"' || *c == '\\'))
				scratch_puts(scratch, &text, "\\");
			scratch_append(scratch, &text, (struct slice){ c, 1 });
		}
	}
	scratch_puts(scratch, &text, as_string ? "\"" : "");
	return (struct slice){ text.bytes, text.size };
}

static struct parameter *read_parameters(struct expander *expander, struct pp_lexer *lexer)
{
	struct parameter *first = scratch_new(expander->table->scratch, struct parameter);
	struct parameter *last = first;
	struct pp_token token;

	while ((token = pp_next(lexer)).kind != PP_END && !pp_is(token, ")")) {
		if (token.kind == PP_NAME) {
			last->name = token.text;
		} else if (pp_is(token, ",")) {
			last->next = scratch_new(expander->table->scratch, struct parameter);
			last = last->next;
		} else if (pp_is(token, ".")) {
			last->variadic = true;
			if (!last->name.size)
				last->name = slice_of("__VA_ARGS__");
		}
	}
	return first;
}

/* Returns the closing parenthesis. */
static struct item *read_arguments(struct expander *expander, struct item *item,
				   struct parameter *parameter)
{
	for (int depth = 0; item && parameter; item = item->next) {
		if (pp_is(item->token, ")") && !depth--)
			return item;
		depth += pp_is(item->token, "(");
		if (pp_is(item->token, ",") && !depth && !parameter->variadic)
			parameter = parameter->next;
		else
			append(expander, &parameter->argument, item->token, item->origin);
	}
	return NULL;
}

static struct parameter *find_parameter(struct parameter *parameter, struct pp_token token)
{
	while (parameter && !(token.kind == PP_NAME && slice_equal(parameter->name, token.text)))
		parameter = parameter->next;
	return parameter;
}

static void paste(struct expander *expander, struct pp_token *left, struct pp_token right)
{
	struct scratch_text text = { 0 };
	struct pp_lexer lexer;

	scratch_append(expander->table->scratch, &text, left->text);
	scratch_append(expander->table->scratch, &text, right.text);
	left->text = (struct slice){ text.bytes, text.size };
	lexer = lexer_of(expander, left->text);
	left->kind = pp_next(&lexer).kind;
	expander->failed |= text.size > MAX_TOKEN_BYTES;
}

static struct item *expand(struct expander *expander, struct item *input);

/* What one token of a body stands for; an operand of ## is not expanded first. */
static struct item *body_piece(struct expander *expander, struct pp_lexer *body,
			       struct pp_token token, struct parameter *parameters,
			       bool after_paste)
{
	struct parameter *parameter = find_parameter(parameters, token);
	struct pp_lexer ahead = *body;
	struct pp_token next = pp_next(&ahead);
	struct items piece = { 0 };

	if (parameter && (after_paste || pp_is(next, "##")))
		return parameter->argument.first;
	if (parameter)
		return expand(expander, parameter->argument.first);
	parameter = pp_is(token, "#") ? find_parameter(parameters, next) : NULL;
	if (parameter) {
		token.kind = PP_QUOTED;
		token.text = spell(expander, parameter->argument.first, true);
		*body = ahead;
	}
	append(expander, &piece, token, NULL);
	return piece.first;
}

static struct items substitute(struct expander *expander, struct pp_lexer *body,
			       struct parameter *parameters, const struct origin *origin)
{
	bool after_paste = false, left_is_empty = true;
	struct items output = { 0 };
	struct pp_token token;

	while (!expander->failed && (token = pp_next(body)).kind != PP_END) {
		struct item *piece;

		if (pp_is(token, "##")) {
			after_paste = true;
			continue;
		}
		piece = body_piece(expander, body, token, parameters, after_paste);
		for (struct item *item = piece; item; item = item->next) {
			if (item == piece && after_paste && !left_is_empty) {
				paste(expander, &output.last->token, item->token);
				continue;
			}
			/* A name that was left alone for recursion stays so. */
			append(expander, &output, item->token,
			       made_by(item, find_macro(expander->table, item->token.text)) ?
				       item->origin :
				       origin);
			if (item == piece)
				output.last->token.space_before = token.space_before;
		}
		left_is_empty = !piece && (left_is_empty || !after_paste);
		after_paste = false;
	}
	return output;
}

/* If *@input starts with an invocation, replaces that with its expansion. */
static bool invoke(struct expander *expander, struct item **input)
{
	struct item *name = *input, *last = name;
	struct macro *macro = find_macro(expander->table, name->token.text);
	struct parameter *parameters = NULL;
	const struct macro_state *state;
	struct pp_lexer body, ahead;
	struct pp_token opener;
	struct origin *origin;
	struct items output;

	if (!macro && pp_is(name->token, "__FILE__") && expander->expansion->path) {
		name->token.kind = PP_QUOTED;
		name->token.text = slice_of(scratch_format(expander->table->scratch, "\"%s\"",
							   expander->expansion->path));
	}
	if (!macro || made_by(name, macro) || is_header_test(name->token))
		return false;
	state = chosen_state(expander, macro);
	if (!state->definition.bytes)
		return false;
	body = ahead =
		lexer_of(expander, !state->number && expander->expansion->options_keep_quotes ?
					   macro->initial_quoted :
					   state->definition);
	opener = pp_next(&ahead);
	if (pp_is(opener, "(") && !opener.space_before) {
		if (!name->next || !pp_is(name->next->token, "("))
			return false;
		body = ahead;
		parameters = read_parameters(expander, &body);
		last = read_arguments(expander, name->next->next, parameters);
		if (!last) {
			expander->failed = true;
			return false;
		}
	}
	origin = scratch_new(expander->table->scratch, struct origin);
	*origin = (struct origin){ macro, last->origin };
	output = substitute(expander, &body, parameters, origin);
	*input = output.first ?: last->next;
	if (output.first) {
		output.first->token.space_before = name->token.space_before;
		output.last->next = last->next;
	}
	return true;
}

static struct item *expand(struct expander *expander, struct item *input)
{
	struct items output = { 0 };

	expander->failed |= ++expander->nesting > MAX_NESTING;
	while (input && !expander->failed) {
		if (input->token.kind == PP_NAME && invoke(expander, &input))
			continue;
		append(expander, &output, input->token, input->origin);
		input = input->next;
	}
	expander->nesting--;
	return output.first;
}

static struct item *read_text(struct expander *expander)
{
	struct pp_lexer lexer = lexer_of(expander, expander->expansion->text);
	struct items input = { 0 };
	struct pp_token token;

	while ((token = pp_next(&lexer)).kind != PP_END)
		append(expander, &input, token, NULL);
	return input.first;
}

struct slice macro_expand_header(struct macro_table *table, struct expansion *expansion)
{
	struct expander expander = { .table = table, .expansion = expansion };
	struct item *output = expand(&expander, read_text(&expander));

	if (expander.failed || !output)
		return (struct slice){ 0 };
	if (output->token.kind == PP_QUOTED)
		return output->token.text;
	return pp_is(output->token, "<") ? spell(&expander, output, false) : (struct slice){ 0 };
}

static bool seeks_header(struct macro_table *table, struct pp_token token)
{
	struct macro *macro = token.kind == PP_NAME ? find_macro(table, token.text) : NULL;

	return macro && macro->seeks_header && !is_header_test(token);
}

static bool leads_to_header_test(struct macro_table *table, const struct macro *macro)
{
	for (const struct macro_state *state = &macro->initial; state; state = state->next) {
		struct slice text = state->definition.bytes ? state->definition : slice_of("");
		struct pp_lexer lexer = { table->scratch, text.bytes, text.bytes + text.size };

		for (struct pp_token token; (token = pp_next(&lexer)).kind != PP_END;)
			if (is_header_test(token) || seeks_header(table, token))
				return true;
	}
	return false;
}

void macros_find_seekers(struct macro_table *table)
{
	bool grew = true;

	for (unsigned int round = 0; grew && round < MAX_NESTING; round++) {
		grew = false;
		for (size_t i = 0; i < MACRO_BUCKETS; i++)
			for (struct macro *macro = table->buckets[i]; macro;
			     macro = macro->next_in_bucket)
				if (!macro->seeks_header && leads_to_header_test(table, macro))
					grew = macro->seeks_header = true;
	}
}

bool macro_computes_header(struct macro_table *table, struct slice condition)
{
	struct pp_lexer lexer = { table->scratch, condition.bytes,
				  condition.bytes + condition.size };

	for (struct pp_token token; (token = pp_next(&lexer)).kind != PP_END;)
		if (seeks_header(table, token) ||
		    (is_header_test(token) && pp_is(pp_next(&lexer), "(") &&
		     pp_next_header_name(&lexer).kind == PP_NAME))
			return true;
	return false;
}

/* Moves the items up to the first that reads @last, or just one if that is NULL. */
static void pass_on(struct expander *expander, struct items *output, struct item **input,
		    const char *last)
{
	for (bool done = false; *input && !done; *input = (*input)->next) {
		done = !last || pp_is((*input)->token, last);
		append(expander, output, (*input)->token, (*input)->origin);
	}
}

static bool starts_with(const struct item *item, const char *text)
{
	return item && pp_is(item->token, text);
}

/* *@input follows the opening parenthesis. Names within a written <...> are no macros. */
static void expand_operand(struct expander *expander, struct items *output, struct item **input,
			   bool is_written)
{
	if (is_written && starts_with(*input, "<"))
		pass_on(expander, output, input, ">");
	while (*input && !expander->failed && !starts_with(*input, ")"))
		if ((*input)->token.kind != PP_NAME || !invoke(expander, input))
			pass_on(expander, output, input, NULL);
}

struct slice macro_expand_condition(struct macro_table *table, struct expansion *expansion)
{
	struct expander expander = { .table = table, .expansion = expansion };
	struct item *input = read_text(&expander);
	struct items output = { 0 };

	while (input && !expander.failed) {
		const struct item *first = input;

		if (seeks_header(table, first->token) && invoke(&expander, &input))
			continue;
		pass_on(&expander, &output, &input, NULL);
		if (pp_is(first->token, "defined")) {
			pass_on(&expander, &output, &input, starts_with(input, "(") ? ")" : NULL);
		} else if (is_header_test(first->token) && starts_with(input, "(")) {
			pass_on(&expander, &output, &input, NULL);
			expand_operand(&expander, &output, &input, !first->origin);
		}
	}
	return expander.failed ? (struct slice){ 0 } : spell(&expander, output.first, false);
}
