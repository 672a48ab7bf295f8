// SPDX-License-Identifier: GPL-2.0-only
/* The pages that mmap() on a channel gives. */
#include <linux/file.h>
#include <linux/shmem_fs.h>

#include "channel.h"
#include "compat.h"

/*
 * The mapping is handed to a shmem file of its own. Its pages are thus zeroed,
 * charged, faulted, swapped and pinned like any shared memory, and it holds
 * neither the channel nor the module.
 */
int snucl_memory_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct file *pages;

	if (vma->vm_pgoff || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	pages = shmem_file_setup("snucl-region", vma->vm_end - vma->vm_start,
				 shmem_flags(vma->vm_flags & VM_NORESERVE));
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	vm_flags_set(vma, VM_DONTCOPY);
	vma_set_file(vma, pages);
	fput(pages);
	return vfs_mmap(pages, vma);
}
