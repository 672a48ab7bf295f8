// SPDX-License-Identifier: GPL-2.0-only
/* Threads that sleep on withheld pages. */
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "pages.h"
#include "trace.h"

#define NO_WAIT_BITS 8

/* On its thread's stack. */
struct sleeper {
	/* On "unreported", then on "reported". */
	struct list_head link;
	struct completion woken;
	pgoff_t index;
};

static struct hlist_bl_head no_wait_sections[1 << NO_WAIT_BITS];

static struct hlist_bl_head *own_sections(void)
{
	return &no_wait_sections[hash_ptr(current, NO_WAIT_BITS)];
}

void snucl_no_wait_begin(struct snucl_no_wait *section)
{
	struct hlist_bl_head *head = own_sections();

	section->task = current;
	hlist_bl_lock(head);
	hlist_bl_add_head(&section->node, head);
	hlist_bl_unlock(head);
}

void snucl_no_wait_end(struct snucl_no_wait *section)
{
	struct hlist_bl_head *head = own_sections();

	hlist_bl_lock(head);
	hlist_bl_del(&section->node);
	hlist_bl_unlock(head);
}

static bool is_in_no_wait_section(void)
{
	struct hlist_bl_head *head = own_sections();
	struct snucl_no_wait *section;
	struct hlist_bl_node *node;
	bool found = false;

	hlist_bl_lock(head);
	hlist_bl_for_each_entry(section, node, head, node)
		found |= section->task == current;
	hlist_bl_unlock(head);
	return found;
}

/* Only the process's own threads may, and only where they can drop mmap_lock and be killed. */
static bool may_wait(struct snucl_pages *pages, struct vm_fault *vmf)
{
	const unsigned int needed = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;

	return (vmf->flags & (needed | FAULT_FLAG_REMOTE)) == needed && current->mm == pages->mm &&
	       !(current->flags & (PF_EXITING | PF_DUMPCORE)) && !is_in_no_wait_section();
}

/* Releases the pages' lock, which the caller holds for reading. */
vm_fault_t snucl_pages_wait(struct snucl_pages *pages, struct vm_fault *vmf)
{
	struct sleeper sleeper = {
		.woken = COMPLETION_INITIALIZER_ONSTACK(sleeper.woken),
		.index = vmf->pgoff,
	};
	struct file *file;
	int err;

	if (!may_wait(pages, vmf)) {
		up_read(&pages->lock);
		return VM_FAULT_SIGBUS;
	}
	if (vmf->flags & FAULT_FLAG_RETRY_NOWAIT) {
		up_read(&pages->lock);
		return VM_FAULT_RETRY;
	}
	spin_lock(&pages->readers.lock);
	list_add_tail(&sleeper.link, &pages->unreported);
	wake_up_locked(&pages->readers);
	spin_unlock(&pages->readers.lock);
	up_read(&pages->lock);

	/* From here on the mapping may go. */
	file = get_file(pages->file);
	release_fault_lock(vmf);
	trace_snucl_page_wait(sleeper.index, 0);
	/* A system call would only fault again, without taking the signal. */
	if (vmf->flags & FAULT_FLAG_USER)
		err = wait_for_completion_interruptible(&sleeper.woken);
	else
		err = wait_for_completion_killable(&sleeper.woken);
	trace_snucl_page_wake(sleeper.index, err ? -EINTR : 0);

	spin_lock(&pages->readers.lock);
	list_del(&sleeper.link);
	spin_unlock(&pages->readers.lock);
	fput(file);
	return VM_FAULT_RETRY;
}

static void wake_on(struct list_head *list, struct snucl_run run)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, list, link) {
		if (sleeper->index >= run.first && sleeper->index <= run.last) {
			list_del_init(&sleeper->link);
			complete(&sleeper->woken);
		}
	}
}

void snucl_pages_wake(struct snucl_pages *pages, struct snucl_run run)
{
	spin_lock(&pages->readers.lock);
	wake_on(&pages->unreported, run);
	wake_on(&pages->reported, run);
	spin_unlock(&pages->readers.lock);
}

int snucl_pages_next_fault(struct snucl_pages *pages, __u64 __user *arg)
{
	struct sleeper *sleeper;
	u64 offset = 0;
	int err;

	/* A bad address must not cost a report. */
	if (put_user(offset, arg))
		return -EFAULT;
	spin_lock(&pages->readers.lock);
	if (list_empty(&pages->unreported) && pages->file->f_flags & O_NONBLOCK)
		err = -EAGAIN;
	else
		err = wait_event_interruptible_locked(pages->readers,
						      !list_empty(&pages->unreported));
	if (!err) {
		sleeper = list_first_entry(&pages->unreported, struct sleeper, link);
		list_move_tail(&sleeper->link, &pages->reported);
		offset = (u64)sleeper->index << PAGE_SHIFT;
	}
	spin_unlock(&pages->readers.lock);
	return err ?: put_user(offset, arg);
}
