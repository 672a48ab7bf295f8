// SPDX-License-Identifier: MIT
/* In both OpenCL C and C. Temperatures are integers, so the two agree exactly. */
#define HOTTEST 65535
#define HOT 57344
#define BINS 8

/* What flows into a cell from a neighbour. The hotter the two are, the better they conduct. */
static int inflow(int cell, int neighbour)
{
	return (neighbour - cell) * (512 + (neighbour + cell) / 256) / 4096;
}

#ifdef __OPENCL_VERSION__

kernel void diffuse(global const int *from, global int *to, int side)
{
	int x = get_global_id(0), y = get_global_id(1), at = y * side + x;
	int cell = from[at];

	if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
		cell += inflow(cell, from[at - 1]) + inflow(cell, from[at + 1]) +
			inflow(cell, from[at - side]) + inflow(cell, from[at + side]);
	to[at] = cell;
}

kernel void histogram(global const int *plate, global int *bins, int side)
{
	int cell = plate[get_global_id(1) * side + get_global_id(0)];

	atomic_inc(&bins[cell * BINS / (HOTTEST + 1)]);
}

/* The list's first word is its length. */
kernel void list_hot(global const int *plate, global int *list, int side)
{
	int at = get_global_id(1) * side + get_global_id(0);

	if (plate[at] >= HOT)
		list[1 + atomic_inc(list)] = at;
}

#endif
