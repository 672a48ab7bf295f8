// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "worker/worker.h"

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--serve"))
		serve(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "--probe") &&
	    (!strcmp(argv[2], "cpu") || !strcmp(argv[2], "gpu")))
		return probe_devices(!strcmp(argv[2], "cpu"));

	fputs("usage: snucl-worker --probe cpu|gpu\n"
	      "       snucl-worker --serve SELECTOR\n"
	      "snucld starts this program; it is not run by hand.\n",
	      stderr);
	return 2;
}
