// SPDX-License-Identifier: MIT
/* Finding devices and starting workers, by whichever backend this node has. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/internal.h"

int explain(char reason[SNUCL_REASON_SIZE], int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, SNUCL_REASON_SIZE, format, arguments);
	va_end(arguments);
	return err;
}

int device_list_add(struct device_list *list, const struct snucl_device_desc *desc,
		    const void *info, int minor)
{
	struct fabric_device *devices;
	void *copy;

	if (list->count == SNUCL_MAX_DEVICES)
		return -E2BIG;
	devices = reallocarray(list->devices, list->count + 1, sizeof(*devices));
	if (!devices)
		return -ENOMEM;
	list->devices = devices;
	copy = malloc(max_u64(desc->info_size, 1));
	if (!copy)
		return -ENOMEM;
	memcpy(copy, info, desc->info_size);
	devices[list->count++] = (struct fabric_device){ *desc, copy, .minor = minor };
	return 0;
}

static int compare_devices(const void *left, const void *right)
{
	const struct fabric_device *a = left, *b = right;

	if (a->desc.rank != b->desc.rank)
		return a->desc.rank < b->desc.rank ? -1 : 1;
	return (a->desc.index > b->desc.index) - (a->desc.index < b->desc.index);
}

int fabric_list_devices(struct fabric_device **devices, char reason[SNUCL_REASON_SIZE])
{
	const char *socket = secure_getenv("SNUCL_SOCKET");
	void *info = calloc(1, SNUCL_MAX_INFO_SIZE);
	struct device_list list = { 0 };
	int err;

	*devices = NULL;
	reason[0] = '\0';
	if (!info)
		err = -ENOMEM;
	else if ((!socket || !*socket) && module_present())
		err = module_list(&list, info, reason);
	else
		err = client_list(&list, info, reason);
	free(info);
	if (err) {
		fabric_free_devices(list.devices, list.count);
		if (!reason[0])
			explain(reason, err, "cannot list the devices: %s", strerror(-err));
		return err;
	}
	if (list.count)
		qsort(list.devices, list.count, sizeof(*list.devices), compare_devices);
	*devices = list.devices;
	return list.count;
}

void fabric_free_devices(struct fabric_device *devices, int count)
{
	for (int i = 0; i < count; i++)
		free(devices[i].info);
	free(devices);
}

int fabric_connect(const struct fabric_device *device, const uint8_t job[SNUCL_JOB_SIZE],
		   uint32_t worker, struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE])
{
	int err;

	reason[0] = '\0';
	if (device->minor >= 0)
		err = module_connect(device, job, worker, channel, reason);
	else
		err = client_connect(LOCAL_CONNECT, device, job, worker, channel, reason);
	if (err && !reason[0])
		explain(reason, err, "cannot start a worker on %s: %s", device->desc.node,
			strerror(-err));
	return err;
}

int fabric_rejoin(struct fabric_channel *broken, const struct fabric_device *device,
		  const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		  struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE])
{
	reason[0] = '\0';
	if (device->minor >= 0)
		return module_rejoin(broken, job, worker, channel, reason);
	return client_connect(LOCAL_REJOIN, device, job, worker, channel, reason);
}
