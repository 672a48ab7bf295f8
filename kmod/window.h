/* SPDX-License-Identifier: GPL-2.0-only */
/* Pinning the part of a transfer that is in flight, within RLIMIT_MEMLOCK. */
#ifndef SNUCL_WINDOW_H
#define SNUCL_WINDOW_H

#include <linux/scatterlist.h>

struct snucl_channel;

enum snucl_window_kind {
	SNUCL_WINDOW_SOURCE,
	SNUCL_WINDOW_DESTINATION,
};

/* A channel's part in its process's pins. */
struct snucl_pinner {
	struct snucl_channel *channel;
	/* NULL until the first pin. Its lock guards the rest. */
	struct snucl_account *account;
	struct list_head starved_link;
	unsigned long pages[2];
};

struct snucl_window {
	enum snucl_window_kind kind;
	struct page **pages;
	unsigned int page_count;
	u32 size;
	struct sg_table table;
};

/* What to pin: as much of the range as these limits and the process's allow. */
struct snucl_span {
	enum snucl_window_kind kind;
	void __user *address;
	u64 size;
	unsigned int max_pages;
	unsigned int max_segment;
};

void snucl_pinner_init(struct snucl_pinner *pinner, struct snucl_channel *channel);
/* It must hold no window. */
void snucl_pinner_exit(struct snucl_pinner *pinner);

/*
 * Returns -EAGAIN if the channel must wait: for one of its own windows to end,
 * or, if it has none of that kind, to be woken.
 */
int snucl_window_pin(struct snucl_pinner *pinner, struct snucl_window *window,
		     const struct snucl_span *span);
void snucl_window_unpin(struct snucl_pinner *pinner, struct snucl_window *window);

#endif
