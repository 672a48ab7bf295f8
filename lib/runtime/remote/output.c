// SPDX-License-Identifier: MIT
/* Standard output may be full, so a thread of its own writes there. Only what printed waits. */
#include <string.h>
#include <unistd.h>

#include "runtime/errand.h"
#include "runtime/graph/command.h"
#include "runtime/remote/worker.h"

struct output {
	struct errand errand;
	/* If set, a part of it ends once the text is written. */
	struct command *command;
	size_t size;
	char text[];
};

static size_t unwritten;

static void write_output(struct errand *errand)
{
	struct output *output = container_of(errand, struct output, errand);

	assert_unlocked();
	write_fully(STDOUT_FILENO, output->text, output->size);
}

static void finish_output(struct errand *errand)
{
	struct output *output = container_of(errand, struct output, errand);

	unwritten -= output->size;
	if (output->command)
		command_end_part(output->command);
	free(output);
}

static void post(struct command *command, const char *text, size_t size)
{
	struct output *output = must_realloc(NULL, sizeof(*output) + size);

	*output =
		(struct output){ { .run = write_output, .finish = finish_output }, command, size };
	memcpy(output->text, text, size);
	unwritten += size;
	errand_post(ERRAND_OUTPUT, &output->errand);
}

bool output_on_text(struct link *link, struct reader *body)
{
	size_t size;
	const char *text = take_blob(body, &size);

	post(NULL, text, size);
	return true;
}

void output_hold(struct command *command)
{
	if (!unwritten)
		return;
	command_add_part(command);
	post(command, "", 0);
}
