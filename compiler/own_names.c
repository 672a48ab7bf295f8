// SPDX-License-Identifier: MIT
#include "own_names.h"

#include <fnmatch.h>
#include <unistd.h>

#include "doubts.h"
#include "module.h"

#define MAX_LOG_BYTES (64 * MiB)
/* Followed by a name, it is the file in which clang reports a clash. */
#define PROBE_FILE "built-in/"

/* Those of every version and extension, each between two line feeds. */
__asm__(".pushsection .rodata\n"
	"built_in_names: .byte 10\n"
	".incbin \"" BUILT_IN_NAMES_PATH "\"\n"
	".byte 0\n"
	".popsection");
extern const char built_in_names[] __attribute__((visibility("hidden")));

#define for_each_word(word, command)                     \
	for (const char *(word) = (command)->text.bytes; \
	     (word) < (command)->text.bytes + (command)->text.size; (word) += strlen(word) + 1)

/* In OpenCL C 3.0 the base header claims a feature whose functions clang may then refuse. */
static const char all_built_ins[] =
	"#if defined(__opencl_c_read_write_images) || __OPENCL_C_VERSION__ == 200 || "
	"__OPENCL_CPP_VERSION__ == 100\n"
	"#include <opencl-c-base.h>\n"
	"#else\n"
	"#include <opencl-c-base.h>\n"
	"#undef __opencl_c_read_write_images\n"
	"#endif\n"
	"#pragma clang attribute push(__attribute__((" BUILT_IN_MARK ")), apply_to = function)\n"
	"#include <opencl-c.h>\n"
	"#pragma clang attribute pop\n";

struct outcome {
	/* Empty if it failed. */
	struct slice bitcode;
	const char *log;
};

/* @prelude may be NULL. It comes before any header that the options include. */
static struct command with_prelude(const struct command *clang, const char *prelude)
{
	struct command command = { 0 };

	for_each_word(word, clang) {
		add_word(&command, word);
		if (prelude && word == clang->text.bytes)
			add_words(&command, "-cl-no-stdinc", "-include",
				  memory_path(slice_of(prelude)));
	}
	return command;
}

static struct outcome run_clang(struct command command, const char *path)
{
	int output_fd = memory_file(slice_of("")), log_fd = memory_file(slice_of(""));
	struct outcome outcome = { 0 };

	add_word(&command, path);
	if (tool_run(&command, output_fd, log_fd))
		outcome.bitcode = read_all(output_fd, TOOL_MAX_OUTPUT, "clang's output");
	outcome.log = read_all(log_fd, MAX_LOG_BYTES, "clang's log").bytes;
	close(output_fd);
	close(log_fd);
	return outcome;
}

static char *list_errors(struct command command, const char *path)
{
	add_words(&command, "-fsyntax-only", "-w", "-Wno-fatal-errors", "-ferror-limit=0",
		  "-fno-spell-checking", "-fno-caret-diagnostics", "-fno-color-diagnostics");
	return (char *)run_clang(command, path).log;
}

/* Ends @source with a type of each built-in's name, which clashes with the program's own. */
static const char *with_probe(struct slice source)
{
	struct scratch_text text = { 0 };
	char *names = scratch_string(&heap, slice_of(built_in_names + 1));

	scratch_append(&heap, &text, source);
	scratch_puts(&heap, &text, "\n\n#if !__INCLUDE_LEVEL__\n#undef typedef\n#undef struct\n");
	for (const char *name; *(name = strsep(&names, "\n"));)
		scratch_puts(&heap, &text,
			     scratch_format(&heap,
					    "#line 1 \"" PROBE_FILE "%s\"\n"
					    "#undef %s\ntypedef struct __probe %s;\n",
					    name, name, name));
	scratch_puts(&heap, &text, "#endif\n");
	return memory_path((struct slice){ text.bytes, text.size });
}

/* The first name that the message quotes, or "". */
static const char *quoted_name(const char *error)
{
	const char *quote = strchr(error, '\'');

	return quote ? scratch_string(&heap, slice_between(quote + 1, strchrnul(quote + 1, '\''))) :
		       "";
}

static struct own_name *find_names(const struct command *clang, const char *probed)
{
	char *log = list_errors(with_prelude(clang, NULL), probed);
	struct own_name *names = NULL;

	for (const char *line; (line = strsep(&log, "\n"));) {
		struct own_name *name;
		const char *text;

		/* In C++, looking for an earlier declaration makes clang declare the built-in there. */
		if (names && !fnmatch(PROBE_FILE "*:*: note: previous *", line, 0))
			names = names->next;
		if (fnmatch(PROBE_FILE "*:*: error: *", line, 0) != 0)
			continue;
		line += strlen(PROBE_FILE);
		text = scratch_string(&heap, slice_between(line, strchr(line, ':')));
		if (own_name_find(names, text))
			continue;
		name = scratch_new(&heap, struct own_name);
		*name = (struct own_name){ .next = names, .text = text };
		names = name;
	}
	return names;
}

static void set_aside(struct scratch_text *before, struct scratch_text *after, const char *macro)
{
	scratch_puts(
		&heap, before,
		scratch_format(&heap, "#pragma push_macro(\"%s\")\n#undef %s\n", macro, macro));
	scratch_puts(&heap, after, scratch_format(&heap, "#pragma pop_macro(\"%s\")\n", macro));
}

/* Declares every built-in but those whose names are solely the program's. */
static const char *declarations(const struct command *clang, const struct own_name *names)
{
	struct scratch_text before = { 0 }, after = { 0 };
	const char *previous = "";

	scratch_puts(&heap, &before, "#pragma clang system_header\n");
	scratch_puts(&heap, &after, "");
	/* The header's parameters have names that an option may define, such as "width". */
	for_each_word(word, clang) {
		const char *macro = !strcmp(previous, "-D") ? word :
				    !strncmp(word, "-D", 2) ? word + 2 :
							      "";

		previous = word;
		if (*macro && *macro != '_' && strncmp(macro, "cl_", strlen("cl_")) != 0)
			set_aside(&before, &after,
				  scratch_string(&heap,
						 (struct slice){ macro, strcspn(macro, "=( ") }));
	}
	for (const struct own_name *name = names; name; name = name->next) {
		if (!name->stands_alone)
			continue;
		set_aside(&before, &after, name->text);
		scratch_puts(
			&heap, &before,
			scratch_format(&heap, "#define %s __hidden_%s\n", name->text, name->text));
	}
	return scratch_format(&heap, "%s%s%s", before.bytes, all_built_ins, after.bytes);
}

static void find_lone_names(const struct command *clang, struct own_name *names, const char *path)
{
	static const char *const clashes[] = {
		"*: error: use of undeclared identifier *",
		"*: error: redefinition of *",
		"*: error: *declaration of *",
		"*: error: conflicting types for *",
		"*: error: reference to '*' is ambiguous",
		NULL,
	};
	struct scratch_text prelude = { 0 };
	char *log;

	scratch_puts(&heap, &prelude, declarations(clang, names));
	for (const struct own_name *name = names; name; name = name->next)
		scratch_puts(&heap, &prelude,
			     scratch_format(&heap, "typedef __typeof__(%s) __declared_%s;\n",
					    name->text, name->text));
	log = list_errors(with_prelude(clang, prelude.bytes), path);
	for (const char *line; (line = strsep(&log, "\n"));) {
		struct own_name *name =
			matches_any(line, clashes) ?
				own_name_find(names, quoted_name(strstr(line, ": error: "))) :
				NULL;

		if (name)
			name->stands_alone = true;
	}
}

bool own_names_keep_built_ins(struct command *clang, struct slice source, const char *folder)
{
	struct command for_copy = with_prelude(clang, NULL);
	struct own_name *names;

	add_words(&for_copy, "-iquote", folder);
	names = find_names(&for_copy, with_probe(source));
	if (!names)
		return false;
	find_lone_names(&for_copy, names, memory_path(source));
	*clang = with_prelude(clang, declarations(clang, names));
	return true;
}

bool is_built_in_name(const char *name)
{
	return strstr(built_in_names, scratch_format(&heap, "\n%s\n", name));
}

static void rename_if_like_built_in(LLVMValueRef function)
{
	const char *parameters, *name = demangle(name_of(function), &parameters);

	if (!parameters || is_kernel(function) || !is_built_in_name(name))
		return;
	name = scratch_format(&heap, "own.%s", name_of(function));
	LLVMSetValueName2(function, name, strlen(name));
}

void own_names_rename_overloads(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (!has_built_in_mark(function))
			rename_if_like_built_in(function);
}

void own_names_rename_definitions(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function))
			rename_if_like_built_in(function);
}

struct slice own_names_compile(const struct command *clang, struct slice source, const char **log)
{
	const char *path = with_probe(source);
	struct outcome hiding = run_clang(with_prelude(clang, NULL), path), overloading;
	struct own_name *names;

	*log = hiding.log;
	if (hiding.bitcode.size)
		return hiding.bitcode;
	names = find_names(clang, path);
	path = memory_path(source);
	hiding = run_clang(with_prelude(clang, NULL), path);
	*log = hiding.log;
	if (!names)
		return hiding.bitcode;
	find_lone_names(clang, names, path);
	overloading = run_clang(with_prelude(clang, declarations(clang, names)), path);
	*log = overloading.log;
	if (!overloading.bitcode.size)
		return overloading.bitcode;
	return doubts_add(overloading.bitcode, hiding.bitcode, names);
}
