// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/config/probe.h"
#include "daemon/jobs/spawn.h"
#include "daemon/patience.h"

#define TIMEOUT_S 120
#define MAX_OUTPUT (CONFIG_MAX_GPUS * (sizeof(struct local_probe_record) + SNUCL_MAX_INFO_SIZE))
#define FOLDER "probe"
#define PREFIX "snucl-worker: "

struct probe {
	/* NULL for the GPUs. */
	const cpu_set_t *cores;
	/* An earlier probe of the same cores, whose answer this one shares. */
	const struct probe *twin;
	pid_t pid;
	int errors;
	uint8_t *output;
	size_t size;
	struct reason failure;
};

static const char *kind(const struct probe *probe)
{
	return probe->cores ? "cpu" : "gpu";
}

/* Returns the pipe that its answer comes through, or -1. */
static int start(struct probe *probe, const struct account *account, int folder)
{
	int ends[2];

	probe->errors = memfd_create("probe", MFD_CLOEXEC);
	if (probe->errors < 0 || pipe2(ends, O_CLOEXEC))
		log_fatal("cannot look for devices: %s", strerror(errno));
	probe->pid = spawn_program(&(struct spawn){ .program = SPAWN_WORKER,
						    .option = "--probe",
						    .argument = kind(probe),
						    .account = account,
						    .cores = probe->cores,
						    .folder = folder,
						    .output = ends[1],
						    .errors = probe->errors,
						    .socket = -1,
						    .cgroup = -1 });
	if (probe->pid < 0)
		log_fatal("cannot start snucl-worker: %s", strerror(-probe->pid));
	close(ends[1]);
	return ends[0];
}

static bool read_more(struct probe *probe, int pipe)
{
	const size_t step = 64 * KiB;
	ssize_t size;

	probe->output = must(realloc(probe->output, probe->size + step));
	size = read(pipe, probe->output + probe->size, step);
	if (size <= 0)
		return false;
	probe->size += size;
	return probe->size <= MAX_OUTPUT;
}

/* Closes each of @pipes that reaches its end in time. The entry after them is the cancel. */
static void collect(struct probe *probes, struct pollfd *pipes, unsigned int count)
{
	unsigned int open = 0, left_ms = TIMEOUT_S * 1000;

	for (unsigned int i = 0; i < count; i++)
		open += pipes[i].fd >= 0;
	while (open && !pipes[count].revents && left_ms) {
		int ready = patient_poll(pipes, count + 1, &left_ms);

		if (ready < 0 && errno == EINVAL)
			log_fatal("cannot look for so many devices; raise ulimit -n");
		for (unsigned int i = 0; ready > 0 && i < count; i++) {
			if (!pipes[i].revents || read_more(&probes[i], pipes[i].fd))
				continue;
			close(pipes[i].fd);
			pipes[i].fd = -1;
			open--;
		}
	}
}

/* Drivers may chatter first, so the worker's own line is the last. */
static bool take_last_line(struct probe *probe)
{
	char text[1024] = "", *line;
	off_t end = lseek(probe->errors, 0, SEEK_END), room = sizeof(text) - 1;
	ssize_t size = pread(probe->errors, text, room, end > room ? end - room : 0);

	while (size > 0 && text[size - 1] == '\n')
		text[--size] = '\0';
	line = strrchr(text, '\n');
	line = line ? line + 1 : text;
	if (!strncmp(line, PREFIX, strlen(PREFIX)))
		line += strlen(PREFIX);
	explain(&probe->failure, 0, "%s", line);
	return *line;
}

static void finish(struct probe *probe, int pipe)
{
	int status = 0;

	if (pipe >= 0) {
		kill(-probe->pid, SIGKILL);
		close(pipe);
	}
	waitpid(probe->pid, &status, 0);
	if (pipe >= 0)
		explain(&probe->failure, 0,
			"the OpenCL driver did not answer within %d s; check it with clinfo",
			TIMEOUT_S);
	else if (WIFSIGNALED(status))
		explain(&probe->failure, 0,
			"snucl-worker --probe %s died (%s); check the OpenCL driver with clinfo",
			kind(probe), strsignal(WTERMSIG(status)));
	else if (status && !take_last_line(probe))
		explain(&probe->failure, 0,
			"snucl-worker --probe %s exited with %d; check the OpenCL driver with clinfo",
			kind(probe), WEXITSTATUS(status));
	close(probe->errors);
}

static void note(struct offers *offers, const char *text)
{
	if (!offers->note.text[0])
		explain(&offers->note, 0, "%s", text);
}

static bool parse_record(struct offer *offer, const struct probe *probe, size_t *at)
{
	struct snucl_device_desc *desc = &offer->record.desc;

	if (probe->size - *at < sizeof(offer->record))
		return false;
	memcpy(&offer->record, probe->output + *at, sizeof(offer->record));
	*at += sizeof(offer->record);
	if (desc->info_size > min_u64(SNUCL_MAX_INFO_SIZE, probe->size - *at) ||
	    desc->type < SNUCL_DEVICE_CPU || desc->type > SNUCL_DEVICE_ACCELERATOR)
		return false;
	offer->info = probe->output + *at;
	*at += desc->info_size;

	offer->record.selector[sizeof(offer->record.selector) - 1] = '\0';
	desc->name[sizeof(desc->name) - 1] = '\0';
	desc->vendor[sizeof(desc->vendor) - 1] = '\0';
	text_make_ascii(desc->name);
	text_make_ascii(desc->vendor);
	if (probe->cores)
		offer->cores = *probe->cores;
	return true;
}

/* @wanted has a bit for each record to take. Returns those of them that were not there. */
static uint64_t add_offers(struct offers *offers, const struct probe *probe, uint64_t wanted)
{
	size_t at = 0;

	if (probe->failure.text[0]) {
		note(offers, probe->failure.text);
		return 0;
	}
	for (uint64_t bit = 1; bit && at < probe->size; bit <<= 1) {
		struct offer offer = { 0 };

		if (!parse_record(&offer, probe, &at)) {
			note(offers,
			     "snucl-worker's answer is malformed; install it from the same release");
			break;
		}
		if (wanted & bit)
			offers->list[offers->count++] = offer;
		wanted &= ~bit;
	}
	return wanted;
}

static void add_all_offers(struct offers *offers, const struct config *config,
			   const struct probe *probes)
{
	*offers = (struct offers){
		.list = must(calloc(config->group_count + CONFIG_MAX_GPUS, sizeof(struct offer))),
	};
	for (unsigned int i = 0; i < config->group_count; i++)
		add_offers(offers, probes[i].twin ? probes[i].twin : &probes[i], 1);
	if (config->gpus && add_offers(offers, &probes[config->group_count], config->gpus) &&
	    config->gpus != UINT64_MAX)
		note(offers, "gpus names an index that no GPU here has; compare it with clinfo -l");
	if (!offers->count && config->group_count)
		note(offers,
		     "no OpenCL driver here has a device; install one, such as pocl-opencl-icd");
}

void probe_devices(struct offers *offers, const struct config *config,
		   const struct account *account, int work, int cancel)
{
	unsigned int count = config->group_count + !!config->gpus;
	static struct probe probes[CONFIG_MAX_GROUPS + 1];
	struct pollfd pipes[CONFIG_MAX_GROUPS + 2];
	int folder = spawn_make_folder(work, FOLDER, account);

	if (folder < 0)
		log_fatal("cannot make a scratch folder: %s", strerror(-folder));
	for (unsigned int i = 0; i < count; i++) {
		struct probe *probe = &probes[i];

		*probe = (struct probe){ .cores = i < config->group_count ? &config->groups[i] :
									    NULL };
		for (unsigned int j = 0; probe->cores && !probe->twin && j < i; j++)
			if (CPU_EQUAL(probe->cores, &config->groups[j]))
				probe->twin = &probes[j];
		pipes[i] = (struct pollfd){ probe->twin ? -1 : start(probe, account, folder),
					    POLLIN, 0 };
	}
	pipes[count] = (struct pollfd){ cancel, POLLIN, 0 };
	collect(probes, pipes, count);
	for (unsigned int i = 0; i < count; i++)
		if (!probes[i].twin)
			finish(&probes[i], pipes[i].fd);
	close(folder);
	tree_remove(work, FOLDER);
	add_all_offers(offers, config, probes);
}
