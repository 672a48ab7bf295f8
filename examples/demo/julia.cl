// SPDX-License-Identifier: MIT
/*
 * A Julia set, in both OpenCL C and C. All arithmetic is fixed point, so every
 * device and the host agree to the last bit.
 */
#define WIDTH 1280
#define HEIGHT 720

#define POINT 24
#define ONE (1L << POINT)
#define C_REAL (-7455 * ONE / 10000)
#define C_IMAGINARY (1130 * ONE / 10000)
#define MAX_STEPS 600

/* In 256ths, of a positive number. */
static int logarithm(long value)
{
	int result = 16;

	for (; value >= 1L << 17; value >>= 1)
		result++;
	for (; value < 1L << 16; value <<= 1)
		result--;
	for (int bit = 0; bit < 8; bit++) {
		value = value * value >> 16;
		result = result * 2 + (int)(value >> 17);
		value >>= value >> 17;
	}
	return result;
}

/* Runs from night blue through white to amber and back, once in 2048 steps. */
static uint colour(int position)
{
	const uint stops[8] = { 0x140603, 0x4d1c08, 0xb86a14, 0xf0d496,
				0xf0fcff, 0x46c4ff, 0x1460d2, 0x28104b };
	uint from = stops[(position >> 8) & 7], to = stops[((position >> 8) + 1) & 7];
	uint weight = position & 255, result = 0;

	for (int shift = 0; shift < 24; shift += 8)
		result |=
			(((from >> shift & 255) * (256 - weight) + (to >> shift & 255) * weight) >>
			 8)
			<< shift;
	return result;
}

/* There are two samples to a pixel, each way. */
static uint sample(int column, int row)
{
	long x = (column - WIDTH) * ONE * 8 / 5 / WIDTH;
	long y = (HEIGHT - row) * ONE * 8 / 5 / WIDTH;

	for (int step = 0; step < MAX_STEPS; step++) {
		long xx = x * x >> POINT, yy = y * y >> POINT;

		if (xx + yy > 64 * ONE) {
			/* How far it overshot gives the fraction of a step. */
			int overshoot = logarithm(logarithm(xx + yy) - POINT * 256) - 10 * 256;

			return colour(logarithm((step + 32) * 256 - overshoot) * 2 - 13 * 512);
		}
		y = (x * y >> (POINT - 1)) + C_IMAGINARY;
		x = xx - yy + C_REAL;
	}
	return colour(0);
}

/* Gives an opaque RGBA pixel. */
static uint blend(uint a, uint b, uint c, uint d)
{
	uint outer = (a & 0xff00ff) + (b & 0xff00ff) + (c & 0xff00ff) + (d & 0xff00ff);
	uint green = (a & 0xff00) + (b & 0xff00) + (c & 0xff00) + (d & 0xff00);

	return 0xff000000 | (outer >> 2 & 0xff00ff) | (green >> 2 & 0xff00);
}

#ifdef __OPENCL_VERSION__
kernel void draw(global uint *samples, int first_row)
{
	int column = get_global_id(0), row = get_global_id(1);

	samples[row * 2 * WIDTH + column] = sample(column, 2 * first_row + row);
}

kernel void smooth(global const uint *samples, global uint *pixels)
{
	int column = get_global_id(0), row = get_global_id(1);
	global const uint *above = samples + row * 4 * WIDTH + column * 2;
	global const uint *below = above + 2 * WIDTH;

	pixels[row * WIDTH + column] = blend(above[0], above[1], below[0], below[1]);
}
#endif
