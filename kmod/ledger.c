// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "ledger.h"
#include "sysfs.h"
#include "trace.h"

/* Enough to expose, put and retire all that a channel can hold. */
#define MAX_REQUESTS (3 * SNUCL_MAX_TRANSFERS)

void snucl_ledger_init(struct snucl_ledger *ledger)
{
	hash_init(ledger->regions);
	INIT_LIST_HEAD(&ledger->puts);
	INIT_LIST_HEAD(&ledger->active);
	INIT_LIST_HEAD(&ledger->completed);
}

static void free_entry(struct snucl_ledger *ledger, struct snucl_entry *entry)
{
	if (entry->request.op == SNUCL_EXPOSE) {
		ledger->region_count--;
		atomic_long_dec(&snucl_census.regions);
	} else {
		ledger->put_count--;
	}
	list_del(&entry->link);
	kfree(entry);
}

void snucl_ledger_destroy(struct snucl_ledger *ledger)
{
	struct snucl_entry *entry, *next;

	list_splice(&ledger->puts, &ledger->completed);
	list_splice(&ledger->active, &ledger->completed);
	list_for_each_entry_safe(entry, next, &ledger->completed, link)
		free_entry(ledger, entry);
}

static struct snucl_entry *find_region(struct snucl_ledger *ledger, u64 id)
{
	struct snucl_entry *region;

	hash_for_each_possible(ledger->regions, region, node, id)
	{
		if (region->request.id == id)
			return region;
	}
	return NULL;
}

void snucl_ledger_complete(struct snucl_ledger *ledger, struct snucl_entry *entry)
{
	trace_snucl_transfer_done(ledger, entry);
	hash_del(&entry->node);
	list_move_tail(&entry->link, &ledger->completed);
}

/* Returns the frame's region with a hold on it, NULL to drop the frame, or an ERR_PTR. */
struct snucl_entry *snucl_region_claim(struct snucl_ledger *ledger, const struct snucl_frame *frame)
{
	struct snucl_entry *region = find_region(ledger, snucl_frame_region(frame));
	int err;

	if (!region)
		return NULL;
	err = snucl_frame_claim(frame, region->request.size, &region->progress);
	if (err)
		return ERR_PTR(err);
	region->holds++;
	return region;
}

/* The claimed bytes have landed, or the region is retired and they never will. */
void snucl_region_release(struct snucl_ledger *ledger, struct snucl_entry *region)
{
	if (!--region->holds && (region->retired || region->progress == region->request.size))
		snucl_ledger_complete(ledger, region);
}

static void retire(struct snucl_ledger *ledger, u64 id)
{
	struct snucl_entry *region = find_region(ledger, id);

	if (!region)
		return;
	region->retired = true;
	hash_del(&region->node);
	if (!region->holds)
		snucl_ledger_complete(ledger, region);
}

static int check_range(const struct snucl_transfer *request)
{
	if (request->size > SNUCL_MAX_TRANSFER_SIZE ||
	    (request->op == SNUCL_PUT && request->offset > SNUCL_MAX_TRANSFER_SIZE - request->size))
		return -EINVAL;
	if (request->size != (size_t)request->size ||
	    !access_ok(u64_to_user_ptr(request->address), request->size))
		return -EFAULT;
	return 0;
}

static int take(struct snucl_ledger *ledger, const struct snucl_transfer *request)
{
	struct snucl_entry *entry;
	int err;

	if (request->reserved || request->op < SNUCL_EXPOSE || request->op > SNUCL_RETIRE)
		return -EINVAL;
	if (request->op == SNUCL_RETIRE) {
		retire(ledger, request->id);
		return 0;
	}
	err = check_range(request);
	if (err)
		return err;
	if (request->op == SNUCL_EXPOSE && find_region(ledger, request->id))
		return -EEXIST;

	entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	if (!entry)
		return -ENOMEM;
	entry->request = *request;
	trace_snucl_transfer_start(ledger, entry);
	if (request->op == SNUCL_EXPOSE) {
		ledger->region_count++;
		atomic_long_inc(&snucl_census.regions);
		hash_add(ledger->regions, &entry->node, request->id);
		list_add_tail(&entry->link, &ledger->active);
	} else {
		ledger->put_count++;
		list_add_tail(&entry->link, &ledger->puts);
	}
	if (!request->size)
		snucl_ledger_complete(ledger, entry);
	return 0;
}

static bool has_room(const struct snucl_ledger *ledger, u32 op)
{
	if (op == SNUCL_EXPOSE)
		return ledger->region_count < SNUCL_MAX_TRANSFERS;
	return op != SNUCL_PUT || ledger->put_count < SNUCL_MAX_TRANSFERS;
}

int snucl_ledger_take(struct snucl_ledger *ledger, const struct snucl_transfer __user *transfers,
		      u32 count)
{
	struct snucl_transfer request;
	int taken, err;

	ledger->refused = 0;
	for (taken = 0; taken < count; taken++) {
		if (copy_from_user(&request, &transfers[taken], sizeof(request)))
			return -EFAULT;
		if (taken == MAX_REQUESTS || !has_room(ledger, request.op)) {
			ledger->refused = request.op;
			break;
		}
		err = take(ledger, &request);
		if (err)
			return err;
	}
	return taken;
}

int snucl_ledger_collect(struct snucl_ledger *ledger, struct snucl_completion __user *completions,
			 u32 room)
{
	struct snucl_entry *entry, *next;
	int count = 0;

	list_for_each_entry_safe(entry, next, &ledger->completed, link) {
		struct snucl_completion completion = {
			.id = entry->request.id,
			.op = entry->request.op,
			.error = entry->retired ? ECANCELED : 0,
		};

		if (count == room)
			break;
		if (copy_to_user(&completions[count++], &completion, sizeof(completion)))
			return -EFAULT;
		free_entry(ledger, entry);
	}
	return count;
}

/* Whether another exchange would get further, for a reason that the ledger knows. */
bool snucl_ledger_has_news(const struct snucl_ledger *ledger)
{
	return !list_empty(&ledger->completed) ||
	       (ledger->refused && has_room(ledger, ledger->refused));
}
