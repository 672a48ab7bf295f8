// SPDX-License-Identifier: MIT
#include "program/analysis/scope.h"

static void widen(struct byte_range *range, struct byte_range other)
{
	if (range->start >= range->end)
		*range = other;
	else
		*range = (struct byte_range){ min_u64(range->start, other.start),
					      max_u64(range->end, other.end) };
}

/* What falls outside the buffer is the program's fault on any platform, and is left out. */
static void add_access(const struct scope_values *values, const struct scope_access *access,
		       uint64_t buffer_size, struct footprint *footprint)
{
	struct arc offset = values->arcs[access->offset];
	wide size = arc_bounds(values->arcs[access->size], false).high;
	struct bounds last_byte = { 0, buffer_size - 1 };
	struct byte_range range;
	struct arc bytes;

	bytes = arc_between(offset.start, (wide)offset.start + offset.span + size - 1, offset.bits);
	if (!size || !arc_meet(&bytes, arc_between(last_byte.low, last_byte.high, offset.bits)))
		return;
	last_byte = arc_bounds(bytes, false);
	range = (struct byte_range){ last_byte.low, min_u64(last_byte.high, buffer_size - 1) + 1 };
	if (last_byte.low >= buffer_size || arc_is_full(bytes))
		range = (struct byte_range){ 0, buffer_size };
	if (access->flags & ACCESS_READ)
		widen(&footprint->read, range);
	if (access->flags & ACCESS_WRITE)
		widen(&footprint->write, range);
}

static bool covers(const struct write_coverage *coverage, struct byte_range range)
{
	uint64_t before;

	do {
		before = range.start;
		for (unsigned int i = 0; i < coverage->count; i++)
			if (coverage->ranges[i].start <= range.start)
				range.start = max_u64(range.start, coverage->ranges[i].end);
	} while (range.start > before);
	return range.start >= range.end;
}

void analysis_footprint(const struct kernel_analysis *kernel, unsigned int index,
			const struct launch_geometry *geometry,
			const struct launch_argument *arguments, uint64_t buffer_size,
			struct footprint *footprint)
{
	const struct argument_analysis *argument;
	struct write_coverage coverage;
	struct scope_values values;

	*footprint = (struct footprint){ .read.end = buffer_size, .write.end = buffer_size };
	if (!kernel || index >= kernel->argument_count)
		return;
	*footprint = (struct footprint){ 0 };
	if (!buffer_size || !geometry->global[0] || !geometry->global[1] || !geometry->global[2])
		return;
	argument = &kernel->arguments[index];
	footprint->read.end = argument->whole & ACCESS_READ ? buffer_size : 0;
	footprint->write.end = argument->whole & ACCESS_WRITE ? buffer_size : 0;
	coverage.count = 0;
	values.geometry = geometry;
	values.arguments = arguments;
	for (uint32_t i = 0; i < argument->scope_count; i++) {
		values.scope = &argument->scopes[i];
		if (!scope_solve(&values))
			continue;
		if (values.scope->certain)
			scope_add_coverage(&values, &coverage);
		else
			for (unsigned int j = 0; j < values.scope->access_count; j++)
				add_access(&values, &values.scope->accesses[j], buffer_size,
					   footprint);
	}
	footprint->overwrites = footprint->write.start < footprint->write.end &&
				covers(&coverage, footprint->write);
}
