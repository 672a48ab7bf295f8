/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel's regions and puts, from their request to their completion. */
#ifndef SNUCL_LEDGER_H
#define SNUCL_LEDGER_H

#include <linux/hashtable.h>

#include "frame.h"
#include "uapi/snucl.h"

/* A region or a put. It is freed when its completion is collected. */
struct snucl_entry {
	/* On one of the ledger's lists. */
	struct list_head link;
	/* Hashed while frames can find the region. */
	struct hlist_node node;
	struct snucl_transfer request;
	/* A region: bytes that frames have claimed. A put: bytes that have left. */
	u64 progress;
	/* A region does not complete while the transport holds it. */
	unsigned int holds;
	bool retired;
};

/* Guarded by its channel's lock. */
struct snucl_ledger {
	DECLARE_HASHTABLE(regions, 6);
	/* Puts with bytes still to leave, oldest first. */
	struct list_head puts;
	/* Regions, and puts that the transport has taken off "puts". */
	struct list_head active;
	struct list_head completed;
	/* Both include those that are completed but not collected. */
	unsigned int region_count;
	unsigned int put_count;
	/* The op that the last exchange had no room for, or 0. */
	u32 refused;
};

static inline void __user *snucl_entry_address(const struct snucl_entry *entry, u64 offset)
{
	return u64_to_user_ptr(entry->request.address + offset);
}

static inline struct snucl_entry *snucl_ledger_next_put(struct snucl_ledger *ledger)
{
	return list_first_entry_or_null(&ledger->puts, struct snucl_entry, link);
}

void snucl_ledger_init(struct snucl_ledger *ledger);
void snucl_ledger_destroy(struct snucl_ledger *ledger);

/* For the exchange. The first two return a number of entries, or an error. */
int snucl_ledger_take(struct snucl_ledger *ledger, const struct snucl_transfer __user *transfers,
		      u32 count);
int snucl_ledger_collect(struct snucl_ledger *ledger, struct snucl_completion __user *completions,
			 u32 room);
bool snucl_ledger_has_news(const struct snucl_ledger *ledger);

/* For the transports. */
struct snucl_entry *snucl_region_claim(struct snucl_ledger *ledger,
				       const struct snucl_frame *frame);
void snucl_region_release(struct snucl_ledger *ledger, struct snucl_entry *region);
void snucl_ledger_complete(struct snucl_ledger *ledger, struct snucl_entry *entry);

#endif
