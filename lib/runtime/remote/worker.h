/* SPDX-License-Identifier: MIT */
/* A worker, as the library sees it: a holder at the other end of a link. For runtime/remote alone. */
#ifndef SNUCL_RUNTIME_REMOTE_WORKER_H
#define SNUCL_RUNTIME_REMOTE_WORKER_H

#include "protocol/link.h"
#include "runtime/plan/task.h"
#include "runtime/remote/connect.h"

struct worker {
	struct holder holder;
	struct link link;
	const struct fabric_device *described;
	char name[SNUCL_NODE_SIZE + 32];
	/* As in struct hardware. */
	unsigned int kind;
	bool has_shared_memory;

	/* Tasks and questions that it has yet to answer. */
	struct table tasks, questions;
	/* A struct acquaintance for each worker that it was introduced to. */
	struct table peers;
	/* The channel that has broken, while a thread gets the next. */
	struct fabric_channel *broken;
	struct list unflushed;
	/* If set, that thread waits on the link, in place of whoever receives. */
	struct pump *pump;

	/* Add to its clock to get ours; when that was last estimated. */
	int64_t clock_offset;
	uint64_t clock_read_at;
};

static inline struct worker *worker_of(const struct holder *holder)
{
	return container_of(holder, struct worker, holder);
}

/* worker.c: its life. */

/* Takes over the channel. */
struct worker *worker_create(const struct fabric_device *described, uint32_t id,
			     struct fabric_channel *channel);
/* Makes sure that the two get a channel to each other, for the transfer @id and later ones. */
void workers_introduce(struct worker *a, struct worker *b, uint64_t id);
/* Ends all its work, and says so. @cause is NULL unless it is the network. The caller holds it. */
void worker_lose(struct worker *worker, int error, const char *cause);
/* NULL for one that is lost or gone. */
struct holder *worker_find(uint32_t id);
/* Returns whether anything happened. May drop the lock. */
bool worker_poll(uint32_t id);
/* Some worker has tasks, and each that has is on a GPU. */
bool workers_only_gpus_work(void);
/* The only one that has anything in flight, or NULL. */
struct worker *workers_sole_busy(void);
/* Whether a link other than @worker's is moving bulk bytes. */
bool workers_stream_beside(const struct worker *worker);
void workers_after_fork(void);

/* rejoin.c: has its link go on over a new channel, or loses it. The caller holds it. */
void worker_on_break(struct worker *worker, int error);
/* connect.c: the name by which snucld knows this process's workers. */
const uint8_t *job_name(void);

/* batch.c: what workers are sent gathers, and leaves when they are heard from, or when due. */

/* The link, to add to its batch. */
struct link *worker_batch(struct worker *worker);
/* Has the batch leave before the lock is next released. runtime_flush() does so for all. */
void worker_flush_soon(struct worker *worker);
/* These two may drop the lock. */
void batches_flush(void);
void batches_flush_if_due(void);
/* Some batch is due, though no call has asked for all of them. */
bool batches_could_wait(void);

/* Tasks, questions and transfers that have not ended. */
size_t in_flight(void);
void count_in_flight(int change);

/* reports.c: a worker's tasks. */

void worker_start_task(struct holder *holder, struct task *task, const struct draft *draft,
		       const struct action *action);
bool tasks_on_done(struct link *link, struct reader *body);
void tasks_fail_all(struct worker *worker);

/* output.c: what kernels print. */

bool output_on_text(struct link *link, struct reader *body);
/* Keeps @command from ending until all that has come so far is written. */
void output_hold(struct command *command);

/* host.c */

extern const struct holder_ops host_ops;
/* Whether any transfer of the host's is too large to go inline. */
bool host_is_streaming(void);

/* pump.c: when several links move bulk bytes, each is served by a thread of its own. */

/* After a poll: hands the link to a pump, or takes it back. Returns a negative errno on failure. */
int pumps_consider(struct worker *worker);
/* The link has failed. */
void pumps_forget(struct worker *worker);
void pumps_after_fork(void);

/* wait.c */

/* Where all other links are waited on. NULL if it cannot be made. */
struct fabric *runtime_fabric(void);
void waiting_after_fork(void);

#endif
