/* SPDX-License-Identifier: MIT */
/* Runs clang and llvm-spirv. Their files are in memory, so being killed leaves nothing behind. */
#ifndef SNUCLC_TOOL_H
#define SNUCLC_TOOL_H

#include "support.h"

#define FILE_FOLDER "/proc/self/fd/"
#define TOOL_MAX_OUTPUT (512 * MiB)

/* Starts zeroed. */
struct command {
	/* The words, each with its NUL. */
	struct scratch_text text;
	size_t count;
};

void add_word(struct command *command, const char *word);
#define add_words(command, ...) add_word_list(command, (const char *const[]){ __VA_ARGS__, NULL })
void add_word_list(struct command *command, const char *const *words);

int memory_file(struct slice text);
const char *memory_path(struct slice text);

/* Returns whether the tool succeeded. */
bool tool_run(const struct command *command, int output_fd, int log_fd);
/* Empty if the tool fails or crashes. Its messages are dropped. */
struct slice tool_try(const struct command *command);
/* The tool's messages are ours, and its failure ends us with @failure. */
struct slice tool_output(const struct command *command, const char *failure);

#endif
