// SPDX-License-Identifier: MIT
/*
 * Only the driver knows its macros, so every #include in every branch is
 * followed. A computed one may name several files. It becomes a chain of #ifs
 * on the states of the macros involved, and each directive that changes one of
 * those macros also records its new state. Such additions live in generated
 * headers, so that no line of the program moves. A condition with a computed
 * __has_include becomes a chain of ?: on the same states.
 */
#include "program/bundle/bundle.h"

#include <errno.h>
#include <stdlib.h>

#include "base/sha256.h"
#include "program/bundle/macro.h"
#include "program/bundle/search.h"

#define STATE_PREFIX BUNDLE_NAME_PREFIX "state_"

enum directive_kind {
	LITERAL_INCLUDE,
	COMPUTED_INCLUDE,
	CONDITION,
	MACRO_CHANGE,
	MACRO_STACK,
};

struct candidate {
	struct candidate *next;
	/* Empty if it is the only possibility. */
	const char *condition;
	struct header_match match;
	bool is_quoted;
	/* For a condition, in place of a match: how it reads in these states. */
	struct slice expanded;
};

struct directive {
	struct directive *next;
	enum directive_kind kind;
	/* The text that a rewrite replaces. */
	struct slice written;
	/* "include", "import", "include_next", "push_macro" or "pop_macro". */
	struct slice verb;
	struct slice operand;
	struct candidate *candidates;
	struct macro *macro;
	unsigned int state;
};

struct bundler {
	struct scratch scratch;
	struct header_search search;
	struct macro_table macros;
	/* In every file's name: some drivers key their cache on the source alone. */
	char digest[SHA256_HEX_SIZE];
	struct bundle *bundle;
	size_t output_size;
	struct scratch_text absent;
};

struct scanner {
	struct bundler *bundler;
	struct header *header;
	struct pp_lexer lexer;
	struct directive **link;
};

static struct directive *add_directive(struct scanner *scanner, enum directive_kind kind,
				       const char *start)
{
	struct directive *directive = scratch_new(&scanner->bundler->scratch, struct directive);

	directive->kind = kind;
	directive->written = slice_between(start, scanner->lexer.at);
	*scanner->link = directive;
	scanner->link = &directive->next;
	return directive;
}

static void add_candidate(struct bundler *bundler, struct directive *directive,
			  struct candidate candidate)
{
	candidate.next = directive->candidates;
	directive->candidates = scratch_new(&bundler->scratch, struct candidate);
	*directive->candidates = candidate;
}

static void add_literal(struct scanner *scanner, const char *start, struct slice verb,
			struct slice name)
{
	struct header_match match = header_find(&scanner->bundler->search, scanner->header, name,
						slice_is(verb, "include_next"));
	struct directive *directive;

	scanner->bundler->bundle->lacks_headers |= !match.header;
	if (!match.header)
		return;
	directive = add_directive(scanner, LITERAL_INCLUDE, start);
	directive->verb = verb;
	add_candidate(scanner->bundler, directive,
		      (struct candidate){ .condition = "", match, *name.bytes == '"' });
}

static void scan_include(struct scanner *scanner, const char *start, struct slice verb)
{
	struct pp_token operand = pp_next_header_name(&scanner->lexer);
	struct directive *directive;

	if (operand.kind == PP_QUOTED) {
		add_literal(scanner, start, verb, operand.text);
	} else if (operand.kind == PP_NAME) {
		pp_skip_line(&scanner->lexer);
		directive = add_directive(scanner, COMPUTED_INCLUDE, start);
		directive->verb = verb;
		directive->operand = slice_between(operand.start, scanner->lexer.at);
	}
}

static void scan_condition(struct scanner *scanner)
{
	const char *start = scanner->lexer.at, *end = start;
	struct directive *directive;

	/* What is added behind the condition must not fall into a comment. */
	for (struct pp_token token; (token = pp_next(&scanner->lexer)).kind != PP_END;) {
		if (is_header_test(token) && pp_is(pp_next(&scanner->lexer), "("))
			pp_next_header_name(&scanner->lexer);
		end = scanner->lexer.at;
	}
	directive = add_directive(scanner, CONDITION, start);
	directive->written = directive->operand = slice_between(start, end);
}

static void scan_macro_change(struct scanner *scanner, const char *start, bool defines)
{
	struct macro_table *macros = &scanner->bundler->macros;
	struct pp_token name = pp_next(&scanner->lexer);
	const char *rest = scanner->lexer.at;
	struct directive *directive;

	if (name.kind != PP_NAME)
		return;
	pp_skip_line(&scanner->lexer);
	directive = add_directive(scanner, MACRO_CHANGE, start);
	directive->macro = macro_named(macros, name.text);
	directive->state = macro_add_state(macros, directive->macro,
					   defines ? slice_between(rest, scanner->lexer.at) :
						     (struct slice){ 0 });
}

static void scan_pragma(struct scanner *scanner, const char *start)
{
	struct pp_token verb = pp_next(&scanner->lexer), name;
	struct directive *directive;

	if (!(pp_is(verb, "push_macro") || pp_is(verb, "pop_macro")) ||
	    !pp_is(pp_next(&scanner->lexer), "("))
		return;
	name = pp_next(&scanner->lexer);
	if (name.kind != PP_QUOTED || name.text.size < 3)
		return;
	pp_skip_line(&scanner->lexer);
	directive = add_directive(scanner, MACRO_STACK, start);
	directive->verb = verb.text;
	directive->macro = macro_named(&scanner->bundler->macros,
				       (struct slice){ name.text.bytes + 1, name.text.size - 2 });
}

static void scan(struct bundler *bundler, struct header *header)
{
	struct slice text = pp_without_bom(header->text);
	struct scanner scanner = { bundler,
				   header,
				   { &bundler->scratch, text.bytes, text.bytes + text.size },
				   &header->directives };

	do {
		struct pp_token hash = pp_next(&scanner.lexer), verb;

		if (!pp_is(hash, "#"))
			continue;
		verb = pp_next(&scanner.lexer);
		if (pp_is(verb, "include") || pp_is(verb, "include_next") || pp_is(verb, "import"))
			scan_include(&scanner, hash.start, verb.text);
		else if (pp_is(verb, "define") || pp_is(verb, "undef"))
			scan_macro_change(&scanner, hash.start, pp_is(verb, "define"));
		else if (pp_is(verb, "if") || pp_is(verb, "elif"))
			scan_condition(&scanner);
		else if (pp_is(verb, "pragma"))
			scan_pragma(&scanner, hash.start);
	} while (pp_next_line(&scanner.lexer));
}

static const char *track_choices(struct scratch *scratch, const struct macro_choices *choices)
{
	struct scratch_text condition = { 0 };

	for (unsigned int i = 0; i < choices->count; i++) {
		struct macro *macro = choices->items[i].macro;

		macro->tracked = true;
		scratch_puts(scratch, &condition,
			     scratch_format(scratch, "%s" STATE_PREFIX "%.*s == %u",
					    i ? " && " : "", (int)macro->name.size,
					    macro->name.bytes, choices->items[i].state->number));
	}
	return condition.bytes ?: "";
}

static void resolve_computed(struct bundler *bundler, const struct header *includer,
			     struct directive *directive)
{
	struct expansion expansion = { .text = directive->operand,
				       .path = includer->number ? includer->path : NULL };

	directive->candidates = NULL;
	do {
		struct candidate candidate = { 0 };

		/* Drivers differ on quotes in options; at most one reading names a file. */
		for (int keep = 0; keep < 2 && !candidate.match.header; keep++) {
			struct slice name;

			expansion.options_keep_quotes = keep;
			name = macro_expand_header(&bundler->macros, &expansion);
			candidate.match = header_find(&bundler->search, includer, name,
						      slice_is(directive->verb, "include_next"));
			candidate.is_quoted = name.size && *name.bytes == '"';
		}
		if (!candidate.match.header)
			continue;
		candidate.condition = track_choices(&bundler->scratch, &expansion.choices);
		add_candidate(bundler, directive, candidate);
	} while (macro_choices_advance(&expansion.choices));
	bundler->bundle->lacks_headers |= !directive->candidates;
}

static char *file_name(struct bundler *bundler, unsigned int number)
{
	return scratch_format(&bundler->scratch, "snucl-%.24s-%u.h", bundler->digest, number);
}

static void note_absent(struct bundler *bundler, struct slice name)
{
	const char *line = scratch_format(&bundler->scratch, "%.*s\n", (int)name.size, name.bytes);

	bundler->bundle->lacks_headers = true;
	if (!bundler->absent.size || !strstr(bundler->absent.bytes, line))
		scratch_puts(&bundler->scratch, &bundler->absent, line);
}

/*
 * Puts the condition on one line, with the bundle's names for the headers that it asks for.
 * Those names are right only once the digest is. Sets @found if there is such a header.
 */
static const char *with_bundled_names(struct bundler *bundler, const struct header *includer,
				      struct slice condition, bool *found)
{
	struct scratch *scratch = &bundler->scratch;
	struct pp_lexer lexer = { scratch, condition.bytes, condition.bytes + condition.size };
	struct scratch_text text = { 0 };

	for (struct pp_token token; (token = pp_next(&lexer)).kind != PP_END;) {
		struct pp_lexer ahead = lexer;
		struct pp_token name = { 0 };
		struct header *header = NULL;

		scratch_puts(scratch, &text, token.space_before ? " " : "");
		if (is_header_test(token) && pp_is(pp_next(&ahead), "("))
			name = pp_next_header_name(&ahead);
		if (name.kind != PP_QUOTED) {
			scratch_append(scratch, &text, token.text);
			continue;
		}
		lexer = ahead;
		header = header_find(&bundler->search, includer, name.text,
				     pp_is(token, "__has_include_next"))
				 .header;
		if (header) {
			*found = true;
			scratch_puts(scratch, &text,
				     scratch_format(scratch, "__has_include(\"%s\"",
						    file_name(bundler, header->number)));
			continue;
		}
		note_absent(bundler, name.text);
		scratch_puts(scratch, &text, "__has_include(");
		scratch_append(scratch, &text, name.text);
	}
	return text.bytes ?: "";
}

static bool finds_header(struct bundler *bundler, const struct header *includer,
			 struct slice condition)
{
	bool found = false;

	if (condition.size)
		with_bundled_names(bundler, includer, condition, &found);
	return found;
}

static void resolve_condition(struct bundler *bundler, const struct header *includer,
			      struct directive *directive)
{
	struct slice written = directive->operand;
	struct expansion expansion = { .text = written,
				       .path = includer->number ? includer->path : NULL };

	directive->candidates = NULL;
	if (!macro_computes_header(&bundler->macros, written)) {
		if (finds_header(bundler, includer, written))
			add_candidate(bundler, directive,
				      (struct candidate){ .condition = "", .expanded = written });
		return;
	}
	do {
		struct candidate candidate = { 0 };
		bool found = false;

		for (int keep = 0; keep < 2 && !found; keep++) {
			expansion.options_keep_quotes = keep;
			candidate.expanded = macro_expand_condition(&bundler->macros, &expansion);
			found = finds_header(bundler, includer, candidate.expanded);
		}
		if (!found)
			continue;
		candidate.condition = track_choices(&bundler->scratch, &expansion.choices);
		add_candidate(bundler, directive, candidate);
	} while (macro_choices_advance(&expansion.choices));
}

static void resolve(struct bundler *bundler, const struct header *header)
{
	for (struct directive *directive = header->directives; directive;
	     directive = directive->next) {
		if (directive->kind == COMPUTED_INCLUDE)
			resolve_computed(bundler, header, directive);
		else if (directive->kind == CONDITION)
			resolve_condition(bundler, header, directive);
	}
}

/* A header's definitions may give any computed name a new value, hence the rounds. */
static void collect(struct bundler *bundler)
{
	struct header *source = &bundler->search.source, *unscanned = source;

	while (unscanned) {
		struct header *last;

		for (; unscanned; unscanned = unscanned->next)
			scan(bundler, unscanned);
		last = bundler->search.last;
		macros_find_seekers(&bundler->macros);
		for (struct header *header = source; header; header = header->next)
			resolve(bundler, header);
		unscanned = last->next;
	}
}

static char *export_text(struct bundler *bundler, struct slice text)
{
	char *copy;

	if (text.size > BUNDLE_MAX_BYTES - bundler->output_size)
		scratch_abandon(&bundler->scratch, -E2BIG);
	bundler->output_size += text.size;
	copy = malloc(text.size + 1);
	if (!copy)
		scratch_abandon(&bundler->scratch, -ENOMEM);
	if (text.size)
		memcpy(copy, text.bytes, text.size);
	copy[text.size] = '\0';
	return copy;
}

static void export_file(struct bundler *bundler, unsigned int number, const char *name,
			struct scratch_text text)
{
	struct bundle_file *file = &bundler->bundle->files[number - 1];

	file->name = export_text(bundler, slice_of(name));
	file->text = export_text(bundler, (struct slice){ text.bytes, text.size });
	file->size = text.size;
}

static void put_line_marker(struct scratch *scratch, struct scratch_text *text,
			    const struct header *header, size_t line)
{
	scratch_puts(scratch, text, scratch_format(scratch, "#line %zu \"", line));
	for (const unsigned char *c = (const unsigned char *)header->path; *c; c++) {
		if (*c < ' ' || *c > '~' || strchr("\"\\?", *c))
			scratch_puts(scratch, text, scratch_format(scratch, "\\%03o", *c));
		else
			scratch_append(scratch, text, (struct slice){ (const char *)c, 1 });
	}
	scratch_puts(scratch, text, "\"\n");
}

static char *inclusion(struct bundler *bundler, struct slice verb, unsigned int number)
{
	return scratch_format(&bundler->scratch, "#%s \"%s\"",
			      slice_is(verb, "import") ? "import" : "include",
			      file_name(bundler, number));
}

/* The candidate, if any, for which the driver's order of search matters. */
static const struct candidate *contested(const struct directive *directive)
{
	const struct candidate *candidate = directive->candidates;

	while (candidate && !candidate->match.here)
		candidate = candidate->next;
	return candidate;
}

static unsigned int generated_headers(const struct directive *directive)
{
	if (directive->macro)
		return directive->macro->tracked;
	if (directive->kind == CONDITION || !directive->candidates)
		return 0;
	return contested(directive) ? 2 : *directive->candidates->condition != '\0';
}

static char *state_record(struct scratch *scratch, const struct directive *directive)
{
	struct slice name = directive->macro->name;
	char *state = scratch_format(scratch, STATE_PREFIX "%.*s", (int)name.size, name.bytes);

	if (directive->kind == MACRO_STACK)
		return scratch_format(scratch, "#pragma %s(\"%s\")\n",
				      scratch_string(scratch, directive->verb), state);
	return scratch_format(scratch, "#undef %s\n#define %s %u\n", state, state,
			      directive->state);
}

/* The original directive comes last, for the driver to obey or to complain of. */
static void generate_header(struct bundler *bundler, const struct header *header,
			    const struct directive *directive, size_t line, const char *name)
{
	struct scratch *scratch = &bundler->scratch;
	struct scratch_text text = { 0 };

	for (const struct candidate *candidate = directive->candidates; candidate;
	     candidate = candidate->next) {
		const struct header *here =
			bundle_file_is_here(name) ? candidate->match.here : NULL;

		scratch_puts(scratch, &text,
			     scratch_format(scratch, "#%s %s\n", text.size ? "elif" : "if",
					    *candidate->condition ? candidate->condition : "1"));
		put_line_marker(scratch, &text, header, line);
		scratch_puts(scratch, &text,
			     inclusion(bundler, directive->verb,
				       (here ?: candidate->match.header)->number));
		scratch_puts(scratch, &text, "\n");
	}
	scratch_puts(scratch, &text,
		     directive->macro ? state_record(scratch, directive) : "#else\n");
	put_line_marker(scratch, &text, header, line);
	scratch_append(scratch, &text, directive->written);
	scratch_puts(scratch, &text, directive->macro ? "\n" : "\n#endif\n");
	export_file(bundler, ++bundler->bundle->file_count, name, text);
}

/* Within a header, quotes would find the twin that lies beside it without any search. */
static char *include_twins(struct bundler *bundler, const struct header *header,
			   const struct directive *directive, size_t line)
{
	bool quoted = !header->number && contested(directive)->is_quoted;
	struct scratch *scratch = &bundler->scratch;
	const char *name = scratch_format(scratch, "%s.%c",
					  file_name(bundler, bundler->bundle->file_count + 1),
					  quoted ? INCLUDE_QUOTED : INCLUDE_ANGLED);

	generate_header(bundler, header, directive, line, name);
	generate_header(bundler, header, directive, line,
			scratch_format(scratch, BUNDLE_HERE "%s", name));
	return scratch_format(scratch, quoted ? "#include \"%s\"" : "#include <%s>", name);
}

/* The written condition stays for the states in which nothing is found. */
static char *rewritten_condition(struct bundler *bundler, const struct header *header,
				 const struct directive *directive)
{
	struct scratch *scratch = &bundler->scratch;
	struct scratch_text text = { 0 };
	bool found;

	for (const struct candidate *candidate = directive->candidates; candidate;
	     candidate = candidate->next) {
		const char *own = with_bundled_names(bundler, header, candidate->expanded, &found);

		if (!*candidate->condition)
			return scratch_format(scratch, " %s", own);
		scratch_puts(scratch, &text,
			     scratch_format(scratch, " %s ? (%s) :", candidate->condition, own));
	}
	return scratch_format(scratch, "%s (%s)", text.bytes,
			      with_bundled_names(bundler, header, directive->operand, &found));
}

/* NULL if the directive stays as it is. */
static char *replacement(struct bundler *bundler, const struct header *header,
			 const struct directive *directive, size_t line)
{
	unsigned int next = bundler->bundle->file_count + 1;

	if (directive->kind == CONDITION && directive->candidates)
		return rewritten_condition(bundler, header, directive);
	if (contested(directive))
		return include_twins(bundler, header, directive, line);
	if (generated_headers(directive)) {
		generate_header(bundler, header, directive, line, file_name(bundler, next));
		return inclusion(bundler, slice_of("include"), next);
	}
	if (!directive->candidates)
		return NULL;
	return inclusion(bundler, directive->verb, directive->candidates->match.header->number);
}

static struct scratch_text rewrite(struct bundler *bundler, const struct header *header)
{
	struct slice input = header->number ? pp_without_bom(header->text) : header->text;
	struct scratch *scratch = &bundler->scratch;
	struct scratch_text text = { 0 };
	const char *at = input.bytes;
	size_t line = 1;

	if (header->number)
		put_line_marker(scratch, &text, header, 1);
	for (const struct directive *directive = header->directives; directive;
	     directive = directive->next) {
		struct slice before = slice_between(at, directive->written.bytes);
		const char *rewritten;

		scratch_append(scratch, &text, before);
		line += pp_count_newlines(before);
		at = directive->written.bytes;
		rewritten = replacement(bundler, header, directive, line);
		if (!rewritten)
			continue;
		scratch_puts(scratch, &text, rewritten);
		for (size_t left = pp_count_newlines(directive->written); left; left--, line++)
			scratch_puts(scratch, &text, "\\\n ");
		at += directive->written.size;
	}
	scratch_append(scratch, &text, slice_between(at, input.bytes + input.size));
	return text;
}

/* The same files may be put together in several ways. Returns how many headers that takes. */
static unsigned int add_resolution(struct sha256 *hash, const struct directive *directive)
{
	for (const struct candidate *candidate = directive->candidates; candidate;
	     candidate = candidate->next) {
		const struct header_match *match = &candidate->match;
		unsigned int numbers[] = { match->header ? match->header->number : 0,
					   match->here ? match->here->number : 0 };

		sha256_add(hash, numbers, sizeof(numbers));
		sha256_add_field(hash, candidate->condition, strlen(candidate->condition));
	}
	return generated_headers(directive);
}

static void export_files(struct bundler *bundler)
{
	struct bundle *bundle = bundler->bundle;
	size_t count = bundler->search.last->number;
	struct sha256 hash;

	sha256_init(&hash);
	for (const struct header *header = &bundler->search.source; header; header = header->next) {
		sha256_add_field(&hash, header->path, strlen(header->path));
		sha256_add_field(&hash, header->text.bytes, header->text.size);
		for (const struct directive *directive = header->directives; directive;
		     directive = directive->next)
			count += add_resolution(&hash, directive);
	}
	sha256_finish_hex(&hash, bundler->digest);
	if (count > BUNDLE_MAX_FILES)
		scratch_abandon(&bundler->scratch, -E2BIG);
	bundle->files = calloc(count, sizeof(*bundle->files));
	if (!bundle->files)
		scratch_abandon(&bundler->scratch, -ENOMEM);
	bundle->file_count = bundler->search.last->number;
	for (const struct header *header = bundler->search.source.next; header;
	     header = header->next)
		export_file(bundler, header->number, file_name(bundler, header->number),
			    rewrite(bundler, header));
}

static void apply_options(struct bundler *bundler, const char *options)
{
	struct scratch_text kept = { 0 };

	bundler->search.options = build_options_split(&bundler->scratch, options);
	for (const struct build_option *option = bundler->search.options; option;
	     option = option->next) {
		if (option->letter == 'I')
			continue;
		if (option->letter)
			macro_apply_option(&bundler->macros, option);
		scratch_append(&bundler->scratch, &kept, option->written);
	}
	bundler->bundle->options = export_text(bundler, (struct slice){ kept.bytes, kept.size });
}

static void build(struct bundler *bundler, const char *options)
{
	struct slice source = bundler->search.source.text;

	apply_options(bundler, options);
	collect(bundler);
	if (bundler->search.source.next) {
		struct scratch_text text;

		export_files(bundler);
		text = rewrite(bundler, &bundler->search.source);
		source = (struct slice){ text.bytes, text.size };
	}
	if (bundler->absent.size)
		bundler->bundle->absent = export_text(bundler, slice_of(bundler->absent.bytes));
	bundler->bundle->source = export_text(bundler, source);
	bundler->bundle->source_size = source.size;
}

static int try_build(struct bundler *bundler, const char *options)
{
	if (!setjmp(bundler->scratch.abandon))
		build(bundler, options);
	scratch_release(&bundler->scratch);
	return bundler->scratch.error;
}

int bundle_create(struct bundle *bundle, const char *source, size_t source_size,
		  const char *options, const struct bundle_file *embedded,
		  unsigned int embedded_count)
{
	struct bundler bundler = { .bundle = bundle };
	int error;

	*bundle = (struct bundle){ 0 };
	if (source_size > BUNDLE_MAX_BYTES)
		return -E2BIG;
	bundler.macros.scratch = &bundler.scratch;
	bundler.search = (struct header_search){
		.scratch = &bundler.scratch,
		.embedded = embedded,
		.embedded_count = embedded_count,
		.source = { .path = "<source>", .text = { source ?: "", source_size } },
		.last = &bundler.search.source,
		.total_size = source_size,
	};
	error = try_build(&bundler, options ?: "");
	if (error)
		bundle_destroy(bundle);
	return error;
}

bool bundle_mentions(const struct bundle *bundle, const char *word)
{
	for (unsigned int i = 0; i < bundle->file_count; i++)
		if (memmem(bundle->files[i].text, bundle->files[i].size, word, strlen(word)))
			return true;
	return strstr(bundle->options, word) ||
	       memmem(bundle->source, bundle->source_size, word, strlen(word));
}

void bundle_destroy(struct bundle *bundle)
{
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		free(bundle->files[i].name);
		free(bundle->files[i].text);
	}
	free(bundle->files);
	free(bundle->source);
	free(bundle->options);
	free(bundle->absent);
	*bundle = (struct bundle){ 0 };
}
