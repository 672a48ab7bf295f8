// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state of each watched page. A run of pages in one state is one entry, at
 * the index of its last page. Beyond the last entry all pages are absent.
 */
#include "pages.h"
#include "sysfs.h"

/* @last is the end of the page's run. */
enum snucl_page_state snucl_pages_state(struct snucl_pages *pages, pgoff_t index, pgoff_t *last)
{
	void *entry = xa_find(&pages->runs, &index, ULONG_MAX, XA_PRESENT);

	lockdep_assert_held(&pages->lock);
	*last = entry ? index : ULONG_MAX;
	return entry ? xa_to_value(entry) : SNUCL_PAGE_ABSENT;
}

static int split_after(struct snucl_pages *pages, pgoff_t index)
{
	pgoff_t last;
	enum snucl_page_state state = snucl_pages_state(pages, index, &last);

	return xa_err(xa_store(&pages->runs, index, xa_mk_value(state), GFP_KERNEL));
}

static void join_after(struct snucl_pages *pages, pgoff_t index)
{
	pgoff_t last;

	if (snucl_pages_state(pages, index, &last) == snucl_pages_state(pages, index + 1, &last))
		xa_erase(&pages->runs, index);
}

/* If it fails, no page has changed its state. */
int snucl_pages_set_state(struct snucl_pages *pages, struct snucl_run run,
			  enum snucl_page_state state)
{
	long added = state == SNUCL_PAGE_ABSENT ? 0 : run.last - run.first + 1;
	pgoff_t first = run.first, last;
	void *entry;
	int err;

	lockdep_assert_held_write(&pages->lock);
	err = split_after(pages, run.last);
	if (!err && run.first)
		err = split_after(pages, run.first - 1);
	if (err)
		return err;

	xa_for_each_range(&pages->runs, last, entry, run.first, run.last) {
		if (xa_to_value(entry) != SNUCL_PAGE_ABSENT)
			added -= last - first + 1;
		first = last + 1;
		if (last != run.last)
			xa_erase(&pages->runs, last);
		cond_resched();
	}
	/* The entry exists, so this allocates nothing. */
	xa_store(&pages->runs, run.last, xa_mk_value(state), GFP_KERNEL);
	join_after(pages, run.last);
	if (run.first)
		join_after(pages, run.first - 1);
	pages->mapped += added;
	atomic_long_add(added, &snucl_census.pages_mapped);
	return 0;
}
