// SPDX-License-Identifier: MIT
/* The worker's start and its loop. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/spin.h"
#include "worker/gpu_files.h"
#include "worker/memory.h"
#include "worker/program.h"
#include "worker/task.h"

/*
 * NVIDIA's driver calls back up to 20 ms after a command ends, and its own waits
 * keep a core busy. So a GPU is asked again after a share of the time waited.
 */
#define DOZE_SHARE 256
#define MIN_DOZE_NS 10000
#define MAX_DOZE_NS 10000000
#define TIMER_SLACK_NS 1000

struct worker worker;

static const char *device_selector;
static bool started;

void notice(const char *format, ...)
{
	va_list arguments;
	struct bytes *out;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	out = link_begin(worker.application, MSG_NOTICE);
	put_string(out, text);
	put_u64(out, !started);
	link_end(worker.application);
}

/* Only from a handler, where link_flush() would wait for its return. */
static __attribute__((noreturn)) void give_up(void)
{
	link_send(worker.application);
	_exit(EXIT_FAILURE);
}

/* No other thread exists yet, so the driver's will inherit this. */
static bool keep_to_cores(uint32_t first, uint32_t count)
{
	cpu_set_t cores;
	uint32_t unit = 0;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return false;
	for (int core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &cores) && unit++ - first >= count)
			CPU_CLR(core, &cores);
	return !sched_setaffinity(0, sizeof(cores), &cores);
}

/* The probe may have had a group that the job's user lacks. */
static void explain_missing_device(void)
{
	struct closed_file closed;

	if (gpu_files_find_closed(&closed))
		notice("user %u may not open %s, which GPUs of AMD and Intel need; add the user to the group %s on that node",
		       getuid(), closed.path, closed.group);
	else
		notice("the driver no longer offers the device %s; restart snucld on its node",
		       device_selector);
}

static void open_device(void)
{
	struct driver_device found;
	cl_uint alignment_bits = 0;
	cl_int error;

	driver_fit_to_affinity();
	if (!driver_open(device_selector, &found)) {
		explain_missing_device();
		give_up();
	}
	worker.device = found.device;
	worker.context = cl->clCreateContext(NULL, 1, &found.device, NULL, NULL, &error);
	if (error) {
		notice("the driver made no context: error %d", error);
		give_up();
	}
	cl->clGetDeviceInfo(found.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(alignment_bits),
			    &alignment_bits, NULL);
	worker.shares_memory = driver_shares_memory(found.device);
	worker.takes_addresses = driver_takes_addresses(found.device);
	worker.alignment = max_u64(alignment_bits / 8, sizeof(cl_long16));
}

static const message_handler serving_handlers[MSG_COUNT] = {
	[MSG_PEER] = on_peer,
	[MSG_PEER_LOST] = on_peer_lost,
	[MSG_QUEUE] = on_queue,
	[MSG_MEMORY] = on_memory,
	[MSG_SAMPLER] = on_sampler,
	[MSG_RELEASE] = on_release,
	[MSG_EVICT] = on_evict,
	[MSG_TASK] = on_task,
	[MSG_FORGET] = on_forget,
	[MSG_BUILD] = on_build,
	[MSG_GET_BINARY] = on_get_binary,
	[MSG_SUB_GROUP_INFO] = on_sub_group_info,
	[MSG_TRY_LAUNCH] = on_try_launch,
	[MSG_SURVEY] = on_survey,
	[MSG_ORDER_KERNELS] = on_order_kernels,
};

static bool on_hello(struct link *link, struct reader *body)
{
	const struct msg_hello *hello = take(body, struct msg_hello);

	if (!hello)
		return false;
	if (hello->version != PROTOCOL_VERSION) {
		notice("the worker speaks protocol %d and the library %u; install one release on all nodes",
		       PROTOCOL_VERSION, hello->version);
		give_up();
	}
	if (hello->units && !keep_to_cores(hello->first_unit, hello->units)) {
		notice("cannot keep to the cores of the sub-device: %m");
		give_up();
	}
	open_device();
	started = true;
	link->handlers = serving_handlers;
	return true;
}

/* Does all that needs no waiting, and returns whether anything ended. */
static bool advance(void)
{
	bool ended = lanes_poll();

	tasks_run();
	lanes_flush();
	surveys_note_load(lanes_are_busy());
	questions_collect();
	tasks_report();
	peers_flush();
	lanes_release_events();
	return ended;
}

/* Returns the timeout for the next look at the channels. */
static int rest(uint64_t active_at)
{
	uint64_t share = (monotonic_ns() - active_at) / DOZE_SHARE;

	if (worker.shares_memory || !lanes_are_busy())
		return lanes_arm() ? -1 : 0;
	fabric_doze(worker.fabric, (long)min_u64(max_u64(share, MIN_DOZE_NS), MAX_DOZE_NS));
	return 0;
}

/*
 * A CPU's driver may be waiting for this very core, and be done when it comes back. So what was
 * started after a pause is looked at before the channel is, unless other workers may be waiting.
 */
static void hand_over(struct spin *spin)
{
	if (worker.shares_memory && lanes_are_busy() && !peers_include_workers() && spin_on(spin))
		advance();
}

void serve(const char *selector)
{
	static const message_handler greeting_handlers[MSG_COUNT] = { [MSG_HELLO] = on_hello };
	struct spin spin = {};
	bool active = true;

	device_selector = selector;
	if (!output_capture() || !peers_start(greeting_handlers)) {
		fputs("snucl-worker: no connection to snucld, which must start this program\n",
		      stderr);
		exit(EXIT_FAILURE);
	}
	prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
	for (;;) {
		bool was_idle = !lanes_are_busy();

		active = peers_poll(active || spin_on(&spin) ? 0 : rest(spin.started_at));
		active |= advance();
		spin.is_for_gpu = !worker.shares_memory;
		if (active)
			spin_start(&spin);
		if (active && was_idle)
			hand_over(&spin);
	}
}
