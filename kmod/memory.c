// SPDX-License-Identifier: GPL-2.0-only
/* The pages that mmap() on a channel gives. */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/shmem_fs.h>

#include "channel.h"
#include "compat.h"

static bool is_writable_shmem(struct file *file)
{
	struct inode *inode = file_inode(file);

	return S_ISREG(inode->i_mode) && inode->i_sb->s_magic == TMPFS_MAGIC &&
	       file->f_mode & FMODE_WRITE;
}

/* The channel drops its reference when it is destroyed, even if this fails. */
int snucl_memory_share(struct snucl_channel *channel, int fd)
{
	if (channel->transport != SNUCL_TRANSPORT_LOCAL)
		return -EINVAL;
	channel->shared = fget(fd);
	if (!channel->shared)
		return -EBADF;
	return is_writable_shmem(channel->shared) ? 0 : -EINVAL;
}

static struct file *get_pages(struct snucl_channel *channel, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff == SNUCL_SHARED_OFFSET >> PAGE_SHIFT)
		return channel->shared ? get_file(channel->shared) : ERR_PTR(-ENXIO);
	if (vma->vm_pgoff)
		return ERR_PTR(-EINVAL);
	return shmem_file_setup("snucl-region", vma->vm_end - vma->vm_start,
				shmem_flags(vma->vm_flags & VM_NORESERVE));
}

/*
 * The mapping is handed to a shmem file. Its pages are thus zeroed,
 * charged, faulted, swapped and pinned like any shared memory, and it holds
 * neither the channel nor the module.
 */
int snucl_memory_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct file *pages;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	pages = get_pages(file->private_data, vma);
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	vma->vm_pgoff = 0;
	vm_flags_set(vma, VM_DONTCOPY);
	vma_set_file(vma, pages);
	fput(pages);
	return vfs_mmap(pages, vma);
}
