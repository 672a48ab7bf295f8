// SPDX-License-Identifier: MIT
/*
 * NVML for mock-gpu.c's device. The file $MOCK_NVML holds what it reports: load, temperature,
 * memory in use, and one process's pid and memory. A negative number makes its call fail.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

#define NOT_SUPPORTED 3

enum field {
	LOAD,
	TEMPERATURE,
	MEMORY,
	PID,
	PROCESS_MEMORY
};

struct process {
	unsigned int pid;
	unsigned long long memory;
	unsigned int instances[2];
};

static long long value_of(enum field field)
{
	FILE *file = fopen(getenv("MOCK_NVML") ?: "", "re");
	char line[128] = "", *rest = line;
	long long value = -1;

	if (!file)
		return -1;
	if (fgets(line, sizeof(line), file))
		for (unsigned int i = 0; i <= field; i++)
			value = strtoll(rest, &rest, 10);
	fclose(file);
	return value;
}

int nvmlInit_v2(void)
{
	return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **gpu)
{
	*gpu = gpu;
	return strcmp(uuid, "GPU-01234567-89ab-cdef-1032-547698badcfe") != 0;
}

int nvmlDeviceGetUtilizationRates(void *gpu, unsigned int gpu_and_memory[2])
{
	gpu_and_memory[0] = value_of(LOAD);
	gpu_and_memory[1] = 99;
	return value_of(LOAD) < 0 ? NOT_SUPPORTED : 0;
}

int nvmlDeviceGetTemperature(void *gpu, int sensor, unsigned int *degrees)
{
	*degrees = value_of(TEMPERATURE);
	return sensor || value_of(TEMPERATURE) < 0 ? NOT_SUPPORTED : 0;
}

int nvmlDeviceGetMemoryInfo(void *gpu, unsigned long long total_free_used[3])
{
	total_free_used[0] = total_free_used[1] = 1;
	total_free_used[2] = value_of(MEMORY);
	return value_of(MEMORY) < 0 ? NOT_SUPPORTED : 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *gpu, unsigned int *count, struct process *found)
{
	found[0] = (struct process){ .pid = 1, .memory = 7 };
	found[1] = (struct process){ .pid = value_of(PID), .memory = value_of(PROCESS_MEMORY) };
	*count = 2;
	return 0;
}
