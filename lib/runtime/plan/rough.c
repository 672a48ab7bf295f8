// SPDX-License-Identifier: MIT
#include "runtime/plan/rough.h"

#include "runtime/plan/history.h"
#include "runtime/plan/planner.h"

#define FEW_ITEMS (256 * KiB)

static bool keeps_to(const struct argument *argument, const struct holder *lead)
{
	const struct memory *root = argument->memory->root;

	return !root->address && replicas_are_only_on(root, lead);
}

bool rough_may_do(const struct launch *launch, const struct device *device)
{
	const struct holder *lead = device->members[device_lead(device)];

	if (lead->planner->sharing || launch->reached.count || device_must_split(device) ||
	    history_predict(launch) >= SHORTEST_SPLIT)
		return false;
	for (size_t i = 0; i < launch_argument_count(launch); i++)
		if (argument_is_memory(&launch->arguments[i]) &&
		    !keeps_to(&launch->arguments[i], lead))
			return false;
	return true;
}

bool launch_is_surely_short(const struct launch *launch)
{
	const struct kernel_conduct *conduct = launch->history->conduct;
	const uint64_t *global = launch->geometry.global;

	return conduct && conduct->is_brief && global[0] * global[1] * global[2] <= FEW_ITEMS;
}

void rough_refine(struct command *command)
{
	const struct operation *rough = command->operation;

	if (!rough->launch.is_rough)
		return;
	command->operation = launch_refine(&rough->launch);
	operation_put(rough);
}

void rough_reconsider(struct command *command)
{
	const struct launch *launch = &command->operation->launch;

	if (launch->is_rough && !rough_may_do(launch, command->queue->device))
		rough_refine(command);
}
