// SPDX-License-Identifier: MIT
/* Compiles a program as its driver would read it. */
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bypass.h"
#include "own_names.h"
#include "predefined.h"
#include "program/bundle/lexer.h"

/* These change what the source means. */
static const char *const passed_options[] = {
	"-cl-std=CL[123].[012]",
	"-cl-single-precision-constant",
	"-cl-fast-relaxed-math",
	"-cl-finite-math-only",
	NULL,
};

static const char *const ignored_options[] = {
	"-w",
	"-Werror",
	"-g",
	"-cl-opt-disable",
	"-cl-mad-enable",
	"-cl-no-signed-zeros",
	"-cl-unsafe-math-optimizations",
	"-cl-denorms-are-zero",
	"-cl-strict-aliasing",
	"-cl-fp32-correctly-rounded-divide-sqrt",
	"-cl-kernel-arg-info",
	"-cl-uniform-work-group-size",
	"-cl-no-subgroup-ifp",
	"-cl-nv-*",
	NULL,
};

static void add_internal(struct command *command, const char *word)
{
	add_word(command, "-Xclang");
	add_word(command, word);
}

/* As given with -cl-std, times 100; 0 leaves the choice to the driver. */
static unsigned int chosen_language(const struct program *program)
{
	unsigned int version = 0;

	for (struct build_option *option = build_options_split(&heap, program->bundle.options);
	     option; option = option->next) {
		const char *number = option->value + strlen("-cl-std=CL");

		if (!option->letter && !fnmatch(passed_options[0], option->value, 0))
			version = (number[0] - '0') * 100 + (number[2] - '0') * 10;
	}
	return version;
}

/* Macros are left to the prelude. */
static bool add_options(struct command *command, struct program *program)
{
	for (struct build_option *option = build_options_split(&heap, program->bundle.options);
	     option; option = option->next) {
		if (option->letter)
			continue;
		if (matches_any(option->value, passed_options)) {
			add_word(command, option->value);
		} else if (!matches_any(option->value, ignored_options)) {
			program->refusal = scratch_format(
				&heap, "the effect of the option \"%s\" is not known",
				option->value);
			return false;
		}
	}
	if (*program->report == '0' + sizeof(float))
		add_word(command, "-cl-single-precision-constant");
	return true;
}

static void add_language(struct command *command, const struct program *program,
			 unsigned int language)
{
	char *names = scratch_format(&heap, "%s %s", program->target.extensions,
				     language >= 300 ? program->target.features : "");
	struct scratch_text list = { 0 };

	add_word(command,
		 scratch_format(&heap, "-cl-std=CL%u.%u", language / 100, language / 10 % 10));
	scratch_puts(&heap, &list, "-cl-ext=-all");
	for (char *name; (name = strsep(&names, " "));)
		if (*name)
			scratch_puts(&heap, &list, scratch_format(&heap, ",+%s", name));
	add_internal(command, list.bytes);
}

static void add_ahead(struct command *command, struct slice text)
{
	add_internal(command, "-include");
	add_internal(command, memory_path(text));
}

/* Of twins, the one that the driver's search finds. NULL for the other. */
static const char *name_as_found(const struct program *program, const char *name)
{
	const char *suffix = strrchr(name, '.') ?: "";
	bool here =
		report_find(program, scratch_format(&heap, SURVEY_HERE " %s", suffix + !!*suffix));

	if (here != bundle_file_is_here(name))
		return NULL;
	return here ? name + strlen(BUNDLE_HERE) : name;
}

/* Returns the source. */
static struct slice add_headers(struct command *command, const struct program *program,
				const struct bundle *bundle)
{
	bool is_named = program->path && !strpbrk(program->path, "\"\\\n\r");
	struct scratch_text source = { 0 };
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	add_words(command, "-I", FILE_FOLDER);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		const struct bundle_file *file = &bundle->files[i];
		const char *name = name_as_found(program, file->name);

		if (!name)
			continue;
		add_internal(command, "-remap-file");
		add_internal(command,
			     scratch_format(&heap, FILE_FOLDER "%s;%s", name,
					    memory_path((struct slice){ file->text, file->size })));
	}
	scratch_puts(
		&heap, &source,
		scratch_format(&heap, "#line 1 \"%s\"\n", is_named ? program->path : "<source>"));
	scratch_append(&heap, &source,
		       pp_without_bom((struct slice){ bundle->source, bundle->source_size }));
	return (struct slice){ source.bytes, source.size };
}

static void start_command(struct command *command, const struct program *program)
{
	/* -O1 brings out the bodies of inline functions; no pass runs. */
	static const char *const words[] = {
		CLANG_PATH,
		"-x",
		"cl",
		"-o",
		"-",
		"-O1",
		"-Wno-everything",
		"-gline-tables-only",
		"-nostdlibinc",
		"-fno-strict-aliasing",
		"-fno-crash-diagnostics",
		"-fno-discard-value-names",
	};
	static const char *const internal_words[] = {
		"-disable-llvm-passes",
		"-disable-lifetime-markers",
		"-fpreserve-vec3-type",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		add_word(command, words[i]);
	for (size_t i = 0; i < ARRAY_SIZE(internal_words); i++)
		add_internal(command, internal_words[i]);
	add_word(command, program->target.address_bits == 32 ? "--target=spir" : "--target=spir64");
	if (!program->path)
		add_words(command, "-Wfatal-errors", "-fno-caret-diagnostics");
}

static struct command copy_of(const struct command *command)
{
	struct command copy = { .count = command->count };

	scratch_append(&heap, &copy.text,
		       (struct slice){ command->text.bytes, command->text.size });
	return copy;
}

/* Pasting makes names that no survey covers. Wherever one might be a macro, clang must say so. */
static void watch_pasted_names(struct command *command, const struct names *names)
{
	struct command listing = copy_of(command);

	add_words(&listing, "-E", "-dM", memory_path(slice_of("")));
	add_ahead(command,
		  predefined_traps(names, tool_output(&listing, "clang does not list its macros")));
	add_words(command, "-Werror=deprecated-pragma", "-Werror=expansion-to-defined", "-Wundef");
}

static const char *pasted_condition(const struct names *names, const char *log)
{
	static const char warning[] = "warning: '";

	for (const char *at = log; (at = strstr(at, warning)); at++) {
		const char *name = scratch_string(&heap, leading_name(at + strlen(warning)));

		if (survey_covers(name) && !names_find(names, slice_of(name)))
			return scratch_format(&heap, "a condition tests %s; " PASTED_NAME, name);
	}
	return NULL;
}

/* The cache's key covers only the bundle, and the driver's node need not have our other files. */
static const char *foreign_file(char *dependencies)
{
	static const char *const known[] = { "", "all:", "/*/clang/*/include/opencl-c*.h", NULL };

	for (const char *path; (path = strsep(&dependencies, " \\\n"));)
		if (!matches_any(path, known) && fnmatch(FILE_FOLDER "*", path, FNM_PATHNAME) != 0)
			return scratch_format(
				&heap, "it reads %s, which was not sent to the driver", path);
	return NULL;
}

static const char *rejection(const struct program *program, const char *log)
{
	const char *error = strstr(log, "error: ") ?: log, *line = error;

	while (line > log && line[-1] != '\n')
		line--;
	if (strstr(log, "division by zero in preprocessor"))
		return scratch_format(&heap, "%.*sa condition asks what the compiler supports",
				      (int)(strstr(line, ": ") + 2 - line), line);
	return scratch_format(&heap, "clang rejects it: %s", program->path ? log : line);
}

static struct slice preprocess(const struct command *clang, struct slice source)
{
	struct command command = copy_of(clang);

	add_words(&command, "-E", memory_path(source));
	return tool_output(&command, "clang does not preprocess the program");
}

static struct slice compile_as(struct program *program, const struct names *names,
			       unsigned int language)
{
	struct command command = { 0 };
	struct slice source, bitcode;
	const char *log;
	char *files;
	int list_fd;

	start_command(&command, program);
	if (!add_options(&command, program))
		return (struct slice){ 0 };
	list_fd = memory_file(slice_of(""));
	add_language(&command, program, language);
	if (names->pastes && *program->report)
		watch_pasted_names(&command, names);
	add_ahead(&command, predefined_prelude(program, names));
	add_words(&command, "-c", "-emit-llvm", "-MD", "-MT", "all", "-MF",
		  scratch_format(&heap, FILE_FOLDER "%d", list_fd));
	source = add_headers(&command, program, &program->bundle);
	bitcode = own_names_compile(&command, source, &log);
	files = (char *)read_all(list_fd, TOOL_MAX_OUTPUT, "clang's list of files").bytes;
	if (bitcode.size && bypass_is_possible(names))
		bitcode = bypass_note(bitcode, preprocess(&command, source));
	closefrom(list_fd);
	if (bitcode.size)
		program->refusal = pasted_condition(names, log) ?: foreign_file(files);
	else
		program->refusal = rejection(program, log);
	return program->refusal ? (struct slice){ 0 } : bitcode;
}

struct slice program_compile(struct program *program)
{
	const char *reported = report_find(program, SURVEY_LANGUAGE " (") ?: "";
	const char *header = report_find(program, SURVEY_HAS " ");
	unsigned int address_bits = program->target.address_bits;
	unsigned int language = chosen_language(program) ?: 120;
	unsigned long drivers = strtoul(reported, NULL, 10);
	struct names *names = names_collect(&heap, &program->bundle);
	struct slice bitcode = { 0 };

	if (!program->target.little_endian || (address_bits != 32 && address_bits != 64)) {
		program->refusal = "the device is not little-endian with 32 or 64 address bits";
		return bitcode;
	}
	if (header) {
		program->refusal =
			scratch_format(&heap, "only the driver has the header %s", header);
		return bitcode;
	}
	/* Code that two versions accept means the same in both, and the older is the simpler. */
	bitcode = compile_as(program, names, language);
	if (!bitcode.size && drivers > language && drivers <= 300)
		bitcode = compile_as(program, names, drivers);
	return bitcode;
}

/* The strings that follow the survey's last "return", as a compiler would join them. */
static const char *joined_strings(struct slice output)
{
	struct pp_lexer lexer = { &heap, output.bytes, output.bytes + output.size };
	struct scratch_text text = { 0 };

	do {
		for (struct pp_token token; (token = pp_next(&lexer)).kind != PP_END;) {
			const char *c = token.text.bytes, *end = c + token.text.size - 1;

			if (pp_is(token, "return"))
				text = (struct scratch_text){ 0 };
			while (token.kind == PP_QUOTED && ++c < end) {
				bool is_newline = *c == '\\' && *++c == 'n';

				scratch_append(&heap, &text,
					       (struct slice){ is_newline ? "\n" : c, 1 });
			}
		}
	} while (pp_next_line(&lexer));
	return text.bytes ?: "";
}

bool program_survey_clang(struct program *program, const char *const *words)
{
	int output_fd = memory_file(slice_of("")), log_fd = memory_file(slice_of(""));
	struct command command = { 0 };
	struct bundle survey;

	add_words(&command, CLANG_PATH, "-x", "cl", "-cl-std=CL1.2", "-E", "-P", "-nostdlibinc");
	add_word_list(&command, words);
	for (struct build_option *option = build_options_split(&heap, program->bundle.options);
	     option; option = option->next)
		if (option->letter)
			add_word(&command,
				 scratch_format(&heap, "-%c%s", option->letter, option->value));
	if (!survey_create(&survey, &program->bundle) && add_options(&command, program)) {
		add_word(&command, memory_path(add_headers(&command, program, &survey)));
		if (tool_run(&command, output_fd, log_fd))
			program->report = joined_strings(
				read_all(output_fd, TOOL_MAX_OUTPUT, "clang's output"));
	}
	bundle_destroy(&survey);
	closefrom(output_fd);
	if (!*program->report && !program->refusal)
		program->refusal = "clang did not tell its macros under these options";
	return *program->report;
}
