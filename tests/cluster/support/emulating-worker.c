// SPDX-License-Identifier: MIT
/*
 * Stands in for snucl-worker, which snucld cannot start from a script. In a
 * folder below $EMULATED_FOLDER it runs $EMULATED_WORKER under $EMULATOR,
 * and elsewhere $NATIVE_WORKER.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *setting(const char *name)
{
	char *value = getenv(name);

	if (!value) {
		fprintf(stderr, "%s is not set\n", name);
		exit(EXIT_FAILURE);
	}
	return value;
}

int main(int argc, char **argv)
{
	char *words[] = { setting("EMULATOR"), setting("EMULATED_WORKER"),
			  argc > 1 ? argv[1] : NULL, argc > 2 ? argv[2] : NULL, NULL };
	char folder[4096];

	if (getcwd(folder, sizeof(folder)) && strstr(folder, setting("EMULATED_FOLDER")))
		execvp(words[0], words);
	else
		execv(setting("NATIVE_WORKER"), argv);
	perror("cannot start the worker");
	return EXIT_FAILURE;
}
