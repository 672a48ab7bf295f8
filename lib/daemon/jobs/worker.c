// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/jobs/dial.h"
#include "daemon/files.h"
#include "daemon/jobs/process.h"
#include "daemon/jobs/quota.h"
#include "daemon/admin/sensors.h"
#include "daemon/jobs/spawn.h"
#include "daemon/jobs/worker.h"

#define GRACE_MS 1000
#define INQUIRY_MS 1000
#define ROUTINE_INQUIRY_MS 10000
#define ROOM_STEP_MS 20
#define ROOM_PATIENCE_MS 2000

struct worker {
	struct list link;
	struct route route;
	const void *anchor;
	pid_t pid;
	uint64_t started_ns;
	/* Closed once it is released, and from then on no route finds it. */
	struct watch socket;
	struct timer grace;
	/* The link that its application came by, or 0; and when to ask whether that still holds it. */
	uint64_t applications_link;
	struct timer inquiry;
	bool is_cut_off;
	bool killed;
	/* By rank: the nodes of its application and of its peers. */
	bool uses[CONFIG_MAX_NODES];
	char folder[24];
	struct errand cleanup;
};

static struct list workers = LIST_INIT(workers);

static struct worker *find(const struct route *route)
{
	struct worker *worker;

	list_for_each(worker, &workers, link)
		if (worker->socket.fd >= 0 && worker->route.worker == route->worker &&
		    worker->route.index == route->index && worker->route.uid == route->uid &&
		    !memcmp(worker->route.job, route->job, sizeof(route->job)))
			return worker;
	return NULL;
}

static void worker_kill(struct worker *worker)
{
	worker->killed = true;
	/* The second reaches a worker that has left its group. */
	kill(-worker->pid, SIGKILL);
	kill(worker->pid, SIGKILL);
	watch_close(&worker->socket);
	timer_stop(&worker->grace);
	timer_stop(&worker->inquiry);
}

static void grace_over(struct timer *timer)
{
	worker_kill(container_of(timer, struct worker, grace));
}

static void release(struct worker *worker)
{
	watch_close(&worker->socket);
	timer_stop(&worker->inquiry);
	timer_start(&worker->grace, GRACE_MS);
}

/* Seldom while its channel seems sound: a worker that is stuck in its driver reports no break. */
static void plan_inquiry(struct worker *worker, bool is_cut_off)
{
	worker->is_cut_off = is_cut_off;
	timer_start(&worker->inquiry, is_cut_off ? INQUIRY_MS : ROUTINE_INQUIRY_MS);
}

/* An application that is stopped or idle asks for no new channel, but its worker must wait. */
static void inquire(struct timer *timer)
{
	struct worker *worker = container_of(timer, struct worker, inquiry);
	struct link *link = link_find(worker->applications_link);

	plan_inquiry(worker, worker->is_cut_off);
	if (link)
		link_send_soon(link, &(struct wire_message){ .type = WIRE_INQUIRE,
							     .route = worker->route });
	else if (!channel_is_held(&worker->route))
		release(worker);
}

void worker_release(const struct route *route)
{
	struct worker *worker = find(route);

	if (worker)
		release(worker);
}

void workers_abort(const void *anchor)
{
	struct worker *worker;

	list_for_each(worker, &workers, link)
		if (worker->anchor == anchor)
			worker_kill(worker);
}

unsigned int workers_kill(uint64_t job, uid_t uid)
{
	unsigned int count = 0;
	struct worker *worker;

	list_for_each(worker, &workers, link) {
		if (job_tag(worker->route.job) == job && worker->route.uid == uid) {
			worker_kill(worker);
			count++;
		}
	}
	return count;
}

bool workers_use(const struct node *node, uint64_t *job)
{
	struct worker *worker;

	list_for_each(worker, &workers, link) {
		*job = job_tag(worker->route.job);
		if (worker->socket.fd >= 0 && worker->uses[node_rank(node)])
			return true;
	}
	return false;
}

static void note_use(struct worker *worker, const struct node *node)
{
	if (node)
		worker->uses[node_rank(node)] = true;
}

void workers_report(struct usage_sink *sink)
{
	struct worker *worker;

	list_for_each(worker, &workers, link) {
		struct usage usage = {
			.kind = USAGE_WORKER,
			.index = worker->route.index,
			.uid = worker->route.uid,
			.job = job_tag(worker->route.job),
			.device_memory = sensors_memory_of(worker->route.index, worker->pid),
		};

		process_measure(&usage, worker->pid, worker->started_ns);
		usage_put(sink, &usage);
	}
}

/* With a @job, only those of that job. */
static unsigned int count_workers(uid_t uid, const uint8_t *job)
{
	unsigned int count = 0;
	struct worker *worker;

	list_for_each(worker, &workers, link)
		count += worker->route.uid == uid &&
			 (!job || !memcmp(worker->route.job, job, SNUCL_JOB_SIZE));
	return count;
}

/* Those that are exiting do not count, nor does the one that @route would replace. */
static bool is_at_limit(const struct route *route)
{
	const struct worker *replaced = find(route);
	unsigned int count = 0;
	struct worker *worker;

	list_for_each(worker, &workers, link)
		count += worker->route.uid == route->uid && worker->socket.fd >= 0 &&
			 worker != replaced;
	return count >= this_node->config->workers_per_user;
}

bool worker_await_room(const struct route *route, struct timer *again, unsigned int *waits)
{
	unsigned int patience_ms = min_u64(ROOM_PATIENCE_MS, this_node->config->timeout * 1000 / 4);

	if (!route_starts_worker(route) || !is_at_limit(route) ||
	    ++*waits > patience_ms / ROOM_STEP_MS)
		return false;
	timer_start(again, ROOM_STEP_MS);
	return true;
}

static void answer_dial(const struct dial_answer *answer)
{
	struct route back = route_reverse(answer->route);
	struct worker *worker = find(&back);

	/* A worker that missed an answer would wait for ever. */
	if (worker && channel_send(worker->socket.fd, answer->route->worker, answer->end,
				   answer->error, answer->reason))
		release(worker);
}

static void worker_spoke(struct watch *watch)
{
	struct worker *worker = container_of(watch, struct worker, socket);
	struct route route = route_reverse(&worker->route);
	struct local_packet packet = { 0 };
	int error = local_receive(watch->fd, &packet);

	if (error == -EAGAIN)
		return;
	while (packet.fd_count)
		close(packet.fds[--packet.fd_count]);
	if (!error && packet.message.op == LOCAL_BROKEN) {
		worker->is_cut_off = true;
		inquire(&worker->inquiry);
		return;
	}
	if (error || (packet.message.op != LOCAL_DIAL && packet.message.op != LOCAL_REJOIN)) {
		release(worker);
		return;
	}
	/* The job and the uid are those that we started it with, whatever it says. */
	route.worker = packet.message.worker;
	route.index = packet.message.desc.index;
	route.rejoins = packet.message.op == LOCAL_REJOIN;
	note_use(worker, node_find(packet.message.desc.node));
	dial(packet.message.desc.node, &route, answer_dial, 0);
}

int worker_check(const struct route *route, struct reason *reason)
{
	unsigned int limit = this_node->config->workers_per_user;

	if (!node_device(node_self(), route->index))
		return explain(reason, ENODEV, "%s has no device %u", own_name(), route->index);
	if (!route_starts_worker(route))
		return find(route) ? 0 :
				     explain(reason, ESRCH, "the job has no worker %u on %s",
					     route->worker, own_name());
	if (node_self()->draining && !count_workers(route->uid, route->job))
		return explain(reason, EBUSY, "%s is draining and takes no new jobs", own_name());
	if (is_at_limit(route))
		return explain(reason, EUSERS,
			       "this user has %u workers on %s already; end some jobs", limit,
			       own_name());
	return 0;
}

/* Returns our end of its socket, or a negative errno. */
static int launch(struct worker *worker, const struct account *account, int folder, int cgroup)
{
	const struct offer *offer = &this_node->offers.list[worker->route.index];
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	worker->pid = spawn_program(&(struct spawn){
		.program = SPAWN_WORKER,
		.option = "--serve",
		.argument = offer->record.selector,
		.account = account,
		.cores = CPU_COUNT(&offer->cores) ? &offer->cores : NULL,
		.folder = folder,
		.output = STDOUT_FILENO,
		.errors = STDERR_FILENO,
		.socket = ends[1],
		.cgroup = cgroup,
	});
	close(ends[1]);
	if (worker->pid < 0) {
		close(ends[0]);
		return worker->pid;
	}
	/* Room for a channel from every peer while it is still loading its driver. */
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ 2 * MiB }, sizeof(int));
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	return ends[0];
}

static int start(const struct channel_plan *plan, const struct account *account)
{
	static unsigned long serial;
	struct worker *worker = must(calloc(1, sizeof(*worker)));
	int folder, cgroup, socket;

	worker->route = plan->route;
	worker->anchor = plan->anchor;
	worker->applications_link = plan->link;
	worker->started_ns = monotonic_ns();
	snprintf(worker->folder, sizeof(worker->folder), "%lu", ++serial);
	socket = folder = spawn_make_folder(this_node->work, worker->folder, account);
	if (folder >= 0) {
		socket = quota_open(plan->route.uid, &cgroup);
		if (!socket)
			socket = launch(worker, account, folder, cgroup);
		if (cgroup >= 0)
			close(cgroup);
		close(folder);
	}
	if (socket < 0) {
		tree_remove(this_node->work, worker->folder);
		free(worker);
		return socket;
	}
	if (!count_workers(plan->route.uid, plan->route.job))
		log_info("job %0*lx of user %u, from %s, has its first worker here", JOB_TAG_DIGITS,
			 job_tag(plan->route.job), plan->route.uid,
			 plan->far_node ? plan->far_node->config->name : "an unlisted node");
	/* An application that gave up on a connect may try again under the same number. */
	worker_release(&plan->route);
	timer_init(&worker->grace, grace_over);
	timer_init(&worker->inquiry, inquire);
	watch_start(&worker->socket, socket, worker_spoke);
	list_append(&workers, &worker->link);
	return 0;
}

/* The other node has missed the answer, so the application has yet to reach this worker. */
static bool is_asked_for_again(const struct channel_plan *plan)
{
	const struct worker *worker = find(&plan->route);

	return worker && plan->link && worker->applications_link == plan->link;
}

int worker_give(const struct channel_plan *plan, const struct channel_end *end,
		const struct account *account, struct reason *reason)
{
	const struct route *route = &plan->route;
	int error = worker_check(route, reason);

	if (error)
		return error;
	if (route_starts_worker(route) && !is_asked_for_again(plan))
		error = start(plan, account);
	if (error)
		return explain(reason, -error, "cannot start a worker on %s: %s", own_name(),
			       strerror(-error));
	if (!route->from_worker)
		plan_inquiry(find(route), false);
	note_use(find(route), plan->far_node);
	error = channel_send(find(route)->socket.fd, route->from_worker, end, 0, NULL);
	if (error) {
		worker_release(route);
		return explain(reason, -error, "worker %u on %s takes no channel: %s",
			       route->worker, own_name(), strerror(-error));
	}
	return 0;
}

static void remove_folder(struct errand *errand)
{
	tree_remove(this_node->work, container_of(errand, struct worker, cleanup)->folder);
}

static void folder_removed(struct errand *errand)
{
	free(container_of(errand, struct worker, cleanup));
}

static void worker_exited(struct worker *worker, const siginfo_t *info)
{
	const struct route *route = &worker->route;
	uint64_t job = job_tag(route->job);

	if (info->si_code != CLD_EXITED && !worker->killed)
		log_error("the worker of user %u on device %u of %s died: %s (job %0*lx)",
			  route->uid, route->index, own_name(), strsignal(info->si_status),
			  JOB_TAG_DIGITS, job);
	else if (info->si_code == CLD_EXITED && info->si_status)
		log_info("the worker of user %u on device %u of %s exited with %d (job %0*lx)",
			 route->uid, route->index, own_name(), info->si_status, JOB_TAG_DIGITS,
			 job);
	worker_kill(worker);
	list_remove(&worker->link);
	if (!count_workers(route->uid, route->job))
		log_info("job %0*lx of user %u has no more workers here", JOB_TAG_DIGITS, job,
			 route->uid);
	if (!count_workers(worker->route.uid, NULL))
		quota_close(worker->route.uid);
	errand_start(&worker->cleanup, remove_folder, folder_removed);
}

void workers_reap(void)
{
	for (;;) {
		siginfo_t info = { 0 };
		struct worker *worker;

		/* It stays a zombie until its group is killed, so that its id is not reused. */
		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
			return;
		list_for_each(worker, &workers, link)
			if (worker->pid == info.si_pid)
				worker_exited(worker, &info);
		waitpid(info.si_pid, NULL, 0);
	}
}

void workers_stop(void)
{
	struct worker *worker;

	workers_reap();
	list_for_each(worker, &workers, link)
		worker_kill(worker);
	list_for_each(worker, &workers, link)
		waitpid(worker->pid, NULL, 0);
	folder_empty(this_node->work);
}
