// SPDX-License-Identifier: MIT
#include <CL/cl_ext.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/peers/node.h"
#include "daemon/admin/sensors.h"
#include "daemon/jobs/spawn.h"
#include "protocol/description.h"

/* After this long, the last readings are withdrawn and a reader that died is replaced. */
#define STALE_MS (5 * SENSORS_INTERVAL_S * 1000)

static struct bytes devices;
static struct watch reader = { .fd = -1 };
static struct timer stale;
static struct sensors_report report;

static void publish(void)
{
	struct condition condition;

	node_get_condition(node_self(), &condition);
	if (condition.reading_count == report.reading_count &&
	    !memcmp(condition.readings, report.readings,
		    report.reading_count * sizeof(report.readings[0])))
		return;
	condition.reading_count = report.reading_count;
	memcpy(condition.readings, report.readings, sizeof(report.readings));
	node_set_condition(node_self(), &condition);
}

static bool report_is_valid(void)
{
	if (report.reading_count > CONDITION_MAX_READINGS ||
	    report.process_count > SENSORS_MAX_PROCESSES)
		return false;
	for (unsigned int i = 0; i < report.reading_count; i++) {
		const struct reading *reading = &report.readings[i];

		if (reading->flags & ~READING_FLAGS || reading->load > READING_MAX_LOAD ||
		    reading->temperature > READING_MAX_TEMPERATURE)
			return false;
	}
	return true;
}

static void reader_spoke(struct watch *watch)
{
	ssize_t size = recv(watch->fd, &report, sizeof(report), MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size == sizeof(report) && report_is_valid()) {
		timer_start_deadline(&stale, STALE_MS);
	} else {
		report.reading_count = report.process_count = 0;
		watch_close(watch);
	}
	publish();
}

static void start_reader(void)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		log_error("cannot start snucl-sensors: %s", strerror(errno));
		return;
	}
	pid = spawn_program(&(struct spawn){
		.program = "snucl-sensors",
		.option = "--watch",
		.argument = devices.data,
		.account = this_node->unprivileged,
		.folder = -1,
		.output = STDERR_FILENO,
		.errors = STDERR_FILENO,
		.socket = ends[1],
		.cgroup = -1,
	});
	if (pid < 0)
		log_error("cannot start snucl-sensors: %s", strerror(-pid));
	close(ends[1]);
	watch_start(&reader, ends[0], reader_spoke);
}

/* Only a report starts this timer, so a reader that never had anything to say stays away. */
static void gone_stale(struct timer *timer)
{
	report.reading_count = report.process_count = 0;
	publish();
	if (reader.fd < 0)
		start_reader();
}

/* As NVML spells it. */
static void list_device(unsigned int index, const uint8_t uuid[CL_UUID_SIZE_KHR])
{
	bytes_printf(&devices, "%s%u=GPU", devices.size ? "," : "", index);
	for (int i = 0; i < CL_UUID_SIZE_KHR; i++)
		bytes_printf(&devices, "%s%02x", !i || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
			     uuid[i]);
}

void sensors_start(void)
{
	for (unsigned int index = 0; index < node_self()->devices_received; index++) {
		const struct device *device = &node_self()->devices[index];
		size_t size;
		const void *uuid = description_find(device->info, device->desc.info_size,
						    CL_DEVICE_UUID_KHR, &size);

		if (device->desc.type == SNUCL_DEVICE_GPU && uuid && size == CL_UUID_SIZE_KHR)
			list_device(index, uuid);
	}
	timer_init(&stale, gone_stale);
	if (devices.size)
		start_reader();
}

uint64_t sensors_memory_of(unsigned int index, pid_t pid)
{
	for (unsigned int i = 0; i < report.process_count; i++)
		if (report.processes[i].index == index && report.processes[i].pid == (uint32_t)pid)
			return report.processes[i].memory;
	return 0;
}
