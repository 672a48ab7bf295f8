// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "daemon/config/config.h"
#include "daemon/module.h"

static int control = -1;
static bool listening;
static struct snucl_address addresses[CONFIG_MAX_LISTEN];
static unsigned int address_count;

static int call(unsigned long number, uintptr_t argument)
{
	int result = (int)TEMP_FAILURE_RETRY(ioctl(control, number, argument));

	return result < 0 ? -errno : result;
}

int module_open(void)
{
	int version;

	control = open(MODULE_CONTROL, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (control < 0)
		return -errno;
	version = call(SNUCL_IOC_VERSION, 0);
	if (version != SNUCL_ABI_VERSION)
		log_fatal(
			"snucl.ko has interface version %d and snucld needs %d; load the module of this release",
			version, SNUCL_ABI_VERSION);
	/* Added calls leave the version as it is, so try the newest. */
	if (call(SNUCL_CTL_COUNT_HELD, 0) == -ENOTTY)
		log_fatal(
			"the snucl.ko that is loaded is of an older release; run modprobe -r snucl, load this release's, and start snucld again");
	return 0;
}

void module_close(void)
{
	if (module_present())
		close(control);
}

bool module_present(void)
{
	return control >= 0;
}

int module_control(void)
{
	return control;
}

bool module_take_event(struct snucl_event *event)
{
	return !call(SNUCL_CTL_TAKE_EVENT, (uintptr_t)event);
}

void module_set_timeout(unsigned int seconds)
{
	int file = open("/sys/module/snucl/parameters/connect_timeout", O_WRONLY | O_CLOEXEC);

	/* One more, so that while we run it is our answer, with its reason, that ends the wait. */
	if (file < 0 || dprintf(file, "%u", seconds + 1) < 0)
		log_info("cannot set the module's connect_timeout: %s", strerror(errno));
	if (file >= 0)
		close(file);
}

int module_add_device(const struct snucl_device_desc *desc, const void *info)
{
	struct snucl_device_info device = { .desc = *desc, .info = (uintptr_t)info };

	return call(SNUCL_CTL_ADD_DEVICE, (uintptr_t)&device);
}

void module_remove_device(int minor)
{
	call(SNUCL_CTL_REMOVE_DEVICE, minor);
}

void module_set_condition(const struct snucl_condition *condition)
{
	call(SNUCL_CTL_SET_CONDITION, (uintptr_t)condition);
}

int module_create_channel(const struct snucl_channel_setup *setup)
{
	return call(SNUCL_CTL_CREATE_CHANNEL, (uintptr_t)setup);
}

void module_hang_up(uint64_t link, uint64_t id)
{
	struct snucl_channel_name name = { .link = link, .id = id };

	if (module_present())
		call(SNUCL_CTL_HANG_UP, (uintptr_t)&name);
}

bool module_worker_is_held(const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker)
{
	struct snucl_worker_name name = { .worker = worker };

	memcpy(name.job, job, sizeof(name.job));
	return call(SNUCL_CTL_COUNT_HELD, (uintptr_t)&name) > 0;
}

int module_answer(uint64_t id, int channel, int error, const char *reason)
{
	struct snucl_answer answer = { .id = id, .channel = channel, .error = error };

	text_copy(answer.reason, sizeof(answer.reason), reason);
	return call(SNUCL_CTL_ANSWER, (uintptr_t)&answer);
}

struct snucl_address module_address(const union address *address)
{
	struct snucl_address result = { 0 };

	memcpy(&result, address, address_size(address));
	return result;
}

int module_listen_rdma(const union address *address)
{
	struct snucl_address argument = module_address(address);
	int error = call(SNUCL_CTL_LISTEN_RDMA, (uintptr_t)&argument);

	if (!error)
		listening = true;
	addresses[address_count++] = argument;
	return error;
}

void module_listen_again(void)
{
	for (unsigned int i = 0; i < address_count; i++)
		if (!call(SNUCL_CTL_LISTEN_RDMA, (uintptr_t)&addresses[i]))
			listening = true;
}

bool module_listens_rdma(void)
{
	return listening;
}

bool module_reaches_by_rdma(const union address *address)
{
	struct snucl_address argument = module_address(address);

	return !call(SNUCL_CTL_PROBE_RDMA, (uintptr_t)&argument);
}
