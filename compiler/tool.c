// SPDX-License-Identifier: MIT
#include "tool.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void add_word(struct command *command, const char *word)
{
	scratch_append(&heap, &command->text, (struct slice){ word, strlen(word) + 1 });
	command->count++;
}

void add_word_list(struct command *command, const char *const *words)
{
	for (; words && *words; words++)
		add_word(command, *words);
}

int memory_file(struct slice text)
{
	int fd = memfd_create("snuclc", 0);

	if (fd < 0 || pwrite(fd, text.bytes, text.size, 0) != (ssize_t)text.size)
		fatal("cannot make a file in memory: %m");
	return fd;
}

const char *memory_path(struct slice text)
{
	return scratch_format(&heap, FILE_FOLDER "%d", memory_file(text));
}

/* Returns the status of wait(). */
static int run(const struct command *command, int output_fd, int log_fd)
{
	char **words = scratch_alloc(&heap, (command->count + 1) * sizeof(*words));
	char *no_environment[] = { NULL }, *word = command->text.bytes;
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	for (size_t i = 0; i < command->count; i++, word += strlen(word) + 1)
		words[i] = word;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, log_fd, STDERR_FILENO);
	errno = posix_spawn(&pid, command->text.bytes, &actions, NULL, words, no_environment);
	if (errno || waitpid(pid, &status, 0) < 0)
		fatal("cannot run %s: %m", command->text.bytes);
	posix_spawn_file_actions_destroy(&actions);
	lseek(output_fd, 0, SEEK_SET);
	return status;
}

bool tool_run(const struct command *command, int output_fd, int log_fd)
{
	int status = run(command, output_fd, log_fd);

	if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
		fatal("%s crashed", command->text.bytes);
	lseek(log_fd, 0, SEEK_SET);
	return !status;
}

struct slice tool_try(const struct command *command)
{
	int fd = memory_file(slice_of("")), log_fd = memory_file(slice_of(""));
	struct slice output = { 0 };

	if (!run(command, fd, log_fd))
		output = read_all(fd, TOOL_MAX_OUTPUT, "a tool's output");
	close(fd);
	close(log_fd);
	return output;
}

struct slice tool_output(const struct command *command, const char *failure)
{
	int fd = memory_file(slice_of(""));
	struct slice output;

	if (run(command, fd, STDERR_FILENO))
		fatal("%s", failure);
	output = read_all(fd, TOOL_MAX_OUTPUT, "a tool's output");
	close(fd);
	return output;
}
