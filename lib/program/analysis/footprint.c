// SPDX-License-Identifier: MIT
/* Turns the accesses of each scope into boxes. */
#include "program/analysis/coverage.h"

struct collector {
	struct scope_values values;
	struct scope_sums sums;
	struct coverage coverage;
	/* The argument points @start bytes into its buffer. */
	uint64_t start, buffer_size;
	/* Exact for a certain scope; otherwise it may take in more than is added. */
	struct byte_set *set;
};

/* @size bytes from each value of the node @offset. */
struct run {
	uint16_t offset;
	uint64_t size;
};

static void add_box(struct collector *collector, const struct box *box)
{
	if (collector->values.scope->certain)
		byte_set_add_exactly(collector->set, box);
	else
		byte_set_add(collector->set, box);
}

/* @count of the slices of @box, or of its rows if it has one slice. */
static struct box layers(const struct box *box, uint64_t count)
{
	struct stride strides[] = { { 1, box->width },
				    { box->row_pitch, box->rows },
				    { box->slice_pitch, box->slices } };
	struct box part;

	strides[box->slices > 1 ? 2 : 1].count = count;
	box_around_strides(&part, 0, strides, ARRAY_SIZE(strides));
	return part;
}

/* Adds what lies from @low to before @high of @box, were it at @offset, which may be negative. */
static void add_clipped(struct collector *collector, struct box box, int64_t offset, int64_t low,
			int64_t high)
{
	int64_t end = offset + (int64_t)box_end(&box), pitch, thickness, first, last;
	struct box layer;

	if (end <= low || offset >= high)
		return;
	if (box.rows == 1) {
		offset = offset < low ? low : offset;
		box = box_of_range(0, (end < high ? end : high) - offset);
	}
	if (box.rows == 1 || (offset >= low && end <= high)) {
		box.offset = offset;
		add_box(collector, &box);
		return;
	}
	layer = layers(&box, 1);
	thickness = (int64_t)box_end(&layer);
	pitch = (int64_t)(box.slices > 1 ? box.slice_pitch : box.row_pitch);
	/* The layers from @first to before @last are whole. */
	first = offset < low ? (low - offset + pitch - 1) / pitch : 0;
	last = ((end < high ? end : high) - offset - thickness + pitch) / pitch;
	if (first > 0)
		add_clipped(collector, layer, offset + (first - 1) * pitch, low, high);
	if (first < last)
		add_clipped(collector, layers(&box, last - first), offset + first * pitch, low,
			    high);
	if (first <= last && end > high)
		add_clipped(collector, layer, offset + last * pitch, low, high);
}

/*
 * The first and last byte, or false if there is none. What falls outside the
 * buffer is the program's fault on any platform, and is left out.
 */
static bool find_interval(struct arc offset, uint64_t size, uint64_t buffer_size,
			  struct bounds *interval)
{
	struct arc bytes =
		arc_between(offset.start, (wide)offset.start + offset.span + size - 1, offset.bits);

	if (!size || !arc_meet(&bytes, arc_between(0, buffer_size - 1, offset.bits)))
		return false;
	*interval = arc_bounds(bytes, false);
	interval->high = min_u64(interval->high, buffer_size - 1);
	if (interval->low >= buffer_size || arc_is_full(bytes))
		*interval = (struct bounds){ 0, buffer_size - 1 };
	return true;
}

static void add_run(struct collector *collector, struct run run)
{
	struct linear sum = collector->sums.nodes[run.offset];
	struct arc offset = collector->values.arcs[run.offset];
	bool certain = collector->values.scope->certain;
	struct bounds interval, starts;
	struct box box;

	sum.constant += collector->start;
	if (!arc_is_full(offset))
		offset.start = (offset.start + collector->start) & bits_mask(offset.bits);
	if (!find_interval(offset, run.size, collector->buffer_size, &interval))
		return;
	if (!offset.undefined && run.size <= BYTE_SET_MAX_END &&
	    linear_unwrap(&collector->sums, &sum, offset.bits,
			  (struct bounds){ interval.low - run.size + 1, interval.high }, &starts)) {
		if (linear_box(&collector->sums, &sum, run.size, &box) || !certain)
			add_clipped(collector, box, (int64_t)starts.low, (int64_t)interval.low,
				    (int64_t)interval.high + 1);
	} else if (!certain) {
		box = box_of_range(interval.low, interval.high - interval.low + 1);
		add_box(collector, &box);
	}
}

static int64_t constant_of(const struct collector *collector, struct run run)
{
	return sign_extend(collector->sums.nodes[run.offset].constant,
			   collector->values.arcs[run.offset].bits);
}

/* Lists the accesses of one direction, in the order of their offsets' constants. */
static unsigned int list_runs(const struct collector *collector, unsigned int direction,
			      struct run *runs)
{
	const struct scope *scope = collector->values.scope;
	unsigned int count = 0;

	for (const struct scope_access *access = scope->accesses;
	     access < scope->accesses + scope->access_count; access++) {
		struct arc size = collector->values.arcs[access->size];
		struct run run = { access->offset, arc_bounds(size, false).high };
		unsigned int at = count;

		if (!(access->flags & direction))
			continue;
		if (scope->certain &&
		    (size.span || !coverage_is_complete(&collector->coverage,
							&collector->sums.nodes[run.offset])))
			continue;
		for (; at && constant_of(collector, runs[at - 1]) > constant_of(collector, run);
		     at--)
			runs[at] = runs[at - 1];
		runs[at] = run;
		count++;
	}
	return count;
}

/* Makes neighbours such as out[2 * i] and out[2 * i + 1] one run. Those taken get the size 0. */
static void take_neighbours(const struct collector *collector, struct run *run,
			    const struct run *end)
{
	for (struct run *next = run + 1; next < end && run->size <= BYTE_SET_MAX_END; next++) {
		uint64_t distance =
			(uint64_t)constant_of(collector, *next) - constant_of(collector, *run);

		if (distance > run->size)
			return;
		if (next->size > BYTE_SET_MAX_END ||
		    collector->values.arcs[next->offset].bits !=
			    collector->values.arcs[run->offset].bits ||
		    !linear_same_terms(&collector->sums.nodes[run->offset],
				       &collector->sums.nodes[next->offset]))
			continue;
		run->size = max_u64(run->size, distance + next->size);
		next->size = 0;
	}
}

static void add_accesses(struct collector *collector, unsigned int direction, struct byte_set *set)
{
	struct run runs[SCOPE_MAX_ACCESSES];
	unsigned int count = list_runs(collector, direction, runs);

	collector->set = set;
	for (struct run *run = runs; run < runs + count; run++) {
		if (!run->size)
			continue;
		take_neighbours(collector, run, runs + count);
		add_run(collector, *run);
	}
}

static void derive_sums(struct collector *collector)
{
	struct progression left;

	for (unsigned int i = 0; i < collector->values.scope->node_count; i++) {
		linear_derive(&collector->sums, &collector->values, i);
		if (collector->sums.nodes[i].count > 1 &&
		    linear_is_cut(&collector->sums, i, collector->values.arcs[i], &left))
			linear_cut(&collector->sums, i, &left);
	}
}

static void add_scope(struct collector *collector, struct footprint *footprint)
{
	if (!scope_solve(&collector->values))
		return;
	if (!collector->values.scope->certain) {
		derive_sums(collector);
		add_accesses(collector, ACCESS_READ, &footprint->read);
		add_accesses(collector, ACCESS_WRITE, &footprint->write);
	} else if (coverage_prove(&collector->coverage, &collector->values, &collector->sums)) {
		add_accesses(collector, ACCESS_WRITE, &footprint->overwritten);
	}
}

static void set_whole(struct footprint *footprint, unsigned int directions, uint64_t buffer_size)
{
	footprint->read.boxes[0] = footprint->write.boxes[0] = box_of_range(0, buffer_size);
	footprint->read.count = buffer_size && directions & ACCESS_READ;
	footprint->write.count = buffer_size && directions & ACCESS_WRITE;
	footprint->overwritten.count = 0;
	footprint->read.overflows = footprint->write.overflows = 0;
	footprint->overwritten.overflows = 0;
}

void analysis_footprint(const struct kernel_analysis *kernel, unsigned int index,
			const struct launch_geometry *geometry,
			const struct launch_argument *arguments, uint64_t buffer_size,
			struct footprint *footprint)
{
	const struct argument_analysis *argument;
	struct collector collector;

	if (!kernel || index >= kernel->argument_count + kernel->inner_count ||
	    buffer_size > BYTE_SET_MAX_END) {
		set_whole(footprint, ACCESS_READ | ACCESS_WRITE, buffer_size);
		return;
	}
	if (!buffer_size || !geometry->global[0] || !geometry->global[1] || !geometry->global[2]) {
		set_whole(footprint, 0, buffer_size);
		return;
	}
	argument = &kernel->arguments[index];
	set_whole(footprint, argument->whole, buffer_size);
	collector.values.geometry = geometry;
	collector.values.arguments = arguments;
	collector.start = arguments[index].offset;
	collector.buffer_size = buffer_size;
	for (uint32_t i = 0; i < argument->scope_count; i++) {
		collector.values.scope = &argument->scopes[i];
		add_scope(&collector, footprint);
	}
}
