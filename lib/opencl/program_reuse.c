// SPDX-License-Identifier: MIT
/*
 * Builds source once for each kind of device: one device compiles it, and the
 * others, in any context and in later runs, load its binary. Whatever goes
 * wrong with that, the device builds the source itself.
 */
#include <string.h>
#include <unistd.h>

#include "opencl/program.h"
#include "opencl/targets.h"
#include "program/cache.h"

struct kind {
	uint8_t identity[SHA256_SIZE], key[SHA256_SIZE];
	struct program_device *leader;
	/* As cached: blobs of the driver's binary and of the kernels, and the log. */
	struct bytes result;
};

struct reuse {
	/* Among the calls that are filling the cache. */
	struct list node;
	pid_t process;
	struct build_call *call;
	struct build_input source;
	char *cache_folder;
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

/* PoCL compiles every kernel once more to hand out a binary, which takes longer than the build. */
static bool is_worth_reusing(const struct reuse *reuse, cl_device_id device)
{
	const char *chosen = secure_getenv("SNUCL_SHARE_BUILDS") ?: "";
	cl_context context = reuse->call->program->context;
	const cl_device_id *devices;
	cl_uint count = platform_devices(&devices);

	if (reuse->call->step != BUILD_EXECUTABLE || !strcmp(chosen, "0") ||
	    (strcmp(chosen, "1") != 0 && driver_is_pocl(device)))
		return false;
	/* Other contexts are reached through the cache alone. */
	return has_its_like(device, context->devices, context->device_count) ||
	       (reuse->cache_folder && has_its_like(device, devices, count));
}

static bool has_no_rival(void *context)
{
	const struct reuse *reuse = context, *other;
	const struct bundle *ours = reuse->source.bundle;

	list_for_each(other, &filling, node) {
		const struct bundle *theirs = other->source.bundle;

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
	struct program_device **entry;

	list_init(&reuse->node);
	reuse->process = getpid();
	vector_for_each(entry, &reuse->call->entries) {
		if (reuse->cache_folder && is_worth_reusing(reuse, (*entry)->device)) {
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

static void make_key(struct kind *kind, const struct bundle *bundle)
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, kind->identity, SHA256_SIZE);
	sha256_add_field(&hash, SNUCL_VERSION, strlen(SNUCL_VERSION));
	sha256_add_field(&hash, bundle->options, strlen(bundle->options));
	sha256_add_field(&hash, bundle->source, bundle->source_size);
	for (unsigned int i = 0; i < bundle->file_count; i++)
		sha256_add_field(&hash, bundle->files[i].text, bundle->files[i].size);
	sha256_finish(&hash, kind->key);
}

static struct kind *kind_of(const struct reuse *reuse, const struct program_device *entry)
{
	struct kind *kind;

	vector_for_each(kind, &reuse->kinds)
		if (!memcmp(kind->identity, entry->device->identity, SHA256_SIZE))
			return kind;
	return NULL;
}

static void start_unless_reused(struct reuse *reuse, struct program_device *entry)
{
	struct kind kind = { .leader = entry };
	bool cached = false;

	memcpy(kind.identity, entry->device->identity, SHA256_SIZE);
	if (is_worth_reusing(reuse, entry->device)) {
		make_key(&kind, reuse->source.bundle);
		runtime_unlock();
		cached = cache_get(reuse->cache_folder, kind.key, &kind.result);
		runtime_lock();
		vector_push(&reuse->kinds, kind);
	}
	if (!cached)
		call_start_entry(reuse->call, entry, &reuse->source);
}

static void collect_result(const struct reuse *reuse, struct kind *kind)
{
	struct build *build = kind->leader->pending;
	struct bytes binary = {};

	if (build && !build_wait(build) && !build_get_binary(build, 0, &binary) && binary.size) {
		put_blob(&kind->result, binary.data, binary.size);
		put_blob(&kind->result, build->kernels.encoded, build->kernels.encoded_size);
		put_string(&kind->result, build->log);
		runtime_unlock();
		cache_put(reuse->cache_folder, kind->key, &kind->result);
		runtime_lock();
	}
	bytes_free(&binary);
}

/* Returns the log. */
static const char *unpack_result(const struct kind *kind, struct binary *binary)
{
	struct reader result = reader_of(kind->result.data, kind->result.size);
	struct bytes *parts[] = { &binary->driver, &binary->kernels };

	binary_free(binary);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t size;
		const char *part = take_blob(&result, &size);

		bytes_append(parts[i], part, size);
	}
	return take_string(&result);
}

static void start_follower(const struct reuse *reuse, struct program_device *entry)
{
	const struct bundle *bundle = reuse->source.bundle;

	unpack_result(kind_of(reuse, entry), &entry->given);
	if (entry->given.driver.size)
		call_start_entry(
			reuse->call, entry,
			&(struct build_input){ BUILD_EXECUTABLE, bundle->options,
					       .binary = &entry->given.driver,
					       .silent = !bundle_mentions(bundle, "printf") });
	else
		call_start_entry(reuse->call, entry, &reuse->source);
}

static void finish_follower(const struct reuse *reuse, struct program_device *entry)
{
	if (!build_wait(entry->pending)) {
		free(entry->pending->log);
		entry->pending->log =
			must_strdup(unpack_result(kind_of(reuse, entry), &entry->given));
		bytes_free(&entry->given.driver);
		return;
	}
	object_put(&entry->pending->object);
	binary_free(&entry->given);
	call_start_entry(reuse->call, entry, &reuse->source);
}

void call_start_bundle(struct build_call *call, const struct bundle *bundle,
		       const struct bundle *for_parts)
{
	struct reuse reuse = { .call = call,
			       .source = { call->step, bundle->options, .bundle = bundle } };
	struct program_device **entry;
	struct kind *kind;

	/* Otherwise the result depends on something that the key does not cover. */
	if (!bundle->lacks_headers && !bundle_mentions(bundle, "__DATE__") &&
	    !bundle_mentions(bundle, "__TIME"))
		reuse.cache_folder = cache_folder();
	take_turn(&reuse);
	vector_for_each(entry, &call->entries) {
		binary_free(&(*entry)->given);
		if (!kind_of(&reuse, *entry))
			start_unless_reused(&reuse, *entry);
		if (for_parts)
			call_start_parts(call, *entry,
					 &(struct build_input){ call->step, for_parts->options,
								.bundle = for_parts });
	}
	vector_for_each(kind, &reuse.kinds)
		collect_result(&reuse, kind);
	end_turn(&reuse);
	vector_for_each(entry, &call->entries)
		if (!(*entry)->pending)
			start_follower(&reuse, *entry);
	vector_for_each(entry, &call->entries)
		if ((*entry)->given.driver.size)
			finish_follower(&reuse, *entry);
	vector_for_each(kind, &reuse.kinds)
		bytes_free(&kind->result);
	vector_free(&reuse.kinds);
	free(reuse.cache_folder);
}
