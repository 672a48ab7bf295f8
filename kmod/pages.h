/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Watched pages. Their bytes lie in a shmem file, so they are charged, swapped
 * and pinned like any shared memory. Only its mappings are ours.
 */
#ifndef SNUCL_PAGES_H
#define SNUCL_PAGES_H

#include <linux/fs.h>
#include <linux/list_bl.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "uapi/snucl.h"

/* They belong to an open device file, which each of their mappings holds. */
struct snucl_pages {
	struct file *file;
	struct file *shmem;
	struct mm_struct *mm;
	pgoff_t count;

	/*
	 * Faults read-lock it, inside mmap_lock and outside page locks. The core
	 * maps a page after our handler has returned, under the page's lock alone.
	 */
	struct rw_semaphore lock;
	/* See pages_state.c. */
	struct xarray runs;
	/* How many pages are not absent. */
	long mapped;
	/* Has an entry for each page that the view may have written. */
	struct xarray written;

	/* Its lock guards both lists. */
	wait_queue_head_t readers;
	struct list_head unreported;
	struct list_head reported;

	struct mmu_notifier notifier;
	struct work_struct reap_work;
	/* The process is exiting or was killed for memory, and then: its pages are free. */
	bool doomed;
	bool freed;
	spinlock_t rss_lock;
	long added_rss;
};

/* Pages from @first to @last, both included. */
struct snucl_run {
	pgoff_t first;
	pgoff_t last;
};

/* pages.c */
int snucl_pages_init(void);
void snucl_pages_exit(void);
long snucl_pages_ioctl(struct file *file, unsigned int cmd, void __user *arg);
int snucl_pages_release(struct inode *inode, struct file *file);

static inline struct snucl_pages *snucl_pages_of(struct file *file)
{
	/* Pairs with the cmpxchg() that publishes them. */
	return smp_load_acquire(&file->private_data);
}

/* pages_state.c: all need the lock. */
enum snucl_page_state snucl_pages_state(struct snucl_pages *pages, pgoff_t index, pgoff_t *last);
int snucl_pages_set_state(struct snucl_pages *pages, struct snucl_run run,
			  enum snucl_page_state state);

/* pages_fault.c */
int snucl_pages_mmap(struct file *file, struct vm_area_struct *vma);

/* pages_wait.c */
vm_fault_t snucl_pages_wait(struct snucl_pages *pages, struct vm_fault *vmf);
void snucl_pages_wake(struct snucl_pages *pages, struct snucl_run run);
int snucl_pages_next_fault(struct snucl_pages *pages, __u64 __user *arg);

/* Between these two calls, the current thread's touches of withheld pages fail. */
struct snucl_no_wait {
	struct hlist_bl_node node;
	struct task_struct *task;
};

void snucl_no_wait_begin(struct snucl_no_wait *section);
void snucl_no_wait_end(struct snucl_no_wait *section);

/* pages_oom.c */
int snucl_pages_oom_init(void);
void snucl_pages_oom_exit(void);
int snucl_pages_tie(struct snucl_pages *pages);
void snucl_pages_untie(struct snucl_pages *pages);
void snucl_pages_update_rss(struct snucl_pages *pages);

#endif
