/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What this kernel has, which its version does not tell where a vendor backports.
 * Kbuild compiles this file once, and defines in probed.h the name of each probe
 * on whose lines the compiler found nothing wrong.
 */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/pagevec.h>
#include <linux/scatterlist.h>
#include <linux/uio.h>
#include <net/sock.h>

/* Within a function of its own, since a missing name is reported once for each. */
#define PROBE(name, condition)                    \
	static void probe_##name(void)            \
	{                                         \
		_Static_assert(condition, #name); \
	}
#define EXISTS(function) sizeof(&function)
#define MEMBER_IS(type, member, member_type) __same_type(((type *)0)->member, member_type)

/* clang-format off */
PROBE(HAVE_VMA_SET_FILE, EXISTS(vma_set_file))
PROBE(HAVE_VM_FLAGS_SET, EXISTS(vm_flags_set))
PROBE(HAVE_VFS_MMAP, EXISTS(vfs_mmap))
PROBE(HAVE_RELEASE_FAULT_LOCK, EXISTS(release_fault_lock))
PROBE(HAVE_FOLIO_PINNED, EXISTS(folio_maybe_dma_pinned))
PROBE(HAVE_FOLIO_BATCH_RELEASE, EXISTS(__folio_batch_release))
PROBE(HAVE_PERCPU_RSS, MEMBER_IS(struct mm_struct, rss_stat[0], struct percpu_counter))
PROBE(HAVE_IOV_ITER_UBUF, EXISTS(iov_iter_ubuf))
PROBE(HAVE_SK_IS_TCP, EXISTS(sk_is_tcp))
PROBE(HAVE_SG_APPEND_TABLE, sizeof(struct sg_append_table))
PROBE(HAVE_CONST_DEVNODE, MEMBER_IS(struct class, devnode,
	char *(*)(const struct device *, umode_t *)))
PROBE(HAVE_CONST_CLASS, MEMBER_IS(struct class_attribute, show,
	ssize_t (*)(const struct class *, const struct class_attribute *, char *)))
/* The last, so that it passes if the compiler gave up early. */
PROBE(PROBES_ARE_BROKEN, 0)
