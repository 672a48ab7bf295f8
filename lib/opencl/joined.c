// SPDX-License-Identifier: MIT
/* $SNUCL_AS_ONE: the one device that stands for several, and who its members are. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/device.h"
#include "runtime/plan/planner.h"

struct choice {
	const char *word;
	cl_ulong value;
};

struct joined_settings {
	cl_ulong wanted, type, one_members_units;
};

/* Leaves @value alone if the variable is unset or empty. @choices end with a NULL word. */
static bool read_choice(const char *variable, const struct choice *choices, cl_ulong *value,
			char reason[SNUCL_REASON_SIZE])
{
	const char *setting = getenv(variable);
	struct bytes words = {};

	if (!setting || !*setting)
		return true;
	for (const struct choice *choice = choices; choice->word; choice++) {
		if (!strcasecmp(setting, choice->word)) {
			*value = choice->value;
			return true;
		}
	}
	for (const struct choice *choice = choices; choice[1].word; choice++)
		bytes_printf(&words, "%s%s%s", choice->word, choice[2].word ? ", " : " or ",
			     choice[2].word ? "" : choice[1].word);
	snprintf(reason, SNUCL_REASON_SIZE, "%s is \"%.40s\", and must be %s", variable, setting,
		 words.data);
	bytes_free(&words);
	return false;
}

static bool read_settings(struct joined_settings *settings, char reason[SNUCL_REASON_SIZE])
{
	static const struct choice switches[] = { { "0", false }, { "1", true }, {} };
	static const struct choice types[] = { { "gpu", CL_DEVICE_TYPE_GPU },
					       { "cpu", CL_DEVICE_TYPE_CPU },
					       { "accelerator", CL_DEVICE_TYPE_ACCELERATOR },
					       {} };
	static const struct choice units[] = { { "sum", false }, { "member", true }, {} };

	if (!read_choice("SNUCL_AS_ONE", switches, &settings->wanted, reason))
		return false;
	return !settings->wanted ||
	       (read_choice("SNUCL_AS_ONE_TYPE", types, &settings->type, reason) &&
		read_choice("SNUCL_AS_ONE_UNITS", units, &settings->one_members_units, reason));
}

void device_put_name(struct bytes *text, cl_device_id device)
{
	const struct snucl_device_desc *desc = &device->described->desc;

	bytes_printf(text, "%s/%s%u", desc->node, device_type_name(desc->type), desc->ordinal);
}

/* The first of @devices that is like @device, which must be among them. */
static cl_device_id first_alike(const struct device_list *devices, cl_device_id device)
{
	cl_device_id *first = devices->items;

	while (!devices_are_alike(*first, device))
		first++;
	return *first;
}

/* Any GPU comes before any accelerator, and that before any CPU. */
struct capability {
	unsigned int rank;
	uint64_t cycles;
};

static bool have_one_name(cl_device_id a, cl_device_id b)
{
	return !strcmp(driver_text(a, CL_DEVICE_NAME), driver_text(b, CL_DEVICE_NAME));
}

/* A driver may report the clock of the moment, so the highest of that name counts. */
static struct capability capability_of(const struct device_list *devices, cl_device_id model,
				       uint64_t units)
{
	cl_device_type type = model->limits.type;
	cl_device_id *device;
	uint64_t clock = 1;

	vector_for_each(device, devices)
		if (have_one_name(*device, model))
			clock = max_u64(clock,
					driver_number(*device, CL_DEVICE_MAX_CLOCK_FREQUENCY));
	return (struct capability){ type & CL_DEVICE_TYPE_GPU ? 2 : !(type & CL_DEVICE_TYPE_CPU),
				    units * clock };
}

static bool exceeds(struct capability a, struct capability b)
{
	return a.rank != b.rank ? a.rank > b.rank : a.cycles > b.cycles;
}

static cl_device_id most_capable_model(const struct device_list *devices)
{
	struct capability most = {};
	cl_device_id *model, *device, best = devices->items[0];

	vector_for_each(model, devices) {
		uint64_t units = 0;

		vector_for_each(device, devices)
			units += devices_are_equal(*device, *model) ? (*device)->units : 0;
		if (exceeds(capability_of(devices, *model, units), most)) {
			best = *model;
			most = capability_of(devices, *model, units);
		}
	}
	return best;
}

/* That a device of the same name stays out would be a surprise, so it is always said. */
static void say_left_out(cl_device_id device, cl_device_id model)
{
	bool same_name = have_one_name(device, model);
	struct bytes line = {};

	if (!same_name && !log_enabled())
		return;
	device_put_name(&line, device);
	bytes_printf(&line, " is not joined, since %s from ",
		     same_name ? "its driver differs" : "it differs");
	device_put_name(&line, model);
	log_line("%s%s; SNUCL_DEVICES=all joins every device", line.data, same_name ? "'s" : "");
	bytes_free(&line);
}

/* Hosts' environments nearly always differ in something, which only makes further kinds. */
static void keep_most_capable_model(struct device_list *devices)
{
	cl_device_id model = most_capable_model(devices);
	size_t kept = 0;

	for (size_t i = 0; i < devices->count; i++) {
		if (devices_are_equal(devices->items[i], model))
			devices->items[kept++] = devices->items[i];
		else
			say_left_out(devices->items[i], model);
	}
	devices->count = kept;
}

/* Equals keep their order. */
static void sort_by_capability(struct device_list *devices)
{
	struct ranked {
		cl_device_id device;
		struct capability capability;
	} *sorted = must_zalloc(devices->count * sizeof(*sorted));

	for (size_t i = 0; i < devices->count; i++) {
		cl_device_id device = devices->items[i];
		struct capability own = capability_of(devices, device, device->units);
		size_t at = i;

		for (; at && exceeds(own, sorted[at - 1].capability); at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = (struct ranked){ device, own };
	}
	for (size_t i = 0; i < devices->count; i++)
		devices->items[i] = sorted[i].device;
	free(sorted);
}

/* Otherwise the same bytes would mean other things to them. */
static bool share_a_data_model(const struct device_list *members, char reason[SNUCL_REASON_SIZE])
{
	cl_device_id lead = members->items[0], *member;
	struct bytes names = {};

	vector_for_each(member, members) {
		if ((*member)->limits.address_bits == lead->limits.address_bits &&
		    driver_number(*member, CL_DEVICE_ENDIAN_LITTLE) ==
			    driver_number(lead, CL_DEVICE_ENDIAN_LITTLE))
			continue;
		device_put_name(&names, lead);
		bytes_printf(&names, " and ");
		device_put_name(&names, *member);
		snprintf(reason, SNUCL_REASON_SIZE,
			 "%s cannot be joined: they differ in address size or byte order",
			 names.data);
		bytes_free(&names);
		return false;
	}
	return true;
}

/* Takes over @members. */
static cl_device_id join(const struct device_list *members, const struct joined_settings *settings)
{
	cl_device_id joined = device_describe(describe_joined(members, settings->type)), *member;

	joined->members = *members;
	joined->kinds.count = 0;
	joined->units = 0;
	joined->member_units = CL_UINT_MAX;
	joined->limits.uneven_groups = true;
	vector_for_each(member, members) {
		if (first_alike(members, *member) == *member)
			vector_push(&joined->kinds, *member);
		joined->units += (*member)->units;
		joined->member_units = min_u64(joined->member_units, (*member)->units);
		joined->limits.uneven_groups &= (*member)->limits.uneven_groups;
	}
	if (settings->one_members_units)
		joined->units = joined->member_units;
	return joined;
}

bool join_devices(struct device_list *devices, bool selected, char reason[SNUCL_REASON_SIZE])
{
	struct joined_settings settings = {};
	cl_device_id joined;

	if (!read_settings(&settings, reason))
		return false;
	if (!settings.wanted || !devices->count)
		return true;
	if (!selected)
		keep_most_capable_model(devices);
	sort_by_capability(devices);
	if (!share_a_data_model(devices, reason))
		return false;
	joined = join(devices, &settings);
	*devices = (struct device_list){};
	vector_push(devices, joined);
	return true;
}

bool device_may_split(cl_device_id device)
{
	return device->members.count > 1 && runtime_planner()->split.mode != SPLIT_NEVER;
}
