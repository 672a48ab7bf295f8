// SPDX-License-Identifier: MIT
/* snuclctl status: the nodes and their devices. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/tally.h"

static void add_rows(struct table *table, const struct view_node *node)
{
	const struct view_device *device;

	if (!node->devices.count)
		table_add(table, "%s\t%s\t%s\t-\t-\t-\t-\t-\t-\n", node->name,
			  node_state_word(node), node->status.address);
	vector_for_each(device, &node->devices)
		table_add(table, "%s\t%s\t%s\t%s\t%s%s\t%u\t%.1fG\t%u\t%s\n", node->name,
			  node_state_word(node), node->status.address, device->label,
			  device_transport_word(device), node->status.encrypted ? "+tls" : "",
			  device->desc.compute_units, (double)device->desc.memory / (1024 * MiB),
			  device->status.jobs, device->desc.name);
}

static void print_table(const struct view *view)
{
	const struct view_node *node;
	struct table table = { 0 };
	struct bytes notes = { 0 };

	table_add(&table, "NODE\tSTATE\tADDRESS\tDEVICE\tTRANSPORT\tUNITS\tMEMORY\tJOBS\tNAME\n");
	vector_for_each(node, &view->nodes) {
		add_rows(&table, node);
		if (node->problem.text[0])
			bytes_printf(&notes, "%s: %s\n", node->name, node->problem.text);
		if (node->status.rdma_problem.text[0])
			bytes_printf(&notes, "%s: %s\n", node->name,
				     node->status.rdma_problem.text);
		if (node->status.draining && node->status.why_draining[0])
			bytes_printf(&notes, "%s: draining: %s\n", node->name,
				     node->status.why_draining);
	}
	table_print(&table);
	if (notes.size)
		printf("\n%s", notes.data);
	bytes_free(&notes);
}

static void describe_device(json_object *object, const struct view_device *device)
{
	char file[32] = "";

	if (device->status.minor >= 0)
		snprintf(file, sizeof(file), "/dev/snucl/%d", device->status.minor);
	json_text(object, "device", device->label);
	json_text(object, "type", device_type_word(device));
	json_text(object, "name", device->desc.name);
	json_text(object, "vendor", device->desc.vendor);
	json_text(object, "file", file);
	json_text(object, "transport", device_transport_word(device));
	json_count(object, "compute_units", device->desc.compute_units);
	json_count(object, "memory_bytes", device->desc.memory);
	json_count(object, "jobs", device->status.jobs);
	describe_reading(object, &device->status.reading);
}

static void describe_node(json_object *object, const struct view_node *node)
{
	const struct view_device *device;
	json_object *devices;

	json_text(object, "node", node->name);
	json_text(object, "state", node_state_word(node));
	json_text(object, "address", node->status.address);
	json_flag(object, "self", node->status.is_self);
	json_flag(object, "encrypted", node->status.encrypted);
	json_text(object, "problem", node->problem.text);
	json_text(object, "rdma_problem", node->status.rdma_problem.text);
	json_text(object, "drain_reason", node->status.draining ? node->status.why_draining : "");
	devices = json_array(object, "devices");
	vector_for_each(device, &node->devices)
		describe_device(json_item(devices), device);
}

static void print_json(const struct view *view)
{
	json_object *top = must(json_object_new_object()), *nodes = json_array(top, "nodes");
	const struct view_node *node;

	vector_for_each(node, &view->nodes)
		describe_node(json_item(nodes), node);
	json_print(top);
}

int run_status(const struct invocation *invocation)
{
	struct view view;

	view_open(&view);
	if (invocation->json)
		print_json(&view);
	else
		print_table(&view);
	view_close(&view);
	return EXIT_SUCCESS;
}
