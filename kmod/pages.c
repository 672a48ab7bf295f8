// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of watched pages. */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "pages.h"
#include "sysfs.h"
#include "trace.h"

/* The kernel's own tmpfs may be set to give huge pages, whose pins cannot be told apart. */
static struct vfsmount *tmpfs;

static struct snucl_page_range range_of(struct snucl_run run)
{
	return (struct snucl_page_range){ (u64)run.first << PAGE_SHIFT,
					  (u64)(run.last - run.first + 1) << PAGE_SHIFT };
}

/* An empty range gives a run that must not be used. */
static int run_of(struct snucl_pages *pages, struct snucl_page_range range, struct snucl_run *run)
{
	u64 size = (u64)pages->count << PAGE_SHIFT;

	if (offset_in_page(range.offset | range.size) || range.offset > size ||
	    range.size > size - range.offset)
		return -EINVAL;
	run->first = range.offset >> PAGE_SHIFT;
	run->last = run->first + (range.size >> PAGE_SHIFT) - 1;
	return 0;
}

/* Whether the page is in memory and, under its lock, passes @test. */
static bool page_is(struct snucl_pages *pages, pgoff_t index, bool (*test)(struct page *))
{
	struct page *page = find_lock_page(pages->shmem->f_mapping, index);
	bool result;

	cond_resched();
	if (!page)
		return false;
	result = test && test(page);
	unlock_page(page);
	put_page(page);
	return result;
}

static bool any_page_is(struct snucl_pages *pages, struct snucl_run run,
			bool (*test)(struct page *))
{
	pgoff_t index;
	void *entry;

	xa_for_each_range(&pages->shmem->f_mapping->i_pages, index, entry, run.first, run.last) {
		if (page_is(pages, index, test))
			return true;
	}
	return false;
}

/* From the store too, since the kernel unmaps a file's pages only everywhere. */
static void unmap(struct snucl_pages *pages, struct snucl_run run)
{
	struct snucl_page_range range = range_of(run);

	lockdep_assert_held_write(&pages->lock);
	/* Taking each page's lock waits for the faults that are about to map it. */
	any_page_is(pages, run, NULL);
	unmap_mapping_range(pages->shmem->f_mapping, range.offset, range.size, true);
}

/*
 * Whether anyone but its file and the caller has an unmapped page. Not all direct
 * I/O pins: some takes plain references. So does whoever keeps it off the LRU.
 */
static bool is_held(struct page *page)
{
	bool off_lru = !PageLRU(page);
	int others;

	/* Both barriers keep the count between the two looks at the flag. */
	smp_rmb();
	others = page_count(page) - 2;
	/* See above. */
	smp_rmb();
	return others > (off_lru && !PageLRU(page));
}

/* Returns -EBUSY if the pages are to be withheld, and cannot be. */
static int unmap_present(struct snucl_pages *pages, struct snucl_run run, bool withhold)
{
	struct snucl_run part = { .first = run.first };

	for (; part.first <= run.last; part.first = part.last + 1) {
		enum snucl_page_state state = snucl_pages_state(pages, part.first, &part.last);

		part.last = min(part.last, run.last);
		cond_resched();
		if (state != SNUCL_PAGE_PRESENT)
			continue;
		unmap(pages, part);
		if (withhold && any_page_is(pages, part, snucl_page_is_pinned))
			return -EBUSY;
	}
	return 0;
}

static void discard(struct snucl_pages *pages, struct snucl_run run)
{
	struct snucl_page_range range = range_of(run);
	pgoff_t index;
	void *entry;

	/* Truncation would unmap them too, but one at a time. */
	unmap_mapping_range(pages->shmem->f_mapping, range.offset, range.size, true);
	shmem_truncate_range(file_inode(pages->shmem), range.offset, range.offset + range.size - 1);
	xa_for_each_range(&pages->written, index, entry, run.first, run.last) {
		xa_erase(&pages->written, index);
		cond_resched();
	}
}

static int change_state(struct snucl_pages *pages, struct snucl_run run,
			enum snucl_page_state state)
{
	int err = 0;

	if (state == SNUCL_PAGE_WITHHELD || state == SNUCL_PAGE_LOST)
		err = unmap_present(pages, run, state == SNUCL_PAGE_WITHHELD);
	if (!err)
		err = snucl_pages_set_state(pages, run, state);
	if (!err && state == SNUCL_PAGE_ABSENT)
		discard(pages, run);
	if (!err && state != SNUCL_PAGE_WITHHELD)
		snucl_pages_wake(pages, run);
	return err;
}

static int set_pages(struct snucl_pages *pages, const struct snucl_page_change __user *arg)
{
	struct snucl_page_change change;
	struct snucl_run run;
	int err;

	if (copy_from_user(&change, arg, sizeof(change)))
		return -EFAULT;
	if (change.state > SNUCL_PAGE_LOST || change.reserved || run_of(pages, change.range, &run))
		return -EINVAL;
	if (!change.range.size)
		return 0;
	if (down_write_killable(&pages->lock))
		return -EINTR;
	err = change_state(pages, run, change.state);
	trace_snucl_pages_set(&change, err);
	up_write(&pages->lock);
	snucl_pages_update_rss(pages);
	return err;
}

/* The first run of written pages within @run. */
static bool find_written(struct snucl_pages *pages, struct snucl_run run, struct snucl_run *found)
{
	found->first = run.first;
	if (run.first > run.last || !xa_find(&pages->written, &found->first, run.last, XA_PRESENT))
		return false;
	found->last = found->first;
	while (found->last < run.last && xa_load(&pages->written, found->last + 1)) {
		found->last++;
		cond_resched();
	}
	return true;
}

static void watch_anew(struct snucl_pages *pages, struct snucl_run run)
{
	pgoff_t index;

	down_write(&pages->lock);
	unmap(pages, run);
	/* That may have queued pages for another LRU list, with a reference each. */
	snucl_drain_lru();
	for (index = run.first; index <= run.last; index++) {
		if (!page_is(pages, index, is_held))
			xa_erase(&pages->written, index);
	}
	up_write(&pages->lock);
	snucl_pages_update_rss(pages);
}

static int take_written(struct snucl_pages *pages, const struct snucl_written_pages __user *arg)
{
	struct snucl_page_range __user *ranges;
	struct snucl_written_pages in;
	struct snucl_run rest, found;
	int count;

	if (copy_from_user(&in, arg, sizeof(in)))
		return -EFAULT;
	if (in.reserved || in.room > INT_MAX || run_of(pages, in.range, &rest))
		return -EINVAL;
	if (!in.range.size)
		return 0;
	ranges = u64_to_user_ptr(in.ranges);
	for (count = 0; count < in.room && find_written(pages, rest, &found); count++) {
		struct snucl_page_range range = range_of(found);

		/* First, so that a bad address loses no note. */
		if (copy_to_user(&ranges[count], &range, sizeof(range)))
			return count ?: -EFAULT;
		watch_anew(pages, found);
		trace_snucl_pages_written(&range);
		rest.first = found.last + 1;
	}
	return count;
}

static int count_pages(const struct snucl_page_counts __user *arg)
{
	struct snucl_page_counts counts;

	if (copy_from_user(&counts, arg, sizeof(counts)))
		return -EFAULT;
	atomic_long_add(counts.fetched, &snucl_census.pages_fetched);
	atomic_long_add(counts.written_back, &snucl_census.pages_written_back);
	return 0;
}

static void destroy(struct snucl_pages *pages)
{
	snucl_pages_untie(pages);
	atomic_long_sub(pages->mapped, &snucl_census.pages_mapped);
	xa_destroy(&pages->runs);
	xa_destroy(&pages->written);
	fput(pages->shmem);
	kfree(pages);
}

static int create(struct file *file, const __u64 __user *arg)
{
	struct snucl_pages *pages;
	u64 size;
	int err;

	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	if (copy_from_user(&size, arg, sizeof(size)))
		return -EFAULT;
	if (!size || offset_in_page(size) || size > min_t(u64, SNUCL_MAX_PAGES_SIZE, ULONG_MAX))
		return -EINVAL;
	pages = kzalloc(sizeof(*pages), GFP_KERNEL_ACCOUNT);
	if (!pages)
		return -ENOMEM;
	pages->file = file;
	pages->count = size >> PAGE_SHIFT;
	init_rwsem(&pages->lock);
	xa_init_flags(&pages->runs, XA_FLAGS_ACCOUNT);
	xa_init_flags(&pages->written, XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&pages->readers);
	INIT_LIST_HEAD(&pages->unreported);
	INIT_LIST_HEAD(&pages->reported);

	pages->shmem =
		shmem_file_setup_with_mnt(tmpfs, "snucl-pages", size, shmem_flags(VM_NORESERVE));
	err = PTR_ERR_OR_ZERO(pages->shmem);
	if (err)
		goto err_free;
	err = snucl_pages_tie(pages);
	if (err)
		goto err_put;
	if (!cmpxchg(&file->private_data, NULL, pages))
		return 0;
	destroy(pages);
	return -EBUSY;

err_put:
	fput(pages->shmem);
err_free:
	kfree(pages);
	return err;
}

static int check_owner(struct snucl_pages *pages)
{
	if (!pages)
		return -ENXIO;
	return pages->mm == current->mm ? 0 : -EPERM;
}

long snucl_pages_ioctl(struct file *file, unsigned int cmd, void __user *arg)
{
	struct snucl_pages *pages = snucl_pages_of(file);

	switch (cmd) {
	case SNUCL_IOC_CREATE_PAGES:
		return create(file, arg);
	case SNUCL_IOC_SET_PAGES:
		return check_owner(pages) ?: set_pages(pages, arg);
	case SNUCL_IOC_TAKE_WRITTEN:
		return check_owner(pages) ?: take_written(pages, arg);
	case SNUCL_IOC_NEXT_FAULT:
		return check_owner(pages) ?: snucl_pages_next_fault(pages, arg);
	case SNUCL_IOC_COUNT_PAGES:
		return check_owner(pages) ?: count_pages(arg);
	default:
		return -ENOTTY;
	}
}

int snucl_pages_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		destroy(file->private_data);
	return 0;
}

int __init snucl_pages_init(void)
{
	/* It is never a module, so there is no reference to give back. */
	struct file_system_type *type = get_fs_type("tmpfs");
	int err;

	if (!type)
		return -ENODEV;
	tmpfs = kern_mount(type);
	if (IS_ERR(tmpfs))
		return PTR_ERR(tmpfs);
	err = snucl_pages_oom_init();
	if (err)
		kern_unmount(tmpfs);
	return err;
}

void snucl_pages_exit(void)
{
	snucl_pages_oom_exit();
	kern_unmount(tmpfs);
}
