// SPDX-License-Identifier: MIT
/* The kernels of works.c. */

static uint stir(uint word, uint rounds)
{
	for (uint i = 0; i < rounds; i++)
		word = (word ^ word >> 15) * 1664525U + 1;
	return word;
}

kernel void gemm(global uint *c, global const uint *a, int side, global const uint *b)
{
	int column = get_global_id(0), row = get_global_id(1);
	uint sum = 0;

	for (int k = 0; k < side; k++)
		sum += a[row * side + k] * b[k * side + column];
	c[row * side + column] = sum;
}

/* What moves along a row leaves its sum as it is. */
kernel void stencil(global uint *to, global const uint *from, int rows)
{
	int width = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
	int at = y * width + x;
	uint sum = 7 * from[at];

	if (x > 0)
		sum += 2 * (from[at - 1] - from[at]);
	if (x + 1 < width)
		sum += 2 * (from[at + 1] - from[at]);
	if (y > 0)
		sum += 3 * from[at - width];
	if (y + 1 < rows)
		sum += 5 * from[at + width];
	to[at] = sum;
}

kernel void compute(global uint *results, global const uint *words, uint rounds)
{
	results[get_global_id(0)] = stir(words[get_global_id(0)], rounds);
}

kernel void scatter(global uint *results, global const uint *places, uint rounds)
{
	results[places[get_global_id(0)]] = stir(get_global_id(0) % 256, rounds);
}

kernel void histogram(global uint *bins, global const uint *words, uint rounds)
{
	atomic_inc(&bins[stir(words[get_global_id(0)], rounds) % 256]);
}

kernel void accumulate(global uint *sums, global const uint *words, uint factor)
{
	sums[get_global_id(0)] += factor * words[get_global_id(0)];
}
