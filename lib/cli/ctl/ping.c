// SPDX-License-Identifier: MIT
/* snuclctl ping: what a program here gets from a node's first device. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/ctl/trial.h"
#include "cli/ctl/view.h"

#define DEFAULT_COUNT 200
#define DEFAULT_SIZE_MIB 64

struct ping {
	unsigned int count;
	size_t size;
	double least_us, median_us, most_us;
	double to_per_s, from_per_s;
};

static int compare_times(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int time_round_trips(struct ping *ping, struct trial *trial, struct reason *reason)
{
	double *times = must(calloc(ping->count, sizeof(*times)));
	/* The first starts the worker. */
	int error = trial_echo(trial, 0, reason);

	for (unsigned int i = 0; !error && i < ping->count; i++) {
		uint64_t start = monotonic_ns();

		error = trial_echo(trial, i + 1, reason);
		times[i] = (double)(monotonic_ns() - start) / 1e3;
	}
	qsort(times, ping->count, sizeof(*times), compare_times);
	ping->least_us = times[0];
	ping->median_us = times[ping->count / 2];
	ping->most_us = times[ping->count - 1];
	free(times);
	return error;
}

static double rate_since(uint64_t start_ns, size_t size)
{
	return (double)size * 1e9 / (double)max_u64(monotonic_ns() - start_ns, 1);
}

static int time_transfers(struct ping *ping, struct trial *trial, struct reason *reason)
{
	uint32_t *sent = must(malloc(ping->size)), *received = must(malloc(ping->size));
	int error = 0;

	/* The first pass pays for page faults at both ends. */
	for (uint32_t pass = 0; !error && pass < 2; pass++) {
		uint64_t start;

		for (size_t i = 0; i < ping->size / sizeof(*sent); i++)
			sent[i] = i + pass;
		start = monotonic_ns();
		error = trial_write(trial, sent, ping->size, reason);
		ping->to_per_s = rate_since(start, ping->size);
		start = monotonic_ns();
		if (!error)
			error = trial_read(trial, received, ping->size, reason);
		ping->from_per_s = rate_since(start, ping->size);
		if (!error && memcmp(sent, received, ping->size) != 0)
			error = explain(reason, EIO, "the bytes came back changed");
	}
	free(sent);
	free(received);
	return error;
}

static void print_json(const struct ping *ping, const struct view_node *node,
		       const struct view_device *device)
{
	json_object *top = must(json_object_new_object());

	json_text(top, "node", node->name);
	json_text(top, "device", device->label);
	json_text(top, "transport", device_transport_word(device));
	json_flag(top, "encrypted", node->status.encrypted);
	json_count(top, "round_trips", ping->count);
	json_real(top, "least_us", ping->least_us);
	json_real(top, "median_us", ping->median_us);
	json_real(top, "most_us", ping->most_us);
	json_count(top, "bytes", ping->size);
	json_real(top, "bytes_to_device_per_s", ping->to_per_s);
	json_real(top, "bytes_from_device_per_s", ping->from_per_s);
	json_print(top);
}

static void print_text(const struct ping *ping, const struct view_node *node,
		       const struct view_device *device)
{
	printf("%s/%s over %s%s\n", node->name, device->label, device_transport_word(device),
	       node->status.encrypted ? "+tls" : "");
	printf("%u round trips: least %.0f us, median %.0f us, most %.0f us\n", ping->count,
	       ping->least_us, ping->median_us, ping->most_us);
	printf("%zu MiB: %.1f MB/s to it, %.1f MB/s from it\n", ping->size / MiB,
	       ping->to_per_s / 1e6, ping->from_per_s / 1e6);
}

int run_ping(const struct invocation *invocation)
{
	struct ping ping = {
		.count = invocation->count ? invocation->count : DEFAULT_COUNT,
		.size = (invocation->size_mib ? invocation->size_mib : DEFAULT_SIZE_MIB) * MiB,
	};
	const struct view_node *node;
	struct reason reason;
	struct trial trial;
	struct view view;
	bool failed;

	view_open(&view);
	node = view_need_node(&view, invocation->words[0]);
	if (!node->devices.count || node->status.draining)
		log_fatal("%s is %s and offers no device%s%s", node->name, node_state_word(node),
			  node->problem.text[0] ? ": " : "", node->problem.text);
	failed = trial_open(&trial, node->name, CL_DEVICE_TYPE_ALL, ping.size, &reason) ||
		 time_round_trips(&ping, &trial, &reason) || time_transfers(&ping, &trial, &reason);
	trial_close(&trial);
	if (failed)
		log_error("%s: %s", node->name, reason.text);
	else if (invocation->json)
		print_json(&ping, node, node->devices.items);
	else
		print_text(&ping, node, node->devices.items);
	view_close(&view);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
