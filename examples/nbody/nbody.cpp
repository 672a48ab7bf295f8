// SPDX-License-Identifier: MIT
/*
 * nbody [BODIES [STEPS]] lets a cloud of stars fall together. It is an ordinary SYCL program
 * with one queue.
 */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <sycl/sycl.hpp>

constexpr float TIME_STEP = 0.01f, SOFTENING = 0.01f;

struct point {
	float x, y, z;
};

struct cloud {
	int count;
	point *places, *speeds;
};

static point pull_on(const cloud &stars, point star)
{
	point pull = {};

	for (int i = 0; i < stars.count; i++) {
		point other = stars.places[i];
		float x = other.x - star.x, y = other.y - star.y, z = other.z - star.z;
		float nearness = sycl::rsqrt(x * x + y * y + z * z + SOFTENING);
		float strength = nearness * nearness * nearness;

		pull = { pull.x + x * strength, pull.y + y * strength, pull.z + z * strength };
	}
	return pull;
}

static point advanced(point from, point rate, float time)
{
	return { from.x + rate.x * time, from.y + rate.y * time, from.z + rate.z * time };
}

static void step(sycl::queue &queue, cloud stars, point *new_places)
{
	queue.parallel_for<class fall>(stars.count, [=](size_t i) {
		point pull = pull_on(stars, stars.places[i]);

		stars.speeds[i] = advanced(stars.speeds[i], pull, TIME_STEP / stars.count);
		new_places[i] = advanced(stars.places[i], stars.speeds[i], TIME_STEP);
	});
}

static double mean_radius(const cloud &stars)
{
	double sum = 0;

	for (const point *star = stars.places; star < stars.places + stars.count; star++)
		sum += std::hypot(star->x, star->y, star->z);
	return sum / stars.count;
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? atoi(argv[1]) : 32768, steps = argc > 2 ? atoi(argv[2]) : 20;

	if (argc > 3 || count < 1 || count > 1 << 24 || steps < 1) {
		fputs("Usage: nbody [BODIES [STEPS]], with 1 to 16777216 bodies\n", stderr);
		return 2;
	}
	sycl::queue queue(sycl::property::queue::in_order{});
	cloud stars = { count, sycl::malloc_shared<point>(count, queue), sycl::malloc_device<point>(count, queue) };
	point *spare = sycl::malloc_shared<point>(count, queue);
	std::mt19937 random;
	auto anywhere = [&] { return random() / 2147483648.0f - 1; };

	if (!stars.places || !stars.speeds || !spare) {
		fputs("nbody: the device has no room\n", stderr);
		return 1;
	}
	printf("%s\n", queue.get_device().get_info<sycl::info::device::name>().c_str());
	for (int i = 0; i < count; i++)
		stars.places[i] = { anywhere(), anywhere(), anywhere() };
	printf("%d bodies, mean radius %.6f\n", count, mean_radius(stars));
	queue.memset(stars.speeds, 0, count * sizeof(point));

	/* The first step also builds the kernel, and is not timed. */
	step(queue, stars, spare);
	std::swap(stars.places, spare);
	queue.wait();
	auto start = std::chrono::steady_clock::now();

	for (int i = 0; i < steps; i++) {
		step(queue, stars, spare);
		std::swap(stars.places, spare);
	}
	queue.wait();
	std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

	printf("%d more steps in %.2f s, mean radius %.6f\n", steps, time.count(), mean_radius(stars));
	for (point *memory : { stars.places, stars.speeds, spare })
		sycl::free(memory, queue);
}
