// SPDX-License-Identifier: MIT
/* Each run has a thread, which looks in the cache and otherwise waits for snuclc. */
#include "runtime/analysis.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/analysis_cache.h"
#include "runtime/analysis_process.h"

#define DEFAULT_LIMIT_MS 30000
#define MAX_LIMIT_MS 3600000

struct analysis_run {
	struct scratch scratch;
	struct slice request;
	const char *compiler, *cache_folder;
	unsigned int limit_ms;
	/* A forked child has the run but not its thread. */
	pid_t owner;
	pthread_t thread;
	struct analysis *result;
};

static char library_folder[PATH_MAX];

/* At load time, because the loader's name for us may be relative to the current folder. */
__attribute__((constructor)) static void find_library_folder(void)
{
	Dl_info library;

	if (dladdr(library_folder, &library) && realpath(library.dli_fname, library_folder))
		*strrchr(library_folder, '/') = '\0';
	else
		library_folder[0] = '\0';
}

static const char *compiler_path(struct scratch *scratch)
{
	const char *chosen = secure_getenv("SNUCL_COMPILER");

	if (chosen)
		return scratch_string(scratch, slice_of(chosen));
	return *library_folder ? scratch_format(scratch, "%s/../bin/snuclc", library_folder) : "";
}

static unsigned int time_limit_ms(void)
{
	const char *chosen = secure_getenv("SNUCL_COMPILER_TIMEOUT_MS") ?: "";
	char *end;
	unsigned long limit = strtoul(chosen, &end, 10);

	return !*end && limit >= 1 && limit <= MAX_LIMIT_MS ? limit : DEFAULT_LIMIT_MS;
}

static struct slice encode_request(struct scratch *scratch, const struct bundle *bundle,
				   const struct analysis_target *target)
{
	const char *strings[] = { target->version, target->c_version, target->extensions,
				  target->features, bundle->options };
	struct format_writer writer = { .scratch = scratch };

	format_put_header(&writer, ANALYSIS_REQUEST_MAGIC);
	format_put_number(&writer, target->address_bits, 1);
	format_put_number(&writer, target->little_endian, 1);
	format_put_number(&writer, target->images, 1);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		format_put_string(&writer, slice_of(strings[i] ?: ""));
	format_put_string(&writer, (struct slice){ bundle->source, bundle->source_size });
	format_put_number(&writer, bundle->file_count, 4);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		format_put_string(&writer, slice_of(bundle->files[i].name));
		format_put_string(&writer,
				  (struct slice){ bundle->files[i].text, bundle->files[i].size });
	}
	return (struct slice){ writer.text.bytes, writer.text.size };
}

static bool prepare(struct analysis_run *run, const struct bundle *bundle,
		    const struct analysis_target *target)
{
	if (setjmp(run->scratch.abandon))
		return false;
	run->compiler = compiler_path(&run->scratch);
	if (access(run->compiler, X_OK))
		return false;
	run->cache_folder = analysis_cache_folder(&run->scratch);
	run->limit_ms = time_limit_ms();
	run->request = encode_request(&run->scratch, bundle, target);
	run->owner = getpid();
	return true;
}

/* A new snuclc may have mended a wrong answer, so its identity is part of the key. */
static bool make_key(const struct analysis_run *run, uint8_t key[SHA256_SIZE])
{
	struct sha256 hash;
	struct stat status;

	if (stat(run->compiler, &status))
		return false;
	sha256_init(&hash);
	sha256_add(&hash, &status.st_size, sizeof(status.st_size));
	sha256_add(&hash, &status.st_mtim, sizeof(status.st_mtim));
	sha256_add(&hash, run->request.bytes, run->request.size);
	sha256_finish(&hash, key);
	return true;
}

static void *obtain_result(void *argument)
{
	struct analysis_run *run = argument;
	uint8_t key[SHA256_SIZE];
	bool cacheable = run->cache_folder && make_key(run, key);

	if (cacheable)
		run->result = analysis_cache_get(run->cache_folder, key);
	if (run->result)
		return NULL;
	run->result = analysis_run_compiler(run->compiler, run->request, run->limit_ms);
	if (run->result && cacheable)
		analysis_cache_put(run->cache_folder, key, run->result);
	return NULL;
}

static bool start_thread(struct analysis_run *run)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&run->thread, NULL, obtain_result, run);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !error;
}

static void free_run(struct analysis_run *run)
{
	scratch_release(&run->scratch);
	free(run);
}

struct analysis_run *analysis_start(const struct bundle *bundle,
				    const struct analysis_target *target)
{
	struct analysis_run *run = calloc(1, sizeof(*run));

	if (!run)
		return NULL;
	if (prepare(run, bundle, target) && start_thread(run))
		return run;
	free_run(run);
	return NULL;
}

struct analysis *analysis_finish(struct analysis_run *run)
{
	struct analysis *result = NULL;

	if (!run)
		return NULL;
	if (run->owner == getpid()) {
		pthread_join(run->thread, NULL);
		result = run->result;
	}
	free_run(run);
	return result;
}
