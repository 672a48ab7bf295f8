// SPDX-License-Identifier: MIT
/*
 * Builds source once for each kind of device: one device compiles it, and the
 * others, in any context and in later runs, load its binary. Whatever goes
 * wrong with that, the device builds the source itself. The equal members of a
 * joined device share in the same way.
 */
#include <string.h>
#include <unistd.h>

#include "opencl/program.h"
#include "opencl/targets.h"
#include "program/cache.h"

#define SMALL_SOURCE (16 * KiB)

/* One build that an entry needs: the plain one, or that for parts. */
struct order {
	struct program_device *entry;
	const struct bundle *bundle;
	struct build *build;
	/* @build loads a binary. */
	bool follows;
};

/* One compilation, which serves all orders of that bundle for such devices. */
struct kind {
	cl_device_id device;
	const struct bundle *bundle;
	uint8_t key[SHA256_SIZE];
	/* Held; NULL if the result was cached. */
	struct build *leading;
	/* As cached: blobs of the driver's binary and of the kernels, and the log. */
	struct bytes result;
};

struct reuse {
	/* Among the calls that are filling the cache. */
	struct list node;
	pid_t process;
	struct build_call *call;
	const struct bundle *plain;
	char *cache_folder;
	vector(struct order) orders;
	vector(struct kind) kinds;
};

static struct list filling = LIST_INIT(filling);

static bool has_its_like(cl_device_id device, const cl_device_id *devices, cl_uint count)
{
	for (cl_uint i = 0; i < count; i++)
		if (devices[i] != device && devices_are_alike(devices[i], device))
			return true;
	return false;
}

static size_t size_of(const struct bundle *bundle)
{
	size_t size = bundle->source_size;

	for (unsigned int i = 0; i < bundle->file_count; i++)
		size += bundle->files[i].size;
	return size;
}

/*
 * PoCL compiles every kernel once more to hand out a binary, which takes longer than the build.
 * But even from its own cache a second build doubles the start of a small program, every time.
 */
static bool suits_driver(const struct reuse *reuse, const struct order *order)
{
	return !driver_is_pocl(order->entry->device) ||
	       (order->bundle != reuse->plain && reuse->cache_folder &&
		size_of(reuse->plain) <= SMALL_SOURCE);
}

static bool is_worth_reusing(const struct reuse *reuse, const struct order *order)
{
	const char *chosen = secure_getenv("SNUCL_SHARE_BUILDS") ?: "";
	cl_device_id device = order->entry->device;
	cl_context context = reuse->call->program->context;
	const cl_device_id *devices;
	cl_uint count = platform_devices(&devices);

	if (reuse->call->step != BUILD_EXECUTABLE || !strcmp(chosen, "0") ||
	    (strcmp(chosen, "1") != 0 && !suits_driver(reuse, order)))
		return false;
	if (device_is_joined(device))
		return device->members.count > 1 && device->kinds.count == 1;
	/* Other contexts are reached through the cache alone. */
	return has_its_like(device, context->devices, context->device_count) ||
	       (reuse->cache_folder && has_its_like(device, devices, count));
}

static bool has_no_rival(void *context)
{
	const struct reuse *reuse = context, *other;
	const struct bundle *ours = reuse->plain;

	list_for_each(other, &filling, node) {
		const struct bundle *theirs = other->plain;

		/* A forked child inherits calls that never end. */
		if (other->process == reuse->process && theirs->source_size == ours->source_size &&
		    !memcmp(theirs->source, ours->source, ours->source_size) &&
		    !strcmp(theirs->options, ours->options))
			return false;
	}
	return true;
}

/* Of threads that build one source at once, the first compiles and the others find its result. */
static void take_turn(struct reuse *reuse)
{
	const struct order *order;

	list_init(&reuse->node);
	reuse->process = getpid();
	vector_for_each(order, &reuse->orders) {
		if (reuse->cache_folder && is_worth_reusing(reuse, order)) {
			while (!has_no_rival(reuse))
				runtime_wait(has_no_rival, reuse);
			list_append(&filling, &reuse->node);
			return;
		}
	}
}

static void end_turn(struct reuse *reuse)
{
	list_remove(&reuse->node);
	runtime_changed();
}

static void make_key(struct kind *kind)
{
	const struct bundle *bundle = kind->bundle;
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, kind->device->identity, SHA256_SIZE);
	sha256_add_field(&hash, SNUCL_VERSION, strlen(SNUCL_VERSION));
	sha256_add_field(&hash, bundle->options, strlen(bundle->options));
	sha256_add_field(&hash, bundle->source, bundle->source_size);
	for (unsigned int i = 0; i < bundle->file_count; i++)
		sha256_add_field(&hash, bundle->files[i].text, bundle->files[i].size);
	sha256_finish(&hash, kind->key);
}

static struct kind *kind_of(const struct reuse *reuse, const struct order *order)
{
	struct kind *kind;

	vector_for_each(kind, &reuse->kinds)
		if (kind->bundle == order->bundle &&
		    devices_are_alike(kind->device, order->entry->device))
			return kind;
	return NULL;
}

static struct build *start_source(const struct reuse *reuse, const struct order *order,
				  struct device *running)
{
	return build_start(running,
			   &(struct build_input){ reuse->call->step, order->bundle->options,
						  .bundle = order->bundle });
}

/* Held. Of a joined device only one member compiles, and then all follow. */
static struct build *lead(const struct reuse *reuse, struct order *order)
{
	struct device *running = order->entry->running;
	struct holder *member = device_speaker(running, 0);
	struct build *build;

	if (device_count_survivors(running) <= 1) {
		order->build = start_source(reuse, order, running);
		object_get(&order->build->object);
		return order->build;
	}
	running = device_create(&member, 1);
	build = start_source(reuse, order, running);
	device_put(running);
	return build;
}

static void start_unless_reused(struct reuse *reuse, struct order *order)
{
	struct kind kind = { order->entry->device, .bundle = order->bundle };
	bool cached;

	if (!is_worth_reusing(reuse, order)) {
		order->build = start_source(reuse, order, order->entry->running);
		return;
	}
	make_key(&kind);
	runtime_unlock();
	cached = cache_get(reuse->cache_folder, kind.key, &kind.result);
	runtime_lock();
	if (!cached)
		kind.leading = lead(reuse, order);
	vector_push(&reuse->kinds, kind);
}

static void collect_result(const struct reuse *reuse, struct kind *kind)
{
	struct build *build = kind->leading;
	struct bytes binary = {};

	if (!build)
		return;
	if (!build_wait(build) && !build_get_binary(build, 0, &binary) && binary.size) {
		put_blob(&kind->result, binary.data, binary.size);
		put_blob(&kind->result, build->kernels.encoded, build->kernels.encoded_size);
		put_string(&kind->result, build->log);
		runtime_unlock();
		cache_put(reuse->cache_folder, kind->key, &kind->result);
		runtime_lock();
	}
	bytes_free(&binary);
	object_put(&build->object);
}

/* Returns the log. */
static const char *unpack_result(const struct kind *kind, struct binary *binary)
{
	struct reader result = reader_of(kind->result.data, kind->result.size);
	struct bytes *fields[] = { &binary->driver, &binary->kernels };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		size_t size;
		const char *field = take_blob(&result, &size);

		bytes_append(fields[i], field, size);
	}
	return take_string(&result);
}

static void start_follower(const struct reuse *reuse, struct order *order)
{
	const struct bundle *bundle = order->bundle;
	struct binary binary = {};

	unpack_result(kind_of(reuse, order), &binary);
	order->follows = binary.driver.size;
	if (order->follows)
		order->build = build_start(
			order->entry->running,
			&(struct build_input){ BUILD_EXECUTABLE, bundle->options,
					       .binary = &binary.driver,
					       .silent = !bundle_mentions(bundle, "printf") });
	else
		order->build = start_source(reuse, order, order->entry->running);
	binary_free(&binary);
}

static void finish_follower(const struct reuse *reuse, struct order *order)
{
	struct build *build = order->build;
	struct binary binary = {};

	if (build_wait(build)) {
		object_put(&build->object);
		order->build = start_source(reuse, order, order->entry->running);
		return;
	}
	free(build->log);
	build->log = must_strdup(unpack_result(kind_of(reuse, order), &binary));
	recall_arguments(&build->kernels, binary.kernels.data, binary.kernels.size);
	binary_free(&binary);
}

static void start_orders(struct reuse *reuse)
{
	struct order *order;
	struct kind *kind;

	take_turn(reuse);
	vector_for_each(order, &reuse->orders)
		if (!kind_of(reuse, order))
			start_unless_reused(reuse, order);
	vector_for_each(kind, &reuse->kinds)
		collect_result(reuse, kind);
	end_turn(reuse);
	vector_for_each(order, &reuse->orders)
		if (!order->build)
			start_follower(reuse, order);
	vector_for_each(order, &reuse->orders)
		if (order->follows)
			finish_follower(reuse, order);
	vector_for_each(kind, &reuse->kinds)
		bytes_free(&kind->result);
	vector_free(&reuse->kinds);
}

void call_start_bundle(struct build_call *call, const struct bundle *plain,
		       const struct bundle *for_parts)
{
	struct reuse reuse = { .call = call, .plain = plain };
	struct program_device **entry;
	struct order *order;

	/* Otherwise the result depends on something that the key does not cover. */
	if (!plain->lacks_headers && !bundle_mentions(plain, "__DATE__") &&
	    !bundle_mentions(plain, "__TIME"))
		reuse.cache_folder = cache_folder();
	vector_for_each(entry, &call->entries) {
		vector_push(&reuse.orders, (struct order){ *entry, .bundle = plain });
		if (for_parts)
			vector_push(&reuse.orders, (struct order){ *entry, .bundle = for_parts });
	}
	start_orders(&reuse);
	vector_for_each(order, &reuse.orders) {
		if (order->bundle == plain)
			call_begin_entry(call, order->entry, order->build);
		else
			call_begin_parts(order->entry, order->build);
	}
	vector_free(&reuse.orders);
	free(reuse.cache_folder);
}
