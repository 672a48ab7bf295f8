// SPDX-License-Identifier: MIT
#include "runtime/remote/encode.h"

#include <string.h>

#include "program/part.h"
#include "runtime/graph/command.h"
#include "runtime/plan/history.h"
#include "runtime/remote/build.h"
#include "runtime/remote/trace.h"

static void define_queue(struct worker *worker, const struct queue *queue)
{
	bool is_timed = queue->profiling || trace_enabled() || queue->device->member_count > 1;
	struct msg_queue message = { queue->object->id, is_timed, queue->out_of_order };

	if (object_introduce(queue->object, &worker->holder))
		link_post(worker_batch(worker), MSG_QUEUE, &message, sizeof(message));
}

static void define_memory(struct worker *worker, const struct memory *memory)
{
	const struct memory_layout *layout = &memory->layout;
	/* A buffer over an allocation may have sub-buffers, which no driver nests. */
	bool is_sub_buffer = memory->parent && !memory_is_image(memory);
	const struct memory *parent = is_sub_buffer ? memory->root : memory->parent;
	struct msg_memory message;

	if (!object_introduce(memory->object, &worker->holder))
		return;
	if (parent)
		define_memory(worker, parent);
	message = (struct msg_memory){
		.id = memory->object->id,
		.parent = parent ? parent->object->id : 0,
		.address = worker->has_shared_memory ? (uintptr_t)memory->address : 0,
		.origin = is_sub_buffer ? memory->box.offset : 0,
		.size = layout->size,
		.flags = layout->flags,
		.type = layout->type,
		.channel_order = layout->channel_order,
		.channel_type = layout->channel_type,
		.pixel_size = layout->pixel_size,
		.width = layout->width,
		.height = layout->height,
		.depth = layout->depth,
		.array_size = layout->array_size,
		.row_pitch = layout->row_pitch,
		.slice_pitch = layout->slice_pitch,
	};
	link_post(worker_batch(worker), MSG_MEMORY, &message, sizeof(message));
}

static void define_sampler(struct worker *worker, const struct sampler *sampler)
{
	struct msg_sampler message = { .id = sampler->object->id,
				       .normalized = sampler->normalized,
				       .addressing = sampler->addressing,
				       .filter = sampler->filter };

	if (object_introduce(sampler->object, &worker->holder))
		link_post(worker_batch(worker), MSG_SAMPLER, &message, sizeof(message));
}

static void define_arguments(struct worker *worker, const struct launch *launch)
{
	for (size_t i = 0; i < launch_argument_count(launch); i++) {
		const struct argument *argument = &launch->arguments[i];

		if (argument->kind == ARGUMENT_SAMPLER)
			define_sampler(worker, argument->sampler);
		else if (argument_is_memory(argument))
			define_memory(worker, argument->pointer ? argument->memory->root :
								  argument->memory);
	}
	for (size_t i = 0; i < launch->reached.count; i++)
		define_memory(worker, launch->reached.items[i]);
}

static void define_objects(struct worker *worker, const struct action *action)
{
	const struct operation *operation = action->operation;

	if (action->memory)
		define_memory(worker, action->memory);
	if (action->type == ACTION_LAUNCH)
		define_arguments(worker, &operation->launch);
	if (action->type == ACTION_FILL)
		define_memory(worker, operation->fill.to.memory);
	if (action->merge)
		define_memory(worker, action->merge->twin);
	if (action->source) {
		define_memory(worker, action->source);
	} else if (action->type == ACTION_COPY) {
		define_memory(worker, operation->copy.from.memory);
		define_memory(worker, operation->copy.to.memory);
	}
}

/* Drivers mishandle sub-buffers in copies (PoCL 3.1 crashes), so name the whole buffer. */
static struct task_place encode_place(const struct place *place, bool keep_view)
{
	struct task_place encoded = { place->memory->object->id, .row_pitch = place->row_pitch,
				      .slice_pitch = place->slice_pitch };
	uint64_t offset = place->box.offset;

	if (keep_view || !place->memory->parent || memory_is_image(place->memory)) {
		memcpy(encoded.origin, place->origin, sizeof(encoded.origin));
		return encoded;
	}
	encoded.memory = place->memory->root->object->id;
	encoded.origin[0] = place->row_pitch ? offset % place->row_pitch : offset;
	encoded.origin[1] = place->row_pitch ? offset / place->row_pitch : 0;
	return encoded;
}

static void put_copy(struct bytes *out, const struct copy *copy)
{
	const struct place *from = &copy->from, *to = &copy->to;
	/* A copy within one buffer may not change pitches, but one between its views may. */
	bool keep_views =
		from->memory->root == to->memory->root &&
		(from->row_pitch != to->row_pitch || from->slice_pitch != to->slice_pitch);
	struct task_copy body = { .from = encode_place(from, keep_views),
				  .to = encode_place(to, keep_views) };

	memcpy(body.region, copy->region, sizeof(body.region));
	put_field(out, &body, sizeof(body));
}

static void put_range_copy(struct bytes *out, const struct action *action)
{
	struct task_copy body = {
		.from = { action->source->object->id, .origin = { action->source_offset } },
		.to = { action->memory->object->id, .origin = { action->box.offset } },
		.region = { box_size(&action->box), 1, 1 },
	};

	put_field(out, &body, sizeof(body));
}

/* Of a buffer, only @range is filled. */
static void put_fill(struct bytes *out, const struct fill *fill, const struct box *range)
{
	struct task_fill body = { .to = encode_place(&fill->to, false) };

	memcpy(body.region, fill->region, sizeof(body.region));
	if (!memory_is_image(fill->to.memory)) {
		body.to.origin[0] = range->offset;
		body.region[0] = range->width;
	}
	put_field(out, &body, sizeof(body));
	put_blob(out, fill->pattern, fill->pattern_size);
}

static void put_object(struct bytes *out, const struct argument *argument)
{
	if (argument->pointer) {
		put_argument(out, ARGUMENT_POINTER,
			     argument->memory ? argument->memory->root->object->id : 0);
		put_u64(out, (uintptr_t)argument->pointer);
	} else if (argument->kind == ARGUMENT_SAMPLER) {
		put_argument(out, argument->kind, argument->sampler->object->id);
	} else {
		put_argument(out, argument->kind,
			     argument_is_memory(argument) ? argument->memory->object->id :
							    argument->size);
	}
}

/* As little local memory as may be, so that the answer is about the groups alone. */
static void put_stand_in(struct bytes *out, const struct argument *argument)
{
	put_argument(out, argument->kind,
		     argument->kind == ARGUMENT_IMAGE ? argument->memory->layout.type :
							argument->kind == ARGUMENT_LOCAL);
}

static void put_launch(struct bytes *out, const struct launch *launch,
		       const struct launch_geometry *geometry,
		       void (*put_other)(struct bytes *out, const struct argument *argument))
{
	struct task_launch body = {
		.program = launch->build->object.id,
		.kernel = launch->info - launch->build->kernels.kernels,
		.dimensions = geometry->dimensions,
	};

	put_field(out, &body, sizeof(body));
	for (unsigned int i = 0; i < geometry->dimensions; i++)
		put_field(out,
			  &(struct task_axis){ geometry->offset[i], geometry->global[i],
					       geometry->local[i] },
			  sizeof(struct task_axis));
	for (size_t i = 0; i < launch->info->limits.argument_count; i++) {
		const struct argument *argument = &launch->arguments[i];

		if (argument->kind == ARGUMENT_VALUE)
			put_value_argument(out, argument->value, argument->size);
		else
			put_other(out, argument);
	}
}

void encode_trial(struct bytes *out, const struct launch *launch)
{
	struct launch_geometry geometry = launch->geometry;

	/* One whole group, and what is left over of the last. */
	for (unsigned int i = 0; i < geometry.dimensions; i++) {
		geometry.offset[i] = 0;
		geometry.global[i] = geometry.local[i] + geometry.global[i] % geometry.local[i];
	}
	put_launch(out, launch, &geometry, put_stand_in);
}

static void put_reached(struct bytes *out, const struct launch *launch)
{
	for (size_t i = launch->info->limits.argument_count; i < launch_argument_count(launch); i++)
		if (launch->arguments[i].memory)
			put_argument(out, ARGUMENT_REACHED,
				     launch->arguments[i].memory->object->id);
	for (size_t i = 0; i < launch->reached.count; i++)
		put_argument(out, ARGUMENT_REACHED, launch->reached.items[i]->object->id);
}

static void put_whole(struct bytes *out, const struct launch *launch)
{
	put_launch(out, launch, &launch->geometry, put_object);
	put_reached(out, launch);
}

static void put_part(struct bytes *out, const struct launch *whole, const struct launch_part *part)
{
	struct launch launch = { whole->build->for_parts, whole->history->part_info,
				 *part->geometry, .arguments = whole->arguments };
	struct launch_geometry *geometry = &launch.geometry;
	uint64_t local = geometry->local[part->cut];

	part_offsets(part->first, geometry->global[part->cut] / local, part->cut,
		     geometry->dimensions, geometry->offset);
	geometry->global[part->cut] = part->count * local;
	geometry->dimensions = 3;
	put_launch(out, &launch, geometry, put_object);
	put_reached(out, whole);
}

static void put_move(struct bytes *out, const struct action *action)
{
	struct task_move move = { action->peer->id, action->memory ? action->memory->object->id : 0,
				  action->box };
	const struct merge *merge = action->merge;

	put_field(out, &move, sizeof(move));
	if (merge)
		put_field(out,
			  &(struct task_merge){ merge->twin->object->id, merge->twin_offset,
						merge->merger.combination, merge->merger.width },
			  sizeof(struct task_merge));
}

static void put_body(struct bytes *out, const struct action *action)
{
	const struct operation *operation = action->operation;

	if (action->part)
		put_part(out, &operation->launch, action->part);
	else if (action->type == ACTION_LAUNCH)
		put_whole(out, &operation->launch);
	else if (action->source)
		put_range_copy(out, action);
	else if (action->type == ACTION_COPY)
		put_copy(out, &operation->copy);
	else if (action->type == ACTION_FILL)
		put_fill(out, &operation->fill, &action->box);
	else if (action->type == ACTION_RESERVE)
		put_u64(out, action->memory->object->id);
	else if (action->peer)
		put_move(out, action);
}

void encode_task(struct worker *worker, const struct task *task, const struct draft *draft,
		 const struct action *action)
{
	static const enum task_op ops[] = {
		[ACTION_JOIN] = TASK_MARKER,	 [ACTION_SEND] = TASK_SEND,
		[ACTION_RECEIVE] = TASK_RECEIVE, [ACTION_COPY] = TASK_COPY,
		[ACTION_FILL] = TASK_FILL,	 [ACTION_LAUNCH] = TASK_LAUNCH,
		[ACTION_RESERVE] = TASK_RESERVE,
	};
	const struct command *command = draft->command;
	struct msg_task header = {
		.id = task->id,
		.queue = draft->queue ? draft->queue->object->id : 0,
		.op = ops[action->type],
		.status = draft->status,
		.dependencies = draft->dependencies.count,
	};
	const struct dependency *dependency;
	struct bytes *out;

	if (command && command->watched)
		header.flags |= TASK_WATCHED;
	if ((command && command->timed) || trace_enabled() || gauge_wants(task))
		header.flags |= TASK_TIMED;
	if (draft->queue)
		define_queue(worker, draft->queue);
	define_objects(worker, action);

	out = link_begin(worker_batch(worker), MSG_TASK);
	put_field(out, &header, sizeof(header));
	vector_for_each(dependency, &draft->dependencies)
		put_u64(out, dependency->task->id << DEPENDENCY_KIND_BITS | dependency->kind);
	put_body(out, action);
	link_end(&worker->link);
}
