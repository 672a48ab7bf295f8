// SPDX-License-Identifier: MIT
#include "worker/driver.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/vector.h"
#include "worker/pocl_cache.h"

#define MAX_PLATFORMS 16
#define MAX_DEVICES 256

const cl_icd_dispatch *cl;

static cl_uint load_platforms(const char *library, cl_platform_id platforms[MAX_PLATFORMS])
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
	void *(*look_up)(const char *name);
	clIcdGetPlatformIDsKHR_fn get_platforms;
	cl_uint count = 0;

	look_up = handle ? dlsym(handle, "clGetExtensionFunctionAddress") : NULL;
	get_platforms = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
	if (!get_platforms || get_platforms(MAX_PLATFORMS, platforms, &count))
		return 0;
	return min_u64(count, MAX_PLATFORMS);
}

static cl_uint list_devices(cl_platform_id platform, cl_device_id devices[MAX_DEVICES])
{
	cl_uint count = 0;

	cl = *(const cl_icd_dispatch **)platform;
	if (cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count))
		return 0;
	return min_u64(count, MAX_DEVICES);
}

const char *driver_registry(void)
{
	const char *chosen = getenv("OCL_ICD_VENDORS");

	return chosen && *chosen ? chosen : "/etc/OpenCL/vendors";
}

static bool read_library_name(const char *icd_file, char name[PATH_MAX])
{
	FILE *file = fopen(icd_file, "re");
	bool found;

	if (!file)
		return false;
	found = fgets(name, PATH_MAX, file);
	fclose(file);
	if (found)
		name[strcspn(name, "\r\n")] = '\0';
	return found;
}

struct enumeration {
	bool (*visit)(const struct driver_device *device, void *context);
	void *context;
	int drivers;
	bool stopped;
	/* The first platform of each driver, which may be registered twice. */
	vector(cl_platform_id) seen;
};

static bool is_new(struct enumeration *state, cl_platform_id platform)
{
	cl_platform_id *seen;

	vector_for_each(seen, &state->seen)
		if (*seen == platform)
			return false;
	vector_push(&state->seen, platform);
	return true;
}

static void visit_library(struct enumeration *state, const char *library)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_device_id devices[MAX_DEVICES];
	cl_uint platform_count;

	if (!*library || !strncmp(basename(library), "libsnucl.", strlen("libsnucl.")))
		return;
	platform_count = load_platforms(library, platforms);
	if (!platform_count || !is_new(state, platforms[0]))
		return;
	state->drivers++;
	for (cl_uint p = 0; p < platform_count && !state->stopped; p++) {
		cl_uint device_count = list_devices(platforms[p], devices);

		for (cl_uint d = 0; d < device_count && !state->stopped; d++) {
			struct driver_device device = { platforms[p], devices[d], NULL };
			struct bytes selector = {};

			bytes_printf(&selector, "%u:%u:%s", p, d, library);
			device.selector = selector.data;
			state->stopped = !state->visit(&device, state->context);
			bytes_free(&selector);
		}
	}
}

/* The Khronos loader's other way of registering drivers, which containers use. */
static void visit_named_libraries(struct enumeration *state)
{
	const char *named = getenv("OCL_ICD_FILENAMES");
	char *names = must_strdup(named ? named : ""), *rest = names, *name;

	while (!state->stopped && (name = strtok_r(rest, ":", &rest)))
		visit_library(state, name);
	free(names);
}

int driver_enumerate(bool (*visit)(const struct driver_device *device, void *context),
		     void *context)
{
	struct enumeration state = { .visit = visit, .context = context };
	const char *registry = driver_registry(), *suffix = strrchr(registry, '.');
	struct bytes pattern = {};
	char library[PATH_MAX];
	glob_t files;

	pocl_cache_prepare();
	/* Like the ICD loader, take one file in place of a folder. */
	bytes_printf(&pattern, suffix && !strcmp(suffix, ".icd") ? "%s" : "%s/*.icd", registry);
	if (!glob(pattern.data, 0, NULL, &files)) {
		for (size_t i = 0; i < files.gl_pathc && !state.stopped; i++)
			if (read_library_name(files.gl_pathv[i], library))
				visit_library(&state, library);
		globfree(&files);
	}
	visit_named_libraries(&state);
	bytes_free(&pattern);
	vector_free(&state.seen);
	return state.drivers;
}

bool driver_open(const char *selector, struct driver_device *device)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_device_id devices[MAX_DEVICES];
	unsigned long platform, index;
	char *rest;

	pocl_cache_prepare();
	platform = strtoul(selector, &rest, 10);
	if (*rest != ':')
		return false;
	index = strtoul(rest + 1, &rest, 10);
	if (*rest != ':' || platform >= load_platforms(rest + 1, platforms) ||
	    index >= list_devices(platforms[platform], devices))
		return false;
	*device = (struct driver_device){ platforms[platform], devices[index], selector };
	return true;
}

void driver_fit_to_affinity(void)
{
	cpu_set_t cores;
	char count[16];

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return;
	snprintf(count, sizeof(count), "%d", CPU_COUNT(&cores));
	/* PoCL renamed the variable in version 4. */
	setenv("POCL_MAX_PTHREAD_COUNT", count, 1);
	setenv("POCL_CPU_MAX_CU_COUNT", count, 1);
}
