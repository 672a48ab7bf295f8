// SPDX-License-Identifier: MIT
/*
 * parsers --TARGET CORPUS [LIBFUZZER'S OPTION]...: puts seeds into the folder, and fuzzes.
 * With no arguments it lists its targets.
 */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parsers.h"

static const struct target *target;
static unsigned long outcomes[2];

static void plant_seeds(const char *corpus)
{
	struct bytes input = { 0 };
	char path[PATH_MAX];

	for (unsigned int index = 0; target->seed(&input, index); index++, input.size = 0) {
		FILE *file;

		if (!target->run((const uint8_t *)input.data, input.size))
			errx(1, "seed %u is refused", index);
		snprintf(path, sizeof(path), "%s/seed-%u", corpus, index);
		file = fopen(path, "we");
		if (!file || fwrite(input.data, input.size, 1, file) != 1 || fclose(file))
			err(1, "%s", path);
	}
	bytes_free(&input);
}

static void report(void)
{
	printf("accepted %lu refused %lu\n", outcomes[true], outcomes[false]);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; *argc >= 3 && targets[i]; i++)
		if (!strncmp((*argv)[1], "--", 2) && !strcmp((*argv)[1] + 2, targets[i]->name))
			target = targets[i];
	if (!target) {
		for (size_t i = 0; targets[i]; i++)
			puts(targets[i]->name);
		exit(*argc == 1 ? 0 : 2);
	}
	plant_seeds((*argv)[2]);
	return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	outcomes[size && target->run(data, size)]++;
	return 0;
}
