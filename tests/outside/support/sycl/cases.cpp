// SPDX-License-Identifier: MIT
/*
 * cases MEMORY [CASE]... runs SYCL kernels on "device", "shared" or "host" memory, and prints a
 * digest of each case's result. Steps alternate between the platform's first and last device.
 */
#include <cmath>
#include <cstdio>
#include <sycl/sycl.hpp>
#include <vector>

using words = std::vector<unsigned int>;

/* Prime, so that DPC++ rounds the range up and launches a wrapper kernel. */
constexpr size_t COUNT = 65537;
constexpr size_t SIDE = 256, ROWS = 1027, GROUP = 64;

static sycl::usm::alloc kind;
static std::vector<sycl::queue> queues;

/* A device's own memory is copied to where the next step runs; the other kinds are just used. */
template <typename T> class array {
	size_t count, home = 0;
	T *items;

public:
	explicit array(size_t count) : count(count), items(sycl::malloc<T>(count, queues[0], kind))
	{
		if (!items)
			throw std::bad_alloc();
		queues[0].memset(items, 0, count * sizeof(T)).wait();
	}

	array(const array &) = delete;

	~array()
	{
		sycl::free(items, queues[home]);
	}

	T *on(size_t queue)
	{
		if (kind == sycl::usm::alloc::device && queue != home) {
			T *moved = sycl::malloc_device<T>(count, queues[queue]);

			queues[queue].copy(items, moved, count).wait();
			sycl::free(items, queues[home]);
			items = moved;
		}
		home = queue;
		return items;
	}

	std::vector<T> result()
	{
		std::vector<T> copy(count);

		if (kind == sycl::usm::alloc::device)
			queues[home].copy(items, copy.data(), count).wait();
		else
			std::copy(items, items + count, copy.begin());
		return copy;
	}

	void set(size_t index, T value)
	{
		if (kind == sycl::usm::alloc::device)
			queues[home].copy(&value, items + index, 1).wait();
		else
			items[index] = value;
	}
};

static void scramble(array<unsigned int> &numbers, size_t count)
{
	unsigned int *to = numbers.on(0);

	queues[0].parallel_for<class scrambling>(count, [=](size_t i) { to[i] = i * 2654435761u >> 7; }).wait();
}

static words turns()
{
	array<unsigned int> numbers(COUNT);

	scramble(numbers, COUNT);
	for (unsigned int step = 1; step < 5; step++) {
		unsigned int *at = numbers.on(step % 2);

		numbers.set(step * 1000, step);
		queues[step % 2].parallel_for<class turning>(COUNT, [=](size_t i) { at[i] = at[i] * 3 + step; }).wait();
	}
	return numbers.result();
}

static words interior()
{
	array<unsigned int> numbers(2 * COUNT);

	scramble(numbers, COUNT);
	unsigned int *middle = numbers.on(1) + COUNT;

	queues[1].parallel_for<class mirroring>(COUNT, [=](size_t i) { middle[i] = middle[-1 - (long)i] + 1; }).wait();
	return numbers.result();
}

struct grid {
	size_t pitch;
	unsigned int *cells;

	unsigned int &at(size_t y, size_t x) const
	{
		return cells[y * pitch + x];
	}
};

static words structures()
{
	array<unsigned int> even(ROWS * SIDE), odd(ROWS * SIDE);

	scramble(even, ROWS * SIDE);
	for (size_t step = 0; step < 4; step++) {
		size_t queue = step % 2;
		grid grids[] = { { SIDE, even.on(queue) }, { SIDE, odd.on(queue) } };
		grid from = grids[queue], to = grids[!queue];

		queues[queue].parallel_for<class smoothing>(sycl::range(ROWS - 2, SIDE - 2), [=](sycl::id<2> id) {
			size_t y = id[0] + 1, x = id[1] + 1;

			to.at(y, x) = from.at(y - 1, x) + from.at(y + 1, x) + from.at(y, x - 1) + from.at(y, x + 1);
		}).wait();
	}
	return even.result();
}

struct element {
	element *next;
	unsigned int value;
};

/* The second kernel is given only the head, and finds the other allocation through it. */
static words list()
{
	size_t queue = kind == sycl::usm::alloc::device;
	array<element> heads(SIDE), tails(SIDE);
	array<unsigned int> sums(SIDE);
	element *head = heads.on(queue), *tail = tails.on(queue);
	unsigned int *sum = sums.on(1);

	queues[queue].parallel_for<class linking>(SIDE, [=](size_t i) {
		head[i] = { &tail[i], (unsigned int)i };
		tail[i] = { i ? &head[i / 2] : nullptr, 1000 };
	}).wait();
	queues[1].parallel_for<class walking>(SIDE, [=](size_t i) {
		for (const element *at = &head[i]; at; at = at->next)
			sum[i] += at->value;
	}).wait();
	return sums.result();
}

static words groups()
{
	array<unsigned int> numbers(SIDE * SIDE), sums(SIDE * SIDE / GROUP);

	scramble(numbers, SIDE * SIDE);
	unsigned int *from = numbers.on(1), *to = sums.on(1);

	queues[1].submit([&](sycl::handler &handler) {
		sycl::local_accessor<unsigned int> tile(GROUP, handler);

		handler.parallel_for<class summing>(sycl::nd_range<1>(SIDE * SIDE, GROUP), [=](sycl::nd_item<1> item) {
			size_t me = item.get_local_id(0);

			tile[me] = from[item.get_global_id(0)];
			for (size_t half = GROUP / 2; half; half /= 2) {
				sycl::group_barrier(item.get_group());
				if (me < half)
					tile[me] += tile[me + half];
			}
			if (!me)
				to[item.get_group(0)] = tile[0] + item.get_group_range(0);
		});
	}).wait();
	return sums.result();
}

static words collectives()
{
	array<unsigned int> numbers(SIDE * SIDE);

	scramble(numbers, SIDE * SIDE);
	unsigned int *at = numbers.on(1);

	queues[1].parallel_for<class scanning>(sycl::nd_range<1>(SIDE * SIDE, GROUP), [=](sycl::nd_item<1> item) {
		unsigned int &mine = at[item.get_global_id(0)];

		mine = sycl::inclusive_scan_over_group(item.get_group(), mine, sycl::plus<>());
	}).wait();
	return numbers.result();
}

static words histogram()
{
	using counter = sycl::atomic_ref<unsigned int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
	array<unsigned int> numbers(COUNT), bins(SIDE);

	scramble(numbers, COUNT);
	unsigned int *from = numbers.on(1), *to = bins.on(1);

	queues[1].parallel_for<class counting>(COUNT, [=](size_t i) { counter(to[from[i] % SIDE])++; }).wait();
	return bins.result();
}

static words reduction()
{
	array<unsigned int> numbers(COUNT), total(1);

	scramble(numbers, COUNT);
	unsigned int *from = numbers.on(1);

	queues[1].parallel_for(sycl::range(COUNT), sycl::reduction(total.on(1), sycl::plus<>()),
			       [=](sycl::id<1> i, auto &sum) { sum += from[i]; }).wait();
	return total.result();
}

constexpr sycl::specialization_id<unsigned int> stride(1);

static words constants()
{
	array<unsigned int> numbers(3 * COUNT);

	for (unsigned int step = 0; step < 2; step++) {
		unsigned int *to = numbers.on(step);

		queues[step].submit([&](sycl::handler &handler) {
			handler.set_specialization_constant<stride>(2 + step);
			handler.parallel_for<class striding>(sycl::range(COUNT), [=](sycl::item<1> i, sycl::kernel_handler kernel) {
				to[i.get_linear_id() * kernel.get_specialization_constant<stride>()] += i.get_linear_id();
			});
		}).wait();
	}
	return numbers.result();
}

/* These come from DPC++'s device libraries. Their results are exact, on any driver. */
static words libraries()
{
	array<unsigned int> numbers(COUNT);
	unsigned int *to = numbers.on(1);

	queues[1].parallel_for<class calling>(COUNT, [=](size_t i) {
		to[i] = std::ldexp(std::fmod((float)i, 7.0f), 3) + std::ilogb(i + 1.0) + sycl::clz((unsigned int)i);
	}).wait();
	return numbers.result();
}

static words accessors()
{
	words result(SIDE * SIDE);
	sycl::buffer<unsigned int, 2> first(sycl::range(SIDE, SIDE)), second(result.data(), sycl::range(SIDE, SIDE));

	queues[0].submit([&](sycl::handler &handler) {
		sycl::accessor to(first, handler, sycl::write_only, sycl::no_init);

		handler.parallel_for<class numbering>(first.get_range(), [=](sycl::item<2> item) { to[item] = item.get_linear_id(); });
	});
	queues[1].submit([&](sycl::handler &handler) {
		sycl::accessor from(first, handler, sycl::read_only);
		sycl::accessor to(second, handler, sycl::write_only);

		handler.parallel_for<class transposing>(first.get_range(), [=](sycl::id<2> id) { to[id] = from[id[1]][id[0]]; });
	});
	sycl::host_accessor done(second);

	return words(done.begin(), done.end());
}

static const struct {
	const char *name;
	words (*run)();
} cases[] = {
	{ "turns", turns },	    { "interior", interior },	{ "structures", structures },
	{ "list", list },	    { "groups", groups },	{ "collectives", collectives },
	{ "histogram", histogram }, { "reduction", reduction }, { "constants", constants },
	{ "libraries", libraries }, { "accessors", accessors },
};

int main(int argc, char **argv)
{
	std::vector<std::string> wanted(argv + std::min(argc, 2), argv + argc);
	std::string memory = argc > 1 ? argv[1] : "";
	auto devices = sycl::platform().get_devices();
	sycl::context context(devices);
	int status = 0;

	if (memory != "device" && memory != "shared" && memory != "host") {
		fputs("Usage: cases device|shared|host [CASE]...\n", stderr);
		return 2;
	}
	kind = memory == "device" ? sycl::usm::alloc::device :
	       memory == "shared" ? sycl::usm::alloc::shared :
				    sycl::usm::alloc::host;
	queues = { { context, devices.front() }, { context, devices.back() } };
	fprintf(stderr, "%zu devices of %s\n", devices.size(),
		sycl::platform().get_info<sycl::info::platform::name>().c_str());
	for (const auto &each : cases) {
		unsigned long digest = 0;

		if (!wanted.empty() && !std::count(wanted.begin(), wanted.end(), each.name))
			continue;
		try {
			for (unsigned int word : each.run())
				digest = (digest ^ word) * 0x100000001b3;
			printf("%s %016lx\n", each.name, digest);
		} catch (const std::exception &error) {
			printf("%s failed\n", each.name);
			fprintf(stderr, "%s\n", error.what());
			status = 1;
		}
	}
	queues.clear();
	return status;
}
