// SPDX-License-Identifier: MIT
/* snuclctl metrics: Prometheus's text format. Jobs are left out, as each would be a new series. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/tally.h"

struct metric {
	const char *name, *type, *help;
};

/* A negative value is one that is not known. */
#define UNKNOWN (-1.0)

static const struct metric node_metrics[] = {
	{ "node_up", "gauge", "Whether this node has a link to it." },
	{ "node_draining", "gauge", "Whether it takes no new jobs." },
	{ "node_answered", "gauge", "Whether its workers are counted here." },
};

static const struct metric device_metrics[] = {
	{ "device_compute_units", "gauge", "Compute units." },
	{ "device_memory_bytes", "gauge", "Global memory." },
	{ "device_workers", "gauge", "Workers on it." },
	{ "device_resident_bytes", "gauge", "Host memory of those workers." },
	{ "device_load_ratio", "gauge", "The share of time that a GPU ran kernels." },
	{ "device_temperature_celsius", "gauge", "A GPU's temperature." },
	{ "device_memory_used_bytes", "gauge", "A GPU's memory in use." },
	{ "device_received_bytes_total", "counter", "bytes_to_device in sysfs on its own node." },
	{ "device_sent_bytes_total", "counter", "bytes_from_device in sysfs on its own node." },
};

static const struct metric user_metrics[] = {
	{ "user_jobs", "gauge", "Jobs." },
	{ "user_workers", "gauge", "Workers." },
	{ "user_cpu_seconds", "gauge", "Processor time of the workers that are alive." },
	{ "user_resident_bytes", "gauge", "Host memory of the workers." },
	{ "user_gpu_bytes", "gauge", "GPU memory of the workers." },
};

static double node_value(const struct view_node *node, const struct view *view, size_t metric)
{
	struct order_entry like = { 0 };
	const struct order_entry *outcome;

	text_copy(like.node, sizeof(like.node), node->name);
	outcome = view_find_entry(view, &like);
	return (const double[ARRAY_SIZE(node_metrics)]){
		node->status.state == NODE_UP,
		node->status.draining,
		outcome && !outcome->error,
	}[metric];
}

static double device_value(const struct device_tally *row, size_t metric)
{
	const struct reading *reading = &row->device->status.reading;

	return (const double[ARRAY_SIZE(device_metrics)]){
		row->device->desc.compute_units,
		(double)row->device->desc.memory,
		row->use.workers,
		(double)row->use.memory,
		reading->flags & SNUCL_CONDITION_LOAD ? reading->load / 100.0 : UNKNOWN,
		reading->flags & SNUCL_CONDITION_TEMPERATURE ? reading->temperature : UNKNOWN,
		reading->flags & SNUCL_CONDITION_MEMORY_USED ? (double)reading->memory_used :
							       UNKNOWN,
		row->traffic ? (double)row->traffic->bytes_to_device : UNKNOWN,
		row->traffic ? (double)row->traffic->bytes_from_device : UNKNOWN,
	}[metric];
}

static double user_value(const struct user_tally *user, size_t metric)
{
	return (const double[ARRAY_SIZE(user_metrics)]){
		user->jobs,
		user->use.workers,
		(double)user->use.cpu_ms / 1000,
		(double)user->use.memory,
		(double)user->use.device_memory,
	}[metric];
}

static void print_heading(const struct metric *metric)
{
	printf("# HELP snucl_%s %s\n", metric->name, metric->help);
	printf("# TYPE snucl_%s %s\n", metric->name, metric->type);
}

/* @labels are names and plain values in turn, and then NULL. */
static void print_sample(const struct metric *metric, double value, const char *const *labels)
{
	if (value < 0)
		return;
	printf("snucl_%s{", metric->name);
	for (; *labels; labels += 2) {
		printf("%s=\"", labels[0]);
		for (const char *c = labels[1]; *c; c++)
			printf("%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
		fputs(labels[2] ? "\"," : "\"", stdout);
	}
	printf("} %.16g\n", value);
}

#define SAMPLE(metric, value, ...) \
	print_sample(metric, value, (const char *[]){ __VA_ARGS__, NULL })

static void print_devices(const struct tally *tally)
{
	static const struct metric info = { "device_info", "gauge", "What the device is." };
	const struct device_tally *row;

	print_heading(&info);
	vector_for_each(row, &tally->devices)
		SAMPLE(&info, 1, "node", row->node->name, "device", row->device->label, "name",
		       row->device->desc.name, "transport", device_transport_word(row->device));
	for (size_t i = 0; i < ARRAY_SIZE(device_metrics); i++) {
		print_heading(&device_metrics[i]);
		vector_for_each(row, &tally->devices)
			SAMPLE(&device_metrics[i], device_value(row, i), "node", row->node->name,
			       "device", row->device->label);
	}
}

int run_metrics(const struct invocation *invocation)
{
	const struct user_tally *user;
	const struct view_node *node;
	struct tally tally;
	struct view view;

	view_open(&view);
	view_ask_usage(&view);
	tally_up(&tally, &view, NULL, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(node_metrics); i++) {
		print_heading(&node_metrics[i]);
		vector_for_each(node, &view.nodes)
			SAMPLE(&node_metrics[i], node_value(node, &view, i), "node", node->name);
	}
	print_devices(&tally);
	for (size_t i = 0; i < ARRAY_SIZE(user_metrics); i++) {
		print_heading(&user_metrics[i]);
		vector_for_each(user, &tally.users)
			SAMPLE(&user_metrics[i], user_value(user, i), "user",
			       user_word(user->uid).text);
	}
	tally_free(&tally);
	view_close(&view);
	return EXIT_SUCCESS;
}
