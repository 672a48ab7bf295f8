// SPDX-License-Identifier: MIT
/* The header bundler. An input is options, a source and up to three headers, between NULs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parsers.h"
#include "program/bundle/lexer.h"
#include "program/survey.h"

/* The first two contend, and the last is also given as clCompileProgram would. */
static const char *const paths[] = { "a.h", "in/a.h", "in/b.h" };

/* The bundler must not see the machine's files, or a run would not repeat. */
int confined_stat(const char *path, struct stat *status) __asm__("__wrap_stat");
int real_stat(const char *path, struct stat *status) __asm__("__real_stat");

static bool is_bundling;

int confined_stat(const char *path, struct stat *status)
{
	if (!is_bundling || (*path != '/' && !strstr(path, "..")))
		return real_stat(path, status);
	errno = ENOENT;
	return -1;
}

static struct slice next_part(struct slice *rest)
{
	struct slice part = { rest->bytes, strnlen(rest->bytes, rest->size) };
	size_t taken = min_u64(part.size + 1, rest->size);

	*rest = (struct slice){ rest->bytes + taken, rest->size - taken };
	return part;
}

static void write_header(const char *path, struct slice text)
{
	FILE *file;

	/* Some file systems flush a file that is truncated and written again. */
	unlink(path);
	file = fopen(path, "we");
	if (!file || fwrite(text.bytes, 1, text.size, file) != text.size || fclose(file))
		abort();
}

static void check_bundle(const struct bundle *bundle, struct slice source)
{
	struct slice bundled = { bundle->source, bundle->source_size };
	struct bundle survey;

	assert(pp_count_newlines(bundled) == pp_count_newlines(source));
	assert(bundle->file_count || slice_equal(bundled, source));
	assert(bundle->file_count <= BUNDLE_MAX_FILES);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		const struct bundle_file *file = &bundle->files[i];

		assert(!strchr(file->name + bundle_file_is_here(file->name) * strlen(BUNDLE_HERE),
			       '/'));
		assert(!file->text[file->size]);
		for (unsigned int k = 0; k < i; k++)
			assert(strcmp(file->name, bundle->files[k].name) != 0);
	}
	if (!survey_create(&survey, bundle))
		assert(strlen(survey.source) == survey.source_size);
	bundle_destroy(&survey);
}

/* "Accepted" means that it found a header. */
static bool run_bundle(const uint8_t *data, size_t size)
{
	struct slice rest = { (const char *)data, size }, part = next_part(&rest), source;
	char *options = must_copy(part.bytes, part.size);
	struct bundle bundle;
	bool has_headers;
	int error;

	source = next_part(&rest);
	mkdir("in", 0700);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		part = next_part(&rest);
		write_header(paths[i], part);
	}
	is_bundling = true;
	error = bundle_create(&bundle, source.bytes, source.size, options,
			      &(struct bundle_file){ "given/c.h", (char *)part.bytes, part.size },
			      1);
	is_bundling = false;
	assert(!error || error == -E2BIG);
	if (!error)
		check_bundle(&bundle, source);
	has_headers = bundle.file_count;
	bundle_destroy(&bundle);
	free(options);
	return has_headers;
}

static bool seed_bundle(struct bytes *input, unsigned int index)
{
	static const char *const seeds[][2 + ARRAY_SIZE(paths)] = {
		{ "-I in -w", "#include \"a.h\"\n%:import <b.h> /* */\n", "#include_next <a.h>\n",
		  "#pragma once\n#include __FILE__\n", "\xef\xbb\xbf?\?=inc\\\r\nlude \"a.h\"" },
		{ "-I'in' -D \"F(x)=x##.h\" -DA=\\\"a.h\\\" -U B",
		  "#define S(...) #__VA_ARGS__\n#define T(x) S(x)\n#include T(F(b))\n#include A\n",
		  "#pragma push_macro(\"A\")\n#undef A\n", "#define A <given/c.h>\n",
		  "#pragma pop_macro(\"A\")\n" },
		{ "-Iin",
		  ("#define H(x) __has_include(x)\n#if defined(H) && H(<b.h>) // \n"
		   "#elif __has_include_next(\"a.h\") || __has_include(<none.h>)\n#endif\n"),
		  "", "", "#define H(x) 0\n#if __has_include(H)\n" },
	};

	for (size_t i = 0; index < ARRAY_SIZE(seeds) && i < ARRAY_SIZE(seeds[0]); i++)
		bytes_append(input, seeds[index][i], strlen(seeds[index][i]) + 1);
	return index < ARRAY_SIZE(seeds);
}

const struct target bundle_target = { "bundle", run_bundle, seed_bundle };
