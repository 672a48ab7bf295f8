// SPDX-License-Identifier: MIT
/* Each run has a thread, which looks in the cache and otherwise waits for snuclc. */
#include "program/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program/cache.h"
#include "program/compiler_process.h"

#define MAX_LIMIT_MS 3600000
#define FROM_LIBRARY "/../bin/snuclc"

struct compiler_run {
	struct bytes inquiry;
	char *compiler, *cache_folder;
	unsigned int limit_ms;
	/* The process that has the thread, if any: a forked child has only the run. */
	pid_t owner;
	pthread_t thread;
	struct compiler_answer answer;
};

static char installed_path[PATH_MAX + sizeof(FROM_LIBRARY)];

/* At load time, because the loader's name for us may be relative to the current folder. */
__attribute__((constructor)) static void find_installed_path(void)
{
	Dl_info library;

	if (dladdr(installed_path, &library) && realpath(library.dli_fname, installed_path))
		memcpy(strrchr(installed_path, '/'), FROM_LIBRARY, sizeof(FROM_LIBRARY));
	else
		installed_path[0] = '\0';
}

static const char *compiler_path(void)
{
	return secure_getenv("SNUCL_COMPILER") ?: installed_path;
}

bool compiler_is_installed(void)
{
	return !access(compiler_path(), X_OK);
}

bool compiler_reads_spirv(void)
{
	return compiler_is_installed() && !access(LLVM_SPIRV_PATH, X_OK);
}

bool compiler_writes_ptx(void)
{
	return compiler_is_installed() && !access(LIBCLC_PATH, R_OK);
}

static unsigned int chosen_limit_ms(unsigned int usual)
{
	const char *chosen = secure_getenv("SNUCL_COMPILER_TIMEOUT_MS") ?: "";
	char *end;
	unsigned long limit = strtoul(chosen, &end, 10);

	return !*end && limit >= 1 && limit <= MAX_LIMIT_MS ? limit : usual;
}

/* A new tool may have mended a wrong answer, so their identities are part of the key. */
static void make_key(const struct compiler_run *run, uint8_t key[SHA256_SIZE])
{
	const char *tools[] = { run->compiler, LLVM_SPIRV_PATH, LIBCLC_PATH };
	struct sha256 hash;

	sha256_init(&hash);
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct stat status = {};

		stat(tools[i], &status);
		sha256_add(&hash, &status.st_size, sizeof(status.st_size));
		sha256_add(&hash, &status.st_mtim, sizeof(status.st_mtim));
	}
	sha256_add(&hash, run->inquiry.data, run->inquiry.size);
	sha256_finish(&hash, key);
}

static void *obtain_answer(void *argument)
{
	struct compiler_run *run = argument;
	uint8_t key[SHA256_SIZE];

	make_key(run, key);
	if (cache_get(run->cache_folder, key, &run->answer.output))
		return NULL;
	run->answer = compiler_execute(run->compiler, &run->inquiry, run->limit_ms);
	if (run->answer.output.size)
		cache_put(run->cache_folder, key, &run->answer.output);
	return NULL;
}

struct compiler_run *compiler_start(struct bytes inquiry, unsigned int limit_ms)
{
	struct compiler_run *run = must_zalloc(sizeof(*run));
	sigset_t all, before;

	run->inquiry = inquiry;
	run->compiler = must_strdup(compiler_path());
	run->cache_folder = cache_folder();
	run->limit_ms = chosen_limit_ms(limit_ms);
	if (access(run->compiler, X_OK))
		return run;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&run->thread, NULL, obtain_answer, run))
		run->owner = getpid();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return run;
}

struct compiler_answer compiler_finish(struct compiler_run *run)
{
	struct compiler_answer answer = {};

	if (run->owner == getpid()) {
		pthread_join(run->thread, NULL);
		answer = run->answer;
	}
	if (!answer.output.size && !answer.log.size)
		bytes_printf(&answer.log,
			     "SnuCL: %s cannot run, crashed, or took more than %u ms\n",
			     run->compiler, run->limit_ms);
	bytes_free(&run->inquiry);
	free(run->compiler);
	free(run->cache_folder);
	free(run);
	return answer;
}

void compiler_answer_free(struct compiler_answer *answer)
{
	bytes_free(&answer->output);
	bytes_free(&answer->log);
}
