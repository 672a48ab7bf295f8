/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. probes.h finds which this one has. */
#ifndef SNUCL_COMPAT_H
#define SNUCL_COMPAT_H

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/uio.h>

#include "probed.h"

#ifdef SNUCL_PROBES_FAILED
#error "kmod/probes.h could not be compiled; probed.log says why"
#endif

#ifndef CONFIG_MMU_NOTIFIER
#error "snucl needs a kernel with CONFIG_MMU_NOTIFIER, which KVM or RDMA's on-demand paging selects"
#endif

#ifdef SNUCL_HAS_FOLIO_BATCH_H
#include <linux/folio_batch.h>
#else
#include <linux/pagevec.h>
#endif

#ifndef ITER_SOURCE
#define ITER_SOURCE WRITE
#define ITER_DEST READ
#endif

#ifndef SNUCL_HAS_IOV_ITER_UBUF
/* The vector lasts to the end of the caller's block. */
#define iov_iter_ubuf(iter, direction, data, size) \
	iov_iter_init(iter, direction, &(struct iovec){ data, size }, 1, size)
#endif

#ifndef SNUCL_HAS_SK_IS_TCP
#define sk_is_tcp(sk)                                                   \
	(((sk)->sk_family == AF_INET || (sk)->sk_family == AF_INET6) && \
	 (sk)->sk_type == SOCK_STREAM && (sk)->sk_protocol == IPPROTO_TCP)
#endif

#ifndef SNUCL_HAS_SG_APPEND_TABLE
#define sg_alloc_table_from_pages_segment(table, pages, count, offset, size, segment, gfp)      \
	PTR_ERR_OR_ZERO(__sg_alloc_table_from_pages(table, pages, count, offset, size, segment, \
						    NULL, 0, gfp))
#endif

#ifdef SNUCL_HAS_CONST_DEVNODE
#define DEVNODE_CONST const
#else
#define DEVNODE_CONST
#endif

#ifdef SNUCL_HAS_CONST_CLASS
#define CLASS_CONST const
#else
#define CLASS_CONST
#endif

#ifndef SNUCL_HAS_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef SNUCL_HAS_VMA_SET_FILE
static inline void vma_set_file(struct vm_area_struct *vma, struct file *file)
{
	get_file(file);
	swap(vma->vm_file, file);
	fput(file);
}
#endif

/* Where shmem has only mmap_prepare, this is what calls it. */
#ifndef SNUCL_HAS_VFS_MMAP
#define vfs_mmap call_mmap
#endif

#ifdef mk_vma_flags
#define shmem_flags(noreserve) ((noreserve) ? mk_vma_flags(VMA_NORESERVE_BIT) : EMPTY_VMA_FLAGS)
#else
#define shmem_flags(noreserve) (noreserve)
#endif

#ifndef SNUCL_HAS_RELEASE_FAULT_LOCK
#define release_fault_lock(vmf) mmap_read_unlock((vmf)->vma->vm_mm)
#endif

static inline bool snucl_page_is_pinned(struct page *page)
{
#ifdef SNUCL_HAS_FOLIO_PINNED
	return folio_maybe_dma_pinned(page_folio(page));
#else
	return page_maybe_dma_pinned(page);
#endif
}

/* For lru_add_drain(), which modules reach only by releasing a batch. */
static inline void snucl_drain_lru(void)
{
#ifdef SNUCL_HAS_FOLIO_BATCH_RELEASE
	struct folio_batch batch;

	folio_batch_init(&batch);
	__folio_batch_release(&batch);
#else
	struct pagevec batch;

	pagevec_init(&batch);
	__pagevec_release(&batch);
#endif
}

/* For add_mm_counter(), whose tracepoint modules cannot reach. */
static inline void snucl_add_shmem_rss(struct mm_struct *mm, long pages)
{
#ifdef SNUCL_HAS_PERCPU_RSS
	percpu_counter_add(&mm->rss_stat[MM_SHMEMPAGES], pages);
#else
	atomic_long_add(pages, &mm->rss_stat.count[MM_SHMEMPAGES]);
#endif
}

#endif
