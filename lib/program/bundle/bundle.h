/* SPDX-License-Identifier: MIT */
/*
 * A program's headers exist only on the application's node. A bundle is the
 * source with every file that it may include, rewritten so that any compiler
 * finds them in one folder.
 */
#ifndef SNUCL_PROGRAM_BUNDLE_H
#define SNUCL_PROGRAM_BUNDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define BUNDLE_MAX_FILES 4096
#define BUNDLE_MAX_BYTES (256u << 20)
/* Of every macro and variable that is ours. */
#define BUNDLE_NAME_PREFIX "__snucl_"

/*
 * Drivers differ on whether the current folder comes before -I. Where that decides
 * between two headers, the bundle has twins of one name, and the driver's own search
 * chooses. The one for the current folder starts with this; both end with their form.
 */
#define BUNDLE_HERE "./"

enum include_form {
	/* In the source itself, a compiler may look beside that first. */
	INCLUDE_QUOTED = 'q',
	INCLUDE_ANGLED = 'a',
};

static inline bool bundle_file_is_here(const char *name)
{
	return !strncmp(name, BUNDLE_HERE, strlen(BUNDLE_HERE));
}

struct bundle_file {
	/* In a bundle: relative, with no ".." in it. */
	char *name;
	char *text;
	size_t size;
};

/*
 * Build it as: write the files under DIR, or the current folder if they belong
 * there, and compile @source with "-I DIR @options".
 */
struct bundle {
	char *source;
	size_t source_size;
	/* The caller's options without their include folders. */
	char *options;
	struct bundle_file *files;
	unsigned int file_count;
	/* Some branch includes a file that was not found, which the driver may have. */
	bool lacks_headers;
	/* A line for each of those that __has_include asks for, with its delimiters; or NULL. */
	char *absent;
};

/*
 * @embedded are the headers given to clCompileProgram, under the names that
 * the program uses; they come before the file system. A header that cannot be
 * found is left for the compiler to miss or to supply. Thread-safe. Returns 0,
 * -ENOMEM, or -E2BIG beyond the limits above.
 */
int bundle_create(struct bundle *bundle, const char *source, size_t source_size,
		  const char *options, const struct bundle_file *embedded,
		  unsigned int embedded_count);
void bundle_destroy(struct bundle *bundle);
/* Whether @word is anywhere in its texts or options. */
bool bundle_mentions(const struct bundle *bundle, const char *word);

#endif
