// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "program.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: snuclc --explain FILE.cl [-D NAME[=VALUE]] [-I FOLDER] [-cl-OPTION]...\n"
	"\n"
	"Shows which bytes of its arguments each kernel may read and write, and why\n"
	"any argument counts as a whole buffer. The options are clBuildProgram's.\n"
	"The exit status is 1 if nothing is known of the program.\n";

/* What --explain assumes of the device. */
static const struct analysis_target typical_target = {
	.version = "OpenCL 3.0",
	.c_version = "OpenCL C 1.2",
	.extensions = "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
		      "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
		      "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
		      "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
	.features = "__opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes",
	.address_bits = 64,
	.little_endian = true,
	.images = true,
};

static char *get_text(struct format_reader *reader, size_t *size)
{
	struct slice text = format_get_string(reader);

	if (size)
		*size = text.size;
	return (char *)text.bytes;
}

static void decode_request(struct program *program, struct slice request)
{
	struct format_reader reader = { &heap, request };
	struct bundle *bundle = &program->bundle;

	format_get_header(&reader, ANALYSIS_REQUEST_MAGIC);
	program->target.address_bits = format_get_number(&reader, 1);
	program->target.little_endian = format_get_number(&reader, 1);
	program->target.images = format_get_number(&reader, 1);
	program->target.version = get_text(&reader, NULL);
	program->target.c_version = get_text(&reader, NULL);
	program->target.extensions = get_text(&reader, NULL);
	program->target.features = get_text(&reader, NULL);
	bundle->options = get_text(&reader, NULL);
	bundle->source = get_text(&reader, &bundle->source_size);
	bundle->file_count = format_get_count(&reader, 10);
	format_require(&reader, bundle->file_count <= BUNDLE_MAX_FILES);
	bundle->files = scratch_alloc(&heap, bundle->file_count * sizeof(*bundle->files));
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		bundle->files[i].name = get_text(&reader, NULL);
		bundle->files[i].text = get_text(&reader, &bundle->files[i].size);
	}
	format_require(&reader, !reader.rest.size);
}

/* A refusal is an answer too, so that the library caches it. */
static void serve_request(void)
{
	struct program program = { 0 };
	struct variants variants;
	struct slice result;

	decode_request(&program, read_all(STDIN_FILENO, BUNDLE_MAX_BYTES + MiB, "the request"));
	variants = variants_find(&program);
	result = variants_analyze(&variants, NULL);
	fwrite(result.bytes, 1, result.size, stdout);
}

static const char *join_options(char **words)
{
	struct scratch_text options = { 0 };

	for (; *words; words++) {
		for (const char *c = *words; *c; c++) {
			scratch_puts(&heap, &options, strchr("\"' ", *c) ? "\\" : "");
			scratch_append(&heap, &options, (struct slice){ c, 1 });
		}
		scratch_puts(&heap, &options, " ");
	}
	return options.bytes ?: "";
}

static void explain(char *path, char **words)
{
	struct program program = { .target = typical_target, .path = path };
	const char *slash = strrchr(path, '/');
	char *own_folder[] = { "-I",
			       slash ? scratch_string(&heap, slice_between(path, slash + 1)) : ".",
			       NULL };
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	struct variants variants;
	struct slice source;

	if (fd < 0)
		fatal("cannot open %s: %m", path);
	source = read_all(fd, BUNDLE_MAX_BYTES, path);
	close(fd);
	error = bundle_create(
		&program.bundle, source.bytes, source.size,
		scratch_format(&heap, "%s%s", join_options(own_folder), join_options(words)), NULL,
		0);
	if (error)
		fatal("%s: %s", path,
		      error == -E2BIG ? "its headers are too many or too large" : strerror(-error));
	variants = variants_find(&program);
	if (!variants.count)
		fatal("every argument in %s counts as a whole buffer: %s", path, program.refusal);
	variants_analyze(&variants, stdout);
}

int main(int argc, char **argv)
{
	sigset_t none;

	/* The library starts us with every signal blocked. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGCHLD, SIG_DFL);
	if (setjmp(heap.abandon))
		fatal(heap.error == -EINVAL ? "the request is damaged or of another version" :
					      "the program needs too much memory");
	if (argc == 2 && !strcmp(argv[1], "--analyze-request")) {
		serve_request();
	} else if (argc >= 3 && !strcmp(argv[1], "--explain")) {
		explain(argv[2], argv + 3);
	} else if (argc == 2 && !strcmp(argv[1], "--version")) {
		puts("snuclc " SNUCL_VERSION);
	} else if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(usage, stdout);
	} else {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (fflush(stdout) || ferror(stdout))
		fatal("cannot write the result: %m");
	return EXIT_SUCCESS;
}
