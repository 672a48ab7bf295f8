/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. */
#ifndef SNUCL_COMPAT_H
#define SNUCL_COMPAT_H

#include <linux/mm.h>
#include <linux/uio.h>
#include <linux/version.h>

#ifndef ITER_SOURCE
#define ITER_SOURCE WRITE
#define ITER_DEST READ
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define DEVNODE_CONST
#else
#define DEVNODE_CONST const
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define CLASS_CONST
#else
#define CLASS_CONST const
#endif

/* Where shmem has only mmap_prepare, this is what calls it. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define vfs_mmap call_mmap
#endif

#ifdef mk_vma_flags
#define shmem_flags(noreserve) ((noreserve) ? mk_vma_flags(VMA_NORESERVE_BIT) : EMPTY_VMA_FLAGS)
#else
#define shmem_flags(noreserve) (noreserve)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#include <crypto/algapi.h>
#else
#include <crypto/utils.h>
#endif

#endif
