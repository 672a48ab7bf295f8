// SPDX-License-Identifier: MIT
/* Compiles a program as its driver would read it. */
#include <fnmatch.h>
#include <sys/resource.h>
#include <unistd.h>

#include "own_names.h"
#include "program.h"
#include "vendor_macros.h"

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

unsigned int program_language_version(const struct program *program)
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

const char *option_as_read(const struct build_option *option, enum quoting quoting)
{
	bool keeps = quoting == QUOTES_KEPT ||
		     (quoting == SINGLE_QUOTES_KEPT && !strchr(option->quoted_value, '"'));

	return option->letter == 'D' && keeps ? option->quoted_value : option->value;
}

static bool add_options(struct command *command, struct program *program, enum quoting quoting)
{
	for (struct build_option *option = build_options_split(&heap, program->bundle.options);
	     option; option = option->next) {
		if (option->letter && *option->value && *option->value != '@') {
			add_word(command, scratch_format(&heap, "-%c%s", option->letter,
							 option_as_read(option, quoting)));
		} else if (matches_any(option->value, passed_options)) {
			add_word(command, option->value);
		} else if (!matches_any(option->value, ignored_options)) {
			program->refusal = scratch_format(
				&heap, "the effect of the option \"%s\" is not known",
				option->value);
			return false;
		}
	}
	return true;
}

static void add_extensions(struct command *command, const struct program *program)
{
	const char *features =
		program_language_version(program) >= 300 ? program->target.features : "";
	char *names = scratch_format(&heap, "%s %s", program->target.extensions, features);
	struct scratch_text list = { 0 };

	scratch_puts(&heap, &list, "-cl-ext=-all");
	for (char *name; (name = strsep(&names, " "));)
		if (*name)
			scratch_puts(&heap, &list, scratch_format(&heap, ",+%s", name));
	add_internal(command, list.bytes);
}

static struct slice named_source(const struct program *program)
{
	struct scratch_text text = { 0 };

	if (program->path && !strpbrk(program->path, "\"\\\n\r"))
		scratch_puts(&heap, &text,
			     scratch_format(&heap, "#line 1 \"%s\"\n", program->path));
	scratch_append(&heap, &text,
		       (struct slice){ program->bundle.source, program->bundle.source_size });
	return (struct slice){ text.bytes, text.size };
}

static struct slice add_files(struct command *command, const struct program *original,
			      const struct reading *reading)
{
	struct program fenced = *original, *program = &fenced;
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	add_internal(command, "-include");
	add_internal(command, memory_path(vendor_macros_fence(program, reading)));
	for (unsigned int i = 0; i < program->bundle.file_count; i++) {
		const struct bundle_file *file = &program->bundle.files[i];

		add_internal(command, "-remap-file");
		add_internal(command,
			     scratch_format(&heap, FILE_FOLDER "%s;%s", file->name,
					    memory_path((struct slice){ file->text, file->size })));
	}
	return named_source(program);
}

static void start_command(struct command *command, const struct program *program)
{
	/* -O1 brings out the bodies of inline functions; no pass runs. */
	static const char *const words[] = {
		CLANG_PATH,
		"-x",
		"cl",
		"-cl-std=CL1.2",
		"-c",
		"-emit-llvm",
		"-o",
		"-",
		"-O1",
		"-w",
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
	add_word(command, program->path ? "-gline-tables-only" : "-Wfatal-errors");
}

struct slice program_compile(struct program *program, const struct reading *reading)
{
	unsigned int address_bits = program->target.address_bits;
	struct slice bitcode = { 0 };
	struct command command = { 0 };
	const char *log;
	int first_fd;

	program->unknown_macro = NULL;
	if (!program->target.little_endian || (address_bits != 32 && address_bits != 64)) {
		program->refusal = "the device is not little-endian with 32 or 64 address bits";
		return bitcode;
	}
	start_command(&command, program);
	if (!add_options(&command, program, reading->quoting))
		return bitcode;
	first_fd = memory_file(slice_of(""));
	add_extensions(&command, program);
	bitcode = own_names_compile(&command, add_files(&command, program, reading), &log);
	if (!bitcode.size)
		vendor_macros_refuse(program, log);
	/* The next reading gets the same numbers, and so the same file names in its bitcode. */
	closefrom(first_fd);
	return bitcode;
}
