// SPDX-License-Identifier: MIT
#include <errno.h>
#include <hwloc.h>
#include <string.h>

#include "daemon/config/topology.h"

static int load(hwloc_topology_t *topology, struct reason *reason)
{
	if (hwloc_topology_init(topology))
		log_fatal("out of memory");
	/* That component visits every core in turn, and adds nothing that we use. */
	hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
	hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
						    HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
	if (hwloc_topology_load(*topology)) {
		int error = explain(reason, EIO, "hwloc cannot read this machine's topology: %s",
				    strerror(errno));

		hwloc_topology_destroy(*topology);
		return error;
	}
	return 0;
}

static void to_cpu_set(cpu_set_t *set, hwloc_const_cpuset_t cores)
{
	CPU_ZERO(set);
	for (unsigned int core = 0; core < CPU_SETSIZE; core++)
		if (hwloc_bitmap_isset(cores, core))
			CPU_SET(core, set);
}

/* A NUMA node of memory alone has no cores, or those of another. */
static void add_group(struct config *config, hwloc_const_cpuset_t cores)
{
	cpu_set_t group, shared;

	to_cpu_set(&group, cores);
	for (unsigned int i = 0; i < config->group_count; i++) {
		CPU_AND(&shared, &group, &config->groups[i]);
		if (CPU_COUNT(&shared))
			return;
	}
	if (CPU_COUNT(&group) && config->group_count < CONFIG_MAX_GROUPS)
		config->groups[config->group_count++] = group;
}

static int check_groups(const struct config *config, hwloc_const_cpuset_t usable,
			struct reason *reason)
{
	char list[128];

	hwloc_bitmap_list_snprintf(list, sizeof(list), usable);
	for (unsigned int i = 0; i < config->group_count; i++)
		for (unsigned int core = 0; core < CPU_SETSIZE; core++)
			if (CPU_ISSET(core, &config->groups[i]) &&
			    !hwloc_bitmap_isset(usable, core))
				return explain(
					reason, EINVAL,
					"cpus names core %u, which is not available here; choose from %s",
					core, list);
	return 0;
}

int topology_fill_groups(struct config *config, struct reason *reason)
{
	hwloc_topology_t topology;
	hwloc_obj_t numa = NULL;
	int error = load(&topology, reason);

	if (error)
		return error;
	if (config->cpus == CPUS_LISTED)
		error = check_groups(config, hwloc_topology_get_topology_cpuset(topology), reason);
	else if (config->cpus == CPUS_MACHINE)
		add_group(config, hwloc_topology_get_topology_cpuset(topology));
	else if (config->cpus == CPUS_NUMA)
		while ((numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa)))
			add_group(config, numa->cpuset);
	hwloc_topology_destroy(topology);
	return error;
}

int topology_list_cores(unsigned int cores[CPU_SETSIZE], struct reason *reason)
{
	hwloc_topology_t topology;
	hwloc_obj_t core = NULL;
	int count = 0, error = load(&topology, reason);

	if (error)
		return error;
	while ((core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, core)))
		if (core->os_index < CPU_SETSIZE)
			cores[count++] = core->os_index;
	hwloc_topology_destroy(topology);
	return count ? count :
		       explain(reason, ERANGE, "no core below %d is available", CPU_SETSIZE);
}
