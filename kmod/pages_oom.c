// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes watched pages look like private memory to the OOM killer.
 *
 * It chooses by resident pages, but shared ones count only while they are mapped.
 * And it chooses again once its victim's address space is torn down or reaped,
 * but shared pages last until their file is closed, which is later.
 */
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>

#include "compat.h"
#include "pages.h"

/* Has a thread of its own, since none can be started without memory. */
static struct workqueue_struct *reap_queue;

/* Keeps the process's count of shared pages at no less than the file has in memory. */
void snucl_pages_update_rss(struct snucl_pages *pages)
{
	long mapped, missing;

	spin_lock(&pages->rss_lock);
	mapped = max_t(long, get_mm_counter(pages->mm, MM_SHMEMPAGES) - pages->added_rss, 0);
	missing = max_t(long, READ_ONCE(pages->shmem->f_mapping->nrpages) - mapped, 0);
	if (READ_ONCE(pages->doomed))
		missing = 0;
	if (missing != pages->added_rss)
		snucl_add_shmem_rss(pages->mm, missing - pages->added_rss);
	WRITE_ONCE(pages->added_rss, missing);
	spin_unlock(&pages->rss_lock);
}

/* Without the pages' lock, whose holder may be waiting for memory. */
static void free_all(struct snucl_pages *pages)
{
	WRITE_ONCE(pages->doomed, true);
	unmap_mapping_range(pages->shmem->f_mapping, 0, 0, true);
	shmem_truncate_range(file_inode(pages->shmem), 0, -1);
	snucl_pages_update_rss(pages);
	WRITE_ONCE(pages->freed, true);
}

static void reap_work(struct work_struct *work)
{
	free_all(container_of(work, struct snucl_pages, reap_work));
}

/* The first step in tearing down an address space. */
static void process_exits(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	free_all(container_of(notifier, struct snucl_pages, notifier));
}

/* The reaper takes a victim that is slow to exit. It cannot wait, but tries again for a second. */
static int hold_off_reaper(struct mmu_notifier *notifier, const struct mmu_notifier_range *range)
{
	struct snucl_pages *pages = container_of(notifier, struct snucl_pages, notifier);

	if (mmu_notifier_range_blockable(range) || !check_stable_address_space(range->mm) ||
	    READ_ONCE(pages->freed))
		return 0;
	queue_work(reap_queue, &pages->reap_work);
	return -EAGAIN;
}

static const struct mmu_notifier_ops notifier_ops = {
	.release = process_exits,
	.invalidate_range_start = hold_off_reaper,
};

/* To the current process. */
int snucl_pages_tie(struct snucl_pages *pages)
{
	int err;

	pages->mm = current->mm;
	pages->notifier.ops = &notifier_ops;
	spin_lock_init(&pages->rss_lock);
	INIT_WORK(&pages->reap_work, reap_work);
	err = mmu_notifier_register(&pages->notifier, pages->mm);
	if (!err)
		mmgrab(pages->mm);
	return err;
}

/* Frees the pages, if their process has not. */
void snucl_pages_untie(struct snucl_pages *pages)
{
	mmu_notifier_unregister(&pages->notifier, pages->mm);
	cancel_work_sync(&pages->reap_work);
	mmdrop(pages->mm);
}

int __init snucl_pages_oom_init(void)
{
	reap_queue = alloc_workqueue("snucl-reap", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	return reap_queue ? 0 : -ENOMEM;
}

void snucl_pages_oom_exit(void)
{
	destroy_workqueue(reap_queue);
}
