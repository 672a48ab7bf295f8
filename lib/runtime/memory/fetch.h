/* SPDX-License-Identifier: MIT */
/* Brings a holder the bytes that it lacks, straight from one that has them. */
#ifndef SNUCL_RUNTIME_MEMORY_FETCH_H
#define SNUCL_RUNTIME_MEMORY_FETCH_H

#include "runtime/memory/memory.h"

/* For whom transfers are made. */
struct fetcher {
	/* If set, a small one with the host may run on this queue, which spares a wait for the GPU. */
	struct queue *queue;
	const char *cause;
	/* If set, they are parts of this command. */
	struct command *command;
	/* If set, it is given a reference to each of their ends that is on a worker. */
	struct task_list *tasks;
	/* Their sizes are added to this. */
	uint64_t *bytes_moved;
};

/* Makes @user's holder have the box. If some of it is lost, @user gets that status instead. */
void fetch(struct memory *memory, const struct box *box, struct draft *user,
	   const struct fetcher *fetcher);
/* Issues the sending end of the transfer @id, of one piece that @from holds. */
void fetch_send(struct memory *memory, const struct box *piece, struct holder *from,
		struct holder *to, uint64_t id, const struct fetcher *fetcher);

/* locate.c: where some bytes are, as seen from one holder. */

struct source {
	struct box box;
	struct holder *holder;
	/* Its copy's pending writer and its depth. */
	const struct task *writer;
	unsigned int depth;
};

enum locate_kind {
	/* A source for all that the holder lacks and another has. */
	LOCATE_MISSING,
	/* For every byte, a worker to read it from: the holder itself, unless another has it first. */
	LOCATE_WORKERS,
	/* For every byte, the worker that has it at first hand; else as above. */
	LOCATE_AUTHORS,
};

struct located {
	vector(struct source) sources;
	/* Why some bytes are lost, or 0. */
	int loss;
	/* Some bytes have no source; some have been passed on before. */
	bool has_gaps, has_spread;
	/* How many entries of the directory it took. */
	size_t cells;
};

/* First brings back the old values of what forgiven tasks were to write. Free the sources. */
struct located locate(struct memory *memory, const struct box *box, struct holder *holder,
		      enum locate_kind kind);

#endif
