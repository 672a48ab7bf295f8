// SPDX-License-Identifier: MIT
/* Reads NVML for snucld; see sensors.h. NVML's header is not free, so its few types are here. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/admin/sensors.h"
#include "fabric/local.h"

#define NVML_TEMPERATURE_GPU 0
#define NVML_VALUE_NOT_AVAILABLE (~0ULL)

struct nvml_utilization {
	unsigned int gpu, memory;
};

struct nvml_memory {
	unsigned long long total, free, used;
};

struct nvml_process {
	unsigned int pid;
	unsigned long long memory;
	unsigned int gpu_instance, compute_instance;
};

/* Each returns 0 for success. */
static struct {
	int (*init)(void);
	int (*find)(const char *uuid, void **gpu);
	int (*utilization)(void *gpu, struct nvml_utilization *utilization);
	int (*memory)(void *gpu, struct nvml_memory *memory);
	int (*temperature)(void *gpu, int sensor, unsigned int *degrees);
	int (*processes)(void *gpu, unsigned int *count, struct nvml_process *processes);
} nvml;

static void *gpus[CONDITION_MAX_READINGS];
static struct sensors_report report;

static bool load_nvml(void)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);

	if (!library)
		return false;
	nvml.init = dlsym(library, "nvmlInit_v2");
	nvml.find = dlsym(library, "nvmlDeviceGetHandleByUUID");
	nvml.utilization = dlsym(library, "nvmlDeviceGetUtilizationRates");
	nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
	nvml.temperature = dlsym(library, "nvmlDeviceGetTemperature");
	nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v2");
	return nvml.init && nvml.find && nvml.utilization && nvml.memory && nvml.temperature &&
	       nvml.processes && !nvml.init();
}

static void find_gpus(char *list)
{
	while (list && report.reading_count < CONDITION_MAX_READINGS) {
		char *uuid = strsep(&list, ","), *index = strsep(&uuid, "=");

		if (uuid && !nvml.find(uuid, &gpus[report.reading_count]))
			report.readings[report.reading_count++].index = strtoul(index, NULL, 10);
	}
}

/* A GPU may lack any one of them. */
static void read_sensors(void *gpu, struct reading *reading)
{
	struct nvml_utilization utilization;
	struct nvml_memory memory;
	unsigned int degrees;

	*reading = (struct reading){ .index = reading->index };
	if (!nvml.utilization(gpu, &utilization) && utilization.gpu <= READING_MAX_LOAD) {
		reading->flags |= SNUCL_CONDITION_LOAD;
		reading->load = utilization.gpu;
	}
	if (!nvml.temperature(gpu, NVML_TEMPERATURE_GPU, &degrees) &&
	    degrees <= READING_MAX_TEMPERATURE) {
		reading->flags |= SNUCL_CONDITION_TEMPERATURE;
		reading->temperature = degrees;
	}
	if (!nvml.memory(gpu, &memory)) {
		reading->flags |= SNUCL_CONDITION_MEMORY_USED;
		reading->memory_used = memory.used;
	}
}

static void read_processes(void *gpu, uint32_t index)
{
	static struct nvml_process found[SENSORS_MAX_PROCESSES];
	unsigned int count = ARRAY_SIZE(found);

	if (nvml.processes(gpu, &count, found))
		return;
	for (unsigned int i = 0; i < count && report.process_count < SENSORS_MAX_PROCESSES; i++)
		if (found[i].memory != NVML_VALUE_NOT_AVAILABLE)
			report.processes[report.process_count++] =
				(struct sensors_process){ index, found[i].pid, found[i].memory };
}

int main(int argc, char **argv)
{
	if (argc != 3 || strcmp(argv[1], "--watch") != 0) {
		fputs("snucl-sensors: snucld starts this program; it is not run by hand\n", stderr);
		return 2;
	}
	if (load_nvml())
		find_gpus(argv[2]);
	while (report.reading_count) {
		report.process_count = 0;
		for (unsigned int i = 0; i < report.reading_count; i++) {
			read_sensors(gpus[i], &report.readings[i]);
			read_processes(gpus[i], report.readings[i].index);
		}
		if (send(LOCAL_WORKER_FD, &report, sizeof(report), MSG_NOSIGNAL) < 0)
			return EXIT_FAILURE;
		sleep(SENSORS_INTERVAL_S);
	}
	return EXIT_SUCCESS;
}
