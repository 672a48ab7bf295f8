// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "targets/compile.h"
#include "program/binary.h"
#include "analysis/program.h"
#include "inquiries.h"
#include "tool.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: snuclc -o OUTPUT [--target TARGET[,TARGET]...] [OPTION]... INPUT...\n"
	"       snuclc -o OUTPUT --emit TARGET [OPTION]... INPUT...\n"
	"       snuclc -c [-o OBJECT] [OPTION]... INPUT...\n"
	"       snuclc --explain FILE.cl [BUILD-OPTION]...\n"
	"       snuclc --explain FILE.spv\n"
	"\n"
	"Compiles and links OpenCL C, C++ for OpenCL (*.clcpp) and SPIR-V into one file\n"
	"for clCreateProgramWithBinary, or with --emit into the bare code of one target.\n"
	"An INPUT or OUTPUT of - is the standard one.\n"
	"\n"
	"Targets, of which the first two are the default:\n"
	"  spir      CPUs, under PoCL\n"
	"  ptx       NVIDIA's GPUs\n"
	"  gfxNNN    that AMD GPU, as in gfx90a\n"
	"  spirv     drivers that take SPIR-V; with --emit, for clCreateProgramWithIL\n"
	"\n"
	"Options:\n"
	"  -c                 do not link: write NAME.o for each input, to be an input later\n"
	"  -D, -U, -I, -isystem, -include, -W..., -w, -cl-...   as for clang\n"
	"  -std=VERSION       the language, as in CL3.0 or CLC++2021\n"
	"  -g                 keep debugging information\n"
	"  -O0 to -O3, -Os    for GPUs; the default is -O3\n"
	"  --libdevice FILE   the CUDA Toolkit's maths library, or \"\" for none\n"
	"\n"
	"--explain shows which bytes of its arguments each kernel may read and write,\n"
	"why any argument counts as a whole buffer, and whether the kernel can be split.\n"
	"Its exit status is 1 if nothing is known of the program.\n";

struct invocation {
	struct compilation compilation;
	const char *output, *emitted;
	const char *targets[MAX_TARGETS + 1];
	unsigned int target_count;
	bool compile_only;
	/* Of each input, as it was given. */
	const char *names[MAX_INPUTS];
};

static _Noreturn void misuse(const char *fault, const char *word)
{
	fprintf(stderr, "snuclc: %s%s; see --help\n", fault, word);
	exit(EXIT_USAGE);
}

static const char *checked_target(const char *name)
{
	if (!is_target(name))
		misuse("unknown target ", name);
	return name;
}

static void add_targets(struct invocation *invocation, char *names)
{
	for (const char *name; (name = strsep(&names, ","));) {
		if (matches_any(checked_target(name), invocation->targets))
			continue;
		if (invocation->target_count == MAX_TARGETS)
			misuse("more than 32 targets, at ", name);
		invocation->targets[invocation->target_count++] = name;
	}
}

static void add_input(struct invocation *invocation, const char *path)
{
	struct compilation *compilation = &invocation->compilation;
	struct input input = { .path = path };
	bool piped = !strcmp(path, "-");
	struct stat status;

	if (compilation->input_count == MAX_INPUTS)
		misuse("more than 256 inputs, at ", path);
	input.text = piped ? read_all(STDIN_FILENO, BUNDLE_MAX_BYTES, "the standard input") :
			     read_file(path, BUNDLE_MAX_BYTES);
	/* clang reads it again, and would find a pipe empty. */
	if (piped || stat(path, &status) || !S_ISREG(status.st_mode))
		input.path = memory_path(input.text);
	invocation->names[compilation->input_count] = path;
	compilation->inputs[compilation->input_count++] = input;
}

/* Of "NAME VALUE" or "NAME=VALUE", which is then consumed; NULL for any other option. */
static char *option_value(char ***words, const char *name)
{
	char *word = **words;

	if (strncmp(word, name, strlen(name)) != 0)
		return NULL;
	if (word[strlen(name)])
		return name[1] == '-' && word[strlen(name)] == '=' ? word + strlen(name) + 1 : NULL;
	if (!*++*words)
		misuse("a value must follow ", name);
	return **words;
}

static const char *language_option(const char *version)
{
	char *capitals = scratch_string(&heap, slice_of(version));

	for (char *c = capitals; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (strncmp(capitals, "CL", 2) != 0)
		misuse("-std takes a version of OpenCL C, such as CL3.0, not ", version);
	return scratch_format(&heap, "-cl-std=%s", capitals);
}

static void parse(struct invocation *invocation, int count, char **words)
{
	static const char *const with_value[] = { "-[DUI]", "-include", "-isystem", NULL };
	static const char *const clangs[] = { "-[DUIW]*",   "-isystem*",
					      "-w",	    "-g",
					      "-g[0-3]",    "-cl-*",
					      "-pedantic*", "-f*color-diagnostics",
					      NULL };
	const char **options = scratch_alloc(&heap, count * sizeof(*options));
	struct compilation *compilation = &invocation->compilation;

	compilation->options = options;
	for (char *value; *++words;) {
		if ((value = option_value(&words, "-o"))) {
			invocation->output = value;
		} else if (!strncmp(*words, "-o", 2)) {
			invocation->output = *words + 2;
		} else if ((value = option_value(&words, "--target"))) {
			add_targets(invocation, value);
		} else if ((value = option_value(&words, "--emit"))) {
			invocation->emitted = checked_target(value);
		} else if ((value = option_value(&words, "--libdevice"))) {
			compilation->libdevice = value;
		} else if (!strcmp(*words, "-c")) {
			invocation->compile_only = true;
		} else if (!strncmp(*words, "-std=", strlen("-std="))) {
			*options++ = language_option(*words + strlen("-std="));
		} else if (matches_any(*words, with_value)) {
			*options++ = *words;
			*options++ = option_value(&words, *words);
		} else if (matches_any(*words, clangs)) {
			compilation->exact_division |= !strcmp(*words, EXACT_DIVISION_OPTION);
			*options++ = *words;
		} else if (matches_any(*words, (const char *const[]){ "-O[0-3sz]", NULL })) {
			compilation->optimization = (*words)[2];
		} else if (**words == '-' && (*words)[1]) {
			misuse("unknown option ", *words);
		} else {
			add_input(invocation, *words);
		}
	}
}

static void write_output(const char *path, struct slice bytes)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (!file || fwrite(bytes.bytes, 1, bytes.size, file) != bytes.size ||
	    (file != stdout && fclose(file)))
		fatal("cannot write %s: %m", path);
}

/* As cc does: in the current folder, with another suffix. */
static const char *object_name(const char *input, const char *suffix)
{
	const char *base = strrchr(input, '/') ? strrchr(input, '/') + 1 : input;
	const char *name = scratch_format(&heap, "%.*s.%s",
					  (int)((strrchr(base, '.') ?: strchr(base, '\0')) - base),
					  base, suffix);

	if (!strcmp(input, "-") || !strcmp(name, base))
		misuse("-o must name the object of ", input);
	return name;
}

static void compile_each(const struct invocation *invocation)
{
	const char *emitted = invocation->emitted;
	const char *suffix = !emitted ? "o" : strcmp(emitted, TARGET_SPIRV) ? emitted : "spv";
	struct compilation one = invocation->compilation;
	unsigned int count = one.input_count;

	if (invocation->output && count > 1)
		misuse("with -c, -o takes one input", "");
	one.input_count = 1;
	for (unsigned int i = 0; i < count; i++) {
		const char *output =
			invocation->output ?: object_name(invocation->names[i], suffix);

		one.inputs[0] = invocation->compilation.inputs[i];
		if (emitted)
			inputs_link(&one);
		write_output(output, emitted ? emit_code(&one, emitted) : emit_object(&one));
	}
}

static void compile(int count, char **words)
{
	struct invocation invocation = { .compilation = { .optimization = '3',
							  .with_parts = true } };
	struct compilation *compilation = &invocation.compilation;

	parse(&invocation, count, words);
	if (!compilation->input_count || (!invocation.output && !invocation.compile_only))
		misuse("an input and -o are needed", "");
	if (invocation.emitted && invocation.target_count)
		misuse("--emit and --target exclude each other", "");
	if (invocation.compile_only) {
		compile_each(&invocation);
		return;
	}
	if (!invocation.target_count)
		add_targets(&invocation, (char[]){ TARGET_SPIR "," TARGET_PTX });
	inputs_link(compilation);
	write_output(invocation.output, invocation.emitted ?
						emit_code(compilation, invocation.emitted) :
						emit_program(compilation, invocation.targets));
}

static void explain(const char *path, const char *const *options)
{
	struct compilation compilation = { .input_count = 1 };

	if (!matches_any(path, (const char *const[]){ "*.spv", NULL })) {
		program_explain(path, options);
		return;
	}
	if (*options)
		misuse("SPIR-V takes no option such as ", *options);
	compilation.inputs[0] = (struct input){ path, read_file(path, BUNDLE_MAX_BYTES) };
	inputs_link(&compilation);
	result_of_module(module_read(compilation.bitcode), stdout);
}

int main(int argc, char **argv)
{
	sigset_t none;

	/* The library starts us with every signal blocked. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGCHLD, SIG_DFL);
	if (setjmp(heap.abandon))
		fatal(heap.error == -EINVAL ? "the inquiry is damaged or of another version" :
					      "the program needs too much memory");
	modules_start();
	if (argc == 2 && !strcmp(argv[1], COMPILER_INQUIRY_OPTION))
		write_output("-", inquiry_answer(read_all(STDIN_FILENO, COMPILER_MAX_BYTES,
							  "the inquiry")));
	else if (argc >= 3 && !strcmp(argv[1], "--explain"))
		explain(argv[2], (const char *const *)argv + 3);
	else if (argc == 2 && !strcmp(argv[1], "--version"))
		puts("snuclc " SNUCL_VERSION);
	else if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")))
		fputs(usage, stdout);
	else
		compile(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		fatal("cannot write the result: %m");
	return EXIT_SUCCESS;
}
