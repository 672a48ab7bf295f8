// SPDX-License-Identifier: MIT
/* What doctor checks on every node, and between each two. */
#include <string.h>
#include <unistd.h>

#include "cli/ctl/doctor.h"
#include "cli/ctl/trial.h"

#define SURVEY_STEP_MS 100

/* Each type may have a driver of its own. */
static int try_devices(const struct view_node *node, struct reason *reason)
{
	const struct view_device *device;
	struct trial trial;
	int error = 0;

	vector_for_each(device, &node->devices) {
		cl_device_type type =
			device->desc.type == SNUCL_DEVICE_CPU ? CL_DEVICE_TYPE_CPU :
			device->desc.type == SNUCL_DEVICE_GPU ? CL_DEVICE_TYPE_GPU :
								CL_DEVICE_TYPE_ACCELERATOR;

		if (error || device->desc.ordinal)
			continue;
		error = trial_open(&trial, node->name, type, sizeof(uint32_t), reason) ?:
				trial_echo(&trial, 1, reason)			       ?:
				trial_compute(&trial, reason);
		trial_close(&trial);
	}
	return error;
}

/* A link shows only that the daemons can talk. A job also needs a worker and the data path. */
static void check_node(struct doctor *doctor, const struct view_node *node)
{
	struct reason reason;

	if (node->status.state != NODE_UP) {
		find(doctor, node->problem.text[0] ? FAULT : WARNING, "%s is %s: %s", node->name,
		     node_state_word(node),
		     node->problem.text[0] ? node->problem.text : "try again");
		return;
	}
	if (node->problem.text[0] && node != doctor->self)
		find(doctor, FAULT, "%s: %s", node->name, node->problem.text);
	if (node->status.draining)
		find(doctor, WARNING, "%s is draining; run snuclctl resume %s", node->name,
		     node->name);
	if (node->status.draining || !node->devices.count)
		return;
	if (try_devices(node, &reason))
		find(doctor, FAULT, "%s is up, but %s", node->name, reason.text);
	else
		find(doctor, GOOD, "%s runs a job", node->name);
}

static bool is_undecided(const struct order_entry *entry)
{
	return entry->peer.kind == USAGE_PEER && entry->peer.state < NODE_UP;
}

/* Waits for the links that @node has only begun to make. */
static struct order_entries survey(const struct doctor *doctor, const struct view_node *node)
{
	for (unsigned int steps = doctor->self->status.timeout * 1000 / SURVEY_STEP_MS;; steps--) {
		struct order_entries peers = view_give_order(
			&doctor->view, node->name, (struct order){ .verb = ORDER_SURVEY });
		const struct order_entry *entry;
		bool undecided = false;

		vector_for_each(entry, &peers)
			undecided |= is_undecided(entry);
		if (!undecided || !steps)
			return peers;
		vector_free(&peers);
		usleep(SURVEY_STEP_MS * 1000);
	}
}

static const struct order_entry *find_peer(const struct order_entries *peers, const char *name)
{
	const struct order_entry *entry;

	vector_for_each(entry, peers)
		if (entry->peer.kind == USAGE_PEER && !strcmp(entry->peer.name, name))
			return entry;
	return NULL;
}

/* A node may use a cluster that does not know it, and then need not list all of that. */
static bool check_list(struct doctor *doctor, const struct view_node *node,
		       const struct order_entries *peers)
{
	bool knows_us = find_peer(peers, doctor->self->name), sound = true;
	const struct order_entry *entry;
	const struct view_node *other;

	if (!knows_us && doctor->self->devices.count) {
		find(doctor, WARNING, "%s does not list %s, so its programs lack the devices here",
		     node->name, doctor->self->name);
		sound = false;
	}
	vector_for_each(other, &doctor->view.nodes) {
		if (other == doctor->self || find_peer(peers, other->name))
			continue;
		find(doctor, FAULT,
		     "%s does not list %s; give all nodes one list, and run snuclctl reload --all",
		     node->name, other->name);
		return false;
	}
	vector_for_each(entry, peers) {
		if (!knows_us || entry->peer.kind != USAGE_PEER ||
		    view_find_node(&doctor->view, entry->peer.name))
			continue;
		find(doctor, FAULT,
		     "%s lists %s and %s does not; give all nodes one list, and run snuclctl reload --all",
		     node->name, entry->peer.name, doctor->self->name);
		return false;
	}
	return sound;
}

/* A node that is not up from here has had its finding. */
static bool check_links(struct doctor *doctor, const struct view_node *node,
			const struct order_entries *peers)
{
	const struct view_node *other;
	bool sound = true;

	vector_for_each(other, &doctor->view.nodes) {
		const struct order_entry *entry = find_peer(peers, other->name);

		if (!entry || other->status.state != NODE_UP ||
		    (entry->peer.state == NODE_UP && !entry->reason.text[0]))
			continue;
		if (entry->peer.state == NODE_UP)
			find(doctor, WARNING, "from %s to %s: %s", node->name, other->name,
			     entry->reason.text);
		else
			find(doctor, FAULT, "%s cannot reach %s: %s", node->name, other->name,
			     entry->reason.text[0] ? entry->reason.text : "no answer yet");
		sound = false;
	}
	return sound;
}

static void check_pairs(struct doctor *doctor)
{
	const struct view_node *node;
	unsigned int count = 0;
	bool sound = true;

	vector_for_each(node, &doctor->view.nodes) {
		const struct order_entry *outcome;
		struct order_entries peers;

		if (node->status.state != NODE_UP)
			continue;
		count++;
		peers = survey(doctor, node);
		outcome = peers.count ? vector_last(&peers) : NULL;
		if (!outcome || outcome->error) {
			find(doctor, FAULT, "%s does not say whom it reaches: %s", node->name,
			     outcome ? outcome->reason.text : "its answer is lost");
			sound = false;
		} else {
			sound &= check_list(doctor, node, &peers);
			sound &= check_links(doctor, node, &peers);
		}
		vector_free(&peers);
	}
	if (sound && count > 1)
		find(doctor, GOOD,
		     "the %u nodes that are up agree on the list, and reach each other", count);
}

void check_cluster(struct doctor *doctor)
{
	const struct view_node *node;

	doctor->subject = "nodes";
	vector_for_each(node, &doctor->view.nodes)
		check_node(doctor, node);
	doctor->subject = "pairs";
	check_pairs(doctor);
}
