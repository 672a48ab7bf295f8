// SPDX-License-Identifier: MIT
/* $SNUCL_DEVICES: terms such as "gpu", "node1", "node1/gpu", "node1/gpu0" or "3". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/device.h"

static bool names_kind(const char *term, const struct snucl_device_desc *desc)
{
	char numbered[32];

	snprintf(numbered, sizeof(numbered), "%s%u", device_type_name(desc->type), desc->ordinal);
	return !strcasecmp(term, device_type_name(desc->type)) || !strcasecmp(term, numbered);
}

static bool matches(const char *term, const struct snucl_device_desc *desc, size_t index)
{
	size_t node_length = strlen(desc->node);

	if (!term[strspn(term, "0123456789")])
		return strtoull(term, NULL, 10) == index;
	if (!strcasecmp(term, "all") || !strcasecmp(term, desc->node) || names_kind(term, desc))
		return true;
	return !strncasecmp(term, desc->node, node_length) && term[node_length] == '/' &&
	       names_kind(term + node_length + 1, desc);
}

void select_devices(const char *selection, const cl_device_id *devices, size_t count,
		    struct device_list *chosen)
{
	bool *taken = must_zalloc(count * sizeof(*taken));
	char *terms = must_strdup(selection), *rest = terms, *term;

	while ((term = strtok_r(rest, ", \t\r\n", &rest))) {
		bool matched = false;

		for (size_t i = 0; i < count; i++) {
			if (!matches(term, &devices[i]->described->desc, i))
				continue;
			if (!taken[i])
				vector_push(chosen, devices[i]);
			matched = taken[i] = true;
		}
		if (!matched)
			log_line("SNUCL_DEVICES: \"%s\" matches no device; snuclctl lists them",
				 term);
	}
	free(terms);
	free(taken);
}
