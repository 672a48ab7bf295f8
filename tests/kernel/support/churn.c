// SPDX-License-Identifier: MIT
/*
 * churn listen|dial HOST SEED
 *
 * One node's half of a round of tests/kernel/stress.sh. It plays snucld to a few jobs, prints
 * "ready", harms them at random, and prints how each ended. Any call on the module may fail, but
 * no byte may be wrong, and no job may hang once its device is gone.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/traffic.h"

#define MAX_JOBS 3
#define TICK_MS 50
#define DIAL_MS 3000
/* A job that gets an error exits with this plus its number. */
#define JOB_FAILED 100

/* For what a round cannot do without. */
#define INSIST(call)                                                        \
	({                                                                  \
		int outcome, tries = 0;                                     \
		while (may_be_injected(outcome = (call)) && ++tries < 1000) \
			;                                                   \
		if (outcome < 0)                                            \
			errx(1, "%s: %s", #call, strerror(-outcome));       \
		outcome;                                                    \
	})

static struct job {
	enum wire wire;
	uint64_t seed;
	pid_t pid;
	int sockets[2];
	bool stopped;
} jobs[MAX_JOBS];

static unsigned int job_count;
static struct snucl_address address;
static bool listens;
static int minor;
/* Both nodes draw alike from the first. */
static uint64_t shared, own;

static uint64_t below(uint64_t *state, uint64_t limit)
{
	return next_random(state) % limit;
}

static bool may_be_injected(int error)
{
	return error == -ENOMEM || error == -EFAULT;
}

static int control(unsigned long request, void *argument)
{
	return rig_ioctl(rig_control(), request, argument);
}

static int run_job(unsigned int number)
{
	struct fabric_device device = rig_device(minor, 0);
	uint8_t id[SNUCL_JOB_SIZE] = { [SNUCL_JOB_TAG_SIZE - 1] = number };
	char reason[SNUCL_REASON_SIZE];
	struct fabric_channel *channel;
	struct traffic *traffic;
	struct fabric *fabric;
	int error;

	close_range(STDERR_FILENO + 1, ~0U, 0);
	assert_int_equal(fabric_create(&fabric), 0);
	error = fabric_connect(&device, id, number + 1, &channel, reason) ?:
			fabric_attach(fabric, channel, 0);
	if (error)
		return JOB_FAILED - error;

	traffic = traffic_create(channel, listens, jobs[number].seed,
				 20 * KiB << jobs[number].seed % 3 * 3);
	error = traffic_run(fabric, &traffic, 1);
	fabric_close(channel);
	traffic_destroy(traffic);
	return error ? JOB_FAILED - error : 0;
}

static int make_channel(unsigned int number)
{
	struct job *job = &jobs[number];
	struct snucl_channel_setup setup = {
		.transport = job->wire == WIRE_RDMA ? SNUCL_TRANSPORT_RDMA : SNUCL_TRANSPORT_TCP,
		.flags = job->wire == WIRE_RDMA && listens ? SNUCL_CHANNEL_PASSIVE : 0,
		.minor = minor,
		.timeout_ms = DIAL_MS,
		.command_socket = job->sockets[0],
		.bulk_socket = job->sockets[1],
		.job[SNUCL_JOB_TAG_SIZE - 1] = number,
		.address = address,
		.name = { 1, number + 1 },
	};
	int channel;

	memcpy(setup.token, &job->seed, sizeof(job->seed));
	/* With RDMA the sockets only tell the dialler that the passive end is there. */
	if (job->wire == WIRE_RDMA && !listens)
		poll(&(struct pollfd){ job->sockets[0], POLLIN, 0 }, 1, DIAL_MS);
	channel = control(SNUCL_CTL_CREATE_CHANNEL, &setup);
	close(job->sockets[0]);
	close(job->sockets[1]);
	return channel;
}

static void serve(void)
{
	struct snucl_request request;
	struct snucl_answer answer;

	while (control(SNUCL_CTL_TAKE_EVENT, &(struct snucl_event){ 0 }) != -EAGAIN)
		;
	while (read(rig_control(), &request, sizeof(request)) == sizeof(request)) {
		int channel = make_channel(request.worker - 1);

		answer = (struct snucl_answer){ request.id, channel, channel < 0 ? -channel : 0,
						"" };
		control(SNUCL_CTL_ANSWER, &answer);
		close(channel);
	}
}

static void use_file(const char *path, const char *text)
{
	int file = open(path, text ? O_WRONLY : O_RDONLY);
	char room[4096];

	assert_return_code(file, errno);
	TEMP_FAILURE_RETRY(text ? write(file, text, strlen(text)) : read(file, room, sizeof(room)));
	close(file);
}

static void harm(void)
{
	unsigned int number = below(&own, job_count);
	struct job *job = &jobs[number];

	switch (below(&own, 10)) {
	case 0:
	case 1:
		kill(job->pid, SIGKILL);
		break;
	case 2:
		job->stopped = !kill(job->pid, SIGSTOP);
		break;
	case 3:
		use_file("/sys/class/snucl/abort", (char[]){ (char)('0' + number), '\0' });
		break;
	case 4:
		control(SNUCL_CTL_HANG_UP, &(struct snucl_channel_name){ 1, number });
		break;
	case 5:
		control(SNUCL_CTL_REMOVE_DEVICE, (void *)(uintptr_t)minor);
		break;
	case 6:
		control(SNUCL_CTL_SET_CONDITION,
			&(struct snucl_condition){ .minor = minor, .flags = below(&own, 16) });
		break;
	case 7:
		rig_add_device("spare", 2, 0);
		break;
	case 8:
		control(SNUCL_CTL_PROBE_RDMA, &address);
		break;
	default:
		use_file("/sys/kernel/debug/snucl/channels", NULL);
	}
}

/* They stay zombies, so that their ids remain safe to signal. */
static bool any_job_runs(void)
{
	for (struct job *job = jobs; job < jobs + job_count; job++) {
		siginfo_t info = { 0 };

		waitid(P_PID, job->pid, &info, WEXITED | WNOHANG | WNOWAIT);
		if (!info.si_pid && !job->stopped)
			return true;
	}
	return false;
}

static void report(const struct job *job)
{
	static const char *const wires[] = { "local", "tcp", "tls", "rdma" };
	const char *wire = wires[job->wire];
	int status;

	if (job->stopped)
		kill(job->pid, SIGKILL);
	waitpid(job->pid, &status, 0);
	if (!status)
		printf("%s-finished\n", wire);
	else if (WIFEXITED(status) && WEXITSTATUS(status) > JOB_FAILED)
		printf("%s-failed %s\n", wire, strerrorname_np(WEXITSTATUS(status) - JOB_FAILED));
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		printf("%s-killed\n", wire);
	else
		errx(1, "a job over %s ended with status %#x", wire, status);
}

static void set_up(void)
{
	static const enum wire wires[] = { WIRE_RDMA, WIRE_RDMA, WIRE_TCP, WIRE_TLS };
	struct snucl_address any = rig_address("0.0.0.0");
	int sockets[2 * MAX_JOBS + 1], gate;

	fcntl(rig_control(), F_SETFL, O_NONBLOCK);
	minor = INSIST(rig_add_device("rig", 1, 0));
	INSIST(control(SNUCL_CTL_LISTEN_RDMA, &any));
	job_count = 1 + below(&shared, MAX_JOBS);
	rig_meet(listens, &address, sockets, 2 * job_count + 1);
	for (unsigned int i = 0; i < job_count; i++) {
		struct job *job = &jobs[i];

		job->wire = wires[below(&shared, ARRAY_SIZE(wires))];
		job->seed = next_random(&shared);
		memcpy(job->sockets, &sockets[2 * i], sizeof(job->sockets));
		for (int leg = 0; leg < 2 && job->wire == WIRE_TLS; leg++)
			rig_start_tls(job->sockets[leg]);
		job->pid = fork();
		assert_return_code(job->pid, errno);
		if (!job->pid)
			_exit(run_job(i));
	}
	/* TLS cannot start on a socket that the other node has given up already. */
	gate = sockets[2 * job_count];
	assert_true(write(gate, "", 1) == 1 && read(gate, &(char){ 0 }, 1) == 1);
}

int main(int argc, char **argv)
{
	unsigned int ticks, calm;

	if (argc != 4)
		errx(2, "usage: churn listen|dial HOST SEED");
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	setlinebuf(stdout);
	listens = !strcmp(argv[1], "listen");
	address = rig_address(argv[2]);
	shared = strtoull(argv[3], NULL, 10);
	own = ~shared * 2 + listens;
	alarm(2 * PATIENCE_MS / 1000);
	set_up();
	puts("ready");

	calm = 4 << below(&shared, 8);
	for (ticks = 10 + below(&shared, 90); ticks && any_job_runs(); ticks--) {
		serve();
		if (!below(&own, calm))
			harm();
		usleep(TICK_MS * 1000);
	}
	rig_reset(NULL);
	for (unsigned int i = 0; i < job_count; i++)
		report(&jobs[i]);
	return 0;
}
