/* SPDX-License-Identifier: MIT */
/*
 * GPUs' load, memory and temperature. NVML is a vendor's code, so an unprivileged process loads
 * it: `snucl-sensors --watch INDEX=UUID,...` sends a struct sensors_report on LOCAL_WORKER_FD
 * at each interval, and exits where there is no NVML or it knows none of the devices.
 */
#ifndef SNUCL_DAEMON_SENSORS_H
#define SNUCL_DAEMON_SENSORS_H

#include <sys/types.h>

#include "daemon/peers/condition.h"

#define SENSORS_INTERVAL_S 2
#define SENSORS_MAX_PROCESSES 1024

struct sensors_report {
	uint32_t reading_count;
	uint32_t process_count;
	struct reading readings[CONDITION_MAX_READINGS];
	struct sensors_process {
		uint32_t index;
		uint32_t pid;
		uint64_t memory;
	} processes[SENSORS_MAX_PROCESSES];
};

void sensors_start(void);

/* What @pid holds on device @index, or 0 if that is not known. */
uint64_t sensors_memory_of(unsigned int index, pid_t pid);

#endif
