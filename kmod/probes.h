/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What this kernel has, which its version does not tell where a vendor backports.
 * Kbuild compiles this file once, and defines in probed.h the name of each probe
 * on whose lines the compiler found nothing wrong.
 */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/uio.h>
#include <net/sock.h>

/* compat.h cannot ask this itself, since sparse does not know __has_include. */
#if __has_include(<linux/folio_batch.h>)
#include <linux/folio_batch.h>
#define FOUND_FOLIO_BATCH_H 1
#else
#include <linux/pagevec.h>
#endif

/* Within a function of its own, since a missing name is reported once for each. */
#define PROBE(name, condition)                    \
	static void probe_##name(void)            \
	{                                         \
		_Static_assert(condition, #name); \
	}
#define EXISTS(function) sizeof(&function)
#define MEMBER_IS(type, member, member_type) __same_type(((type *)0)->member, member_type)

/* clang-format off */
PROBE(SNUCL_HAS_VMA_SET_FILE, EXISTS(vma_set_file))
PROBE(SNUCL_HAS_VM_FLAGS_SET, EXISTS(vm_flags_set))
PROBE(SNUCL_HAS_VFS_MMAP, EXISTS(vfs_mmap))
PROBE(SNUCL_HAS_RELEASE_FAULT_LOCK, EXISTS(release_fault_lock))
PROBE(SNUCL_HAS_FOLIO_PINNED, EXISTS(folio_maybe_dma_pinned))
PROBE(SNUCL_HAS_FOLIO_BATCH_H, FOUND_FOLIO_BATCH_H)
PROBE(SNUCL_HAS_FOLIO_BATCH_RELEASE, EXISTS(__folio_batch_release))
PROBE(SNUCL_HAS_PERCPU_RSS, MEMBER_IS(struct mm_struct, rss_stat[0], struct percpu_counter))
PROBE(SNUCL_HAS_IOV_ITER_UBUF, EXISTS(iov_iter_ubuf))
PROBE(SNUCL_HAS_SK_IS_TCP, EXISTS(sk_is_tcp))
PROBE(SNUCL_HAS_SG_APPEND_TABLE, sizeof(struct sg_append_table))
PROBE(SNUCL_HAS_CONST_DEVNODE, MEMBER_IS(struct class, devnode,
	char *(*)(const struct device *, umode_t *)))
PROBE(SNUCL_HAS_CONST_CLASS, MEMBER_IS(struct class_attribute, show,
	ssize_t (*)(const struct class *, const struct class_attribute *, char *)))
/* The last, so that it passes if the compiler gave up early. */
PROBE(SNUCL_PROBES_FAILED, 0)
