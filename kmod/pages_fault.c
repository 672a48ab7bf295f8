// SPDX-License-Identifier: GPL-2.0-only
/* The two mappings of watched pages, and their faults. */
#include <linux/file.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "compat.h"
#include "pages.h"

/* A fault also maps its neighbours within an aligned block of this many pages. */
#define AROUND 64UL

static const struct vm_operations_struct view_ops;

/* Returns false if the page is not in memory, is busy, or was mapped already. */
static bool map_neighbour(struct vm_fault *vmf, pgoff_t index)
{
	struct vm_area_struct *vma = vmf->vma;
	unsigned long address = vma->vm_start + ((index - vma->vm_pgoff) << PAGE_SHIFT);
	struct page *page;
	bool mapped;

	page = pagecache_get_page(vma->vm_file->f_mapping, index, FGP_LOCK | FGP_NOWAIT, 0);
	if (!page)
		return false;
	mapped = PageUptodate(page) && !vm_insert_page(vma, address, page);
	unlock_page(page);
	put_page(page);
	return mapped;
}

/* @run_last is the end of the faulting page's run. */
static void map_around(struct snucl_pages *pages, struct vm_fault *vmf, pgoff_t run_last)
{
	struct vm_area_struct *vma = vmf->vma;
	pgoff_t first = max(round_down(vmf->pgoff, AROUND), vma->vm_pgoff);
	pgoff_t last =
		min3(vmf->pgoff | (AROUND - 1), run_last, vma->vm_pgoff + vma_pages(vma) - 1);
	pgoff_t index = vmf->pgoff;

	while (index < last && map_neighbour(vmf, index + 1))
		index++;
	snucl_pages_state(pages, first, &run_last);
	index = vmf->pgoff;
	while (run_last >= vmf->pgoff && index > first && map_neighbour(vmf, index - 1))
		index--;
}

/* Returns VM_FAULT_LOCKED if the page is still the file's. */
static vm_fault_t lock_for_fault(struct snucl_pages *pages, struct page *page)
{
	vm_fault_t ret = VM_FAULT_LOCKED;

	lock_page(page);
	/* A killed thread may yet write to a file, which must not get zeros. */
	if (READ_ONCE(pages->doomed))
		ret = VM_FAULT_SIGBUS;
	else if (compound_head(page)->mapping != pages->shmem->f_mapping)
		ret = VM_FAULT_NOPAGE;
	if (ret != VM_FAULT_LOCKED)
		unlock_page(page);
	return ret;
}

static vm_fault_t give_page(struct snucl_pages *pages, struct vm_fault *vmf)
{
	struct page *page = shmem_read_mapping_page(pages->shmem->f_mapping, vmf->pgoff);
	vm_fault_t ret;
	int err;

	if (IS_ERR(page))
		return vmf_error(PTR_ERR(page));
	ret = lock_for_fault(pages, page);
	if (ret == VM_FAULT_LOCKED && !PageCompound(page)) {
		vmf->page = page;
		return ret;
	}
	/* With shmem_enabled=force. The core might map all of it, withheld parts too. */
	if (ret == VM_FAULT_LOCKED) {
		err = vm_insert_page(vmf->vma, vmf->address & PAGE_MASK, page);
		ret = err && err != -EBUSY ? vmf_error(err) : VM_FAULT_NOPAGE;
		unlock_page(page);
	}
	put_page(page);
	return ret;
}

static vm_fault_t pages_fault(struct vm_fault *vmf)
{
	struct snucl_pages *pages = vmf->vma->vm_private_data;
	bool is_view = vmf->vma->vm_ops == &view_ops;
	vm_fault_t ret = VM_FAULT_SIGBUS;
	enum snucl_page_state state;
	pgoff_t last;

	/* A child has these mappings after MADV_DOFORK. */
	if (vmf->vma->vm_mm != pages->mm || READ_ONCE(pages->doomed))
		return ret;
	down_read(&pages->lock);
	state = snucl_pages_state(pages, vmf->pgoff, &last);
	if (is_view && state == SNUCL_PAGE_WITHHELD)
		return snucl_pages_wait(pages, vmf);
	/* Not even the store gives an absent page, or mlockall() would allocate them all. */
	if (is_view ? state == SNUCL_PAGE_PRESENT : state != SNUCL_PAGE_ABSENT) {
		/* In the view, the write to each neighbour would fault all the same. */
		if (!is_view || !(vmf->flags & FAULT_FLAG_WRITE))
			map_around(pages, vmf, last);
		ret = give_page(pages, vmf);
	}
	up_read(&pages->lock);
	if (READ_ONCE(pages->added_rss))
		snucl_pages_update_rss(pages);
	return ret;
}

/* With this handler, the core maps the view's pages read-only until it has been called. */
static vm_fault_t note_write(struct vm_fault *vmf)
{
	struct snucl_pages *pages = vmf->vma->vm_private_data;
	vm_fault_t ret;
	pgoff_t last;

	if (vmf->vma->vm_mm != pages->mm)
		return VM_FAULT_SIGBUS;
	down_read(&pages->lock);
	if (snucl_pages_state(pages, vmf->pgoff, &last) != SNUCL_PAGE_PRESENT)
		ret = VM_FAULT_NOPAGE;
	else if (xa_is_err(xa_store(&pages->written, vmf->pgoff, xa_mk_value(1), GFP_KERNEL)))
		ret = VM_FAULT_OOM;
	else
		ret = lock_for_fault(pages, vmf->page);
	up_read(&pages->lock);
	return ret;
}

static void hold_file(struct vm_area_struct *vma)
{
	struct snucl_pages *pages = vma->vm_private_data;

	get_file(pages->file);
}

static void release_file(struct vm_area_struct *vma)
{
	struct snucl_pages *pages = vma->vm_private_data;

	fput(pages->file);
}

static const struct vm_operations_struct view_ops = {
	.open = hold_file,
	.close = release_file,
	.fault = pages_fault,
	.page_mkwrite = note_write,
};

static const struct vm_operations_struct store_ops = {
	.open = hold_file,
	.close = release_file,
	.fault = pages_fault,
};

/* The mapping's file becomes the shmem file, so that reclaim and truncation find it. */
int snucl_pages_mmap(struct file *file, struct vm_area_struct *vma)
{
	const u64 store_pgoff = SNUCL_STORE_OFFSET >> PAGE_SHIFT;
	struct snucl_pages *pages = snucl_pages_of(file);
	bool is_store = vma->vm_pgoff >= store_pgoff;
	pgoff_t first = vma->vm_pgoff - (is_store ? store_pgoff : 0);

	if (!pages)
		return -ENODEV;
	if (vma->vm_mm != pages->mm)
		return -EPERM;
	if (!(vma->vm_flags & VM_SHARED) || first > pages->count ||
	    vma_pages(vma) > pages->count - first)
		return -EINVAL;
	vma->vm_pgoff = first;
	vma->vm_ops = is_store ? &store_ops : &view_ops;
	vma->vm_private_data = pages;
	vm_flags_set(vma, VM_MIXEDMAP | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma_set_file(vma, pages->shmem);
	hold_file(vma);
	return 0;
}
