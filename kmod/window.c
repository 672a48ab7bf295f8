// SPDX-License-Identifier: GPL-2.0-only
/*
 * A source stays pinned until the other process has read it, which a stopped
 * process never does. A destination is filled by the adapters alone. So that
 * no process waits for one that waits for it, and no channel for another's
 * stopped peer, a process's limit is split three ways:
 *
 *   a quarter  destinations, which sources never touch
 *   a half     sources; a channel gets half of what the others leave
 *   a quarter  one small source for each channel that would have none
 */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "channel.h"
#include "compat.h"
#include "sysfs.h"
#include "window.h"

#define MIN_LIMIT 4UL
#define MAX_LIMIT (SZ_64M / PAGE_SIZE)
/* A small source is this fraction of what is left. */
#define RESERVE_SHARES 32

/* The pins of all channels of one address space, which those channels keep allocated. */
struct snucl_account {
	struct mm_struct *mm;
	/* Guarded by accounts_lock. */
	struct list_head link;
	unsigned int users;

	spinlock_t lock;
	unsigned long pages[2];
	struct list_head starved;
};

static DEFINE_MUTEX(accounts_lock);
static LIST_HEAD(accounts);

static struct snucl_account *join_account(struct mm_struct *mm)
{
	struct snucl_account *account;

	mutex_lock(&accounts_lock);
	list_for_each_entry(account, &accounts, link) {
		if (account->mm == mm) {
			account->users++;
			goto out;
		}
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	if (account) {
		account->mm = mm;
		account->users = 1;
		spin_lock_init(&account->lock);
		INIT_LIST_HEAD(&account->starved);
		list_add(&account->link, &accounts);
	}
out:
	mutex_unlock(&accounts_lock);
	return account;
}

void snucl_pinner_init(struct snucl_pinner *pinner, struct snucl_channel *channel)
{
	pinner->channel = channel;
	INIT_LIST_HEAD(&pinner->starved_link);
}

void snucl_pinner_exit(struct snucl_pinner *pinner)
{
	struct snucl_account *account = pinner->account;

	if (!account)
		return;
	spin_lock(&account->lock);
	list_del_init(&pinner->starved_link);
	spin_unlock(&account->lock);

	mutex_lock(&accounts_lock);
	if (!--account->users) {
		list_del(&account->link);
		kfree(account);
	}
	mutex_unlock(&accounts_lock);
	pinner->account = NULL;
}

static unsigned long less(unsigned long from, unsigned long amount)
{
	return from - min(from, amount);
}

/* What the process may pin through us, beside what it has pinned by other means. */
static unsigned long limit_of(struct snucl_account *account, bool unlimited)
{
	unsigned long ours = account->pages[0] + account->pages[1];
	unsigned long foreign = less(atomic64_read(&account->mm->pinned_vm), ours);

	lockdep_assert_held(&account->lock);
	if (unlimited)
		return MAX_LIMIT;
	return min(less(rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT, foreign), MAX_LIMIT);
}

static unsigned long room_for(struct snucl_pinner *pinner, enum snucl_window_kind kind,
			      unsigned long limit)
{
	unsigned long all = pinner->account->pages[kind], own = pinner->pages[kind];
	unsigned long room;

	if (kind == SNUCL_WINDOW_DESTINATION)
		return DIV_ROUND_UP(less(limit / 4, all), 2);
	room = less(less(limit / 2, all - own) / 2, own);
	if (own)
		return room;
	return max(room, DIV_ROUND_UP(less(limit - limit / 4, all), RESERVE_SHARES));
}

/* Returns how many of @count pages the channel may pin, or an error. */
static int charge(struct snucl_pinner *pinner, enum snucl_window_kind kind, unsigned int count)
{
	bool unlimited = ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK);
	struct snucl_account *account = pinner->account;
	unsigned long limit, room;
	int ret;

	spin_lock(&account->lock);
	limit = limit_of(account, unlimited);
	room = room_for(pinner, kind, limit);
	if (limit < MIN_LIMIT) {
		ret = -ENOMEM;
	} else if (pinner->pages[kind] && room < count) {
		/* Better to wait for its own window than to splinter the next. */
		ret = -EAGAIN;
	} else if (!room) {
		list_move_tail(&pinner->starved_link, &account->starved);
		ret = -EAGAIN;
	} else {
		ret = min_t(unsigned long, room, count);
		pinner->pages[kind] += ret;
		account->pages[kind] += ret;
		atomic64_add(ret, &account->mm->pinned_vm);
		atomic_long_add(ret, &snucl_census.pinned_pages);
	}
	spin_unlock(&account->lock);
	return ret;
}

static void uncharge(struct snucl_pinner *pinner, enum snucl_window_kind kind, unsigned int count)
{
	struct snucl_account *account = pinner->account;
	struct snucl_pinner *starved, *next;

	spin_lock(&account->lock);
	pinner->pages[kind] -= count;
	account->pages[kind] -= count;
	atomic64_sub(count, &account->mm->pinned_vm);
	atomic_long_sub(count, &snucl_census.pinned_pages);
	list_for_each_entry_safe(starved, next, &account->starved, starved_link) {
		list_del_init(&starved->starved_link);
		snucl_channel_wake(starved->channel);
	}
	spin_unlock(&account->lock);
}

static int pin_pages(struct snucl_window *window, unsigned long start)
{
	unsigned int flags = window->kind == SNUCL_WINDOW_DESTINATION ? FOLL_WRITE : 0;
	int count = window->page_count;
	int ret = pin_user_pages_fast(start, count, flags | FOLL_LONGTERM, window->pages);

	if (ret != count && flags) {
		/* A file's pages cannot be written under a long pin, but can as by direct I/O. */
		unpin_user_pages(window->pages, max(ret, 0));
		ret = pin_user_pages_fast(start, count, flags, window->pages);
	}
	if (ret == count)
		return 0;
	unpin_user_pages(window->pages, max(ret, 0));
	return ret < 0 && ret != -EAGAIN ? ret : -EFAULT;
}

int snucl_window_pin(struct snucl_pinner *pinner, struct snucl_window *window,
		     const struct snucl_span *span)
{
	unsigned long address = (unsigned long)span->address;
	unsigned int offset = offset_in_page(address);
	u32 size = min_t(u64, span->size, span->max_pages * PAGE_SIZE - offset);
	int count, err;

	lockdep_assert_held(&pinner->channel->lock);
	if (!pinner->account)
		pinner->account = join_account(pinner->channel->mm);
	if (!pinner->account)
		return -ENOMEM;
	count = charge(pinner, span->kind, DIV_ROUND_UP(offset + size, PAGE_SIZE));
	if (count < 0)
		return count;

	window->kind = span->kind;
	window->page_count = count;
	window->size = min_t(u32, size, count * PAGE_SIZE - offset);
	window->pages = kmalloc_array(count, sizeof(*window->pages), GFP_KERNEL_ACCOUNT);
	err = window->pages ? pin_pages(window, address - offset) : -ENOMEM;
	if (err)
		goto err_free;
	err = sg_alloc_table_from_pages_segment(&window->table, window->pages, count, offset,
						window->size, span->max_segment, GFP_KERNEL);
	if (!err)
		return 0;

	unpin_user_pages(window->pages, count);
err_free:
	kfree(window->pages);
	uncharge(pinner, span->kind, count);
	return err;
}

void snucl_window_unpin(struct snucl_pinner *pinner, struct snucl_window *window)
{
	lockdep_assert_held(&pinner->channel->lock);
	sg_free_table(&window->table);
	unpin_user_pages_dirty_lock(window->pages, window->page_count,
				    window->kind == SNUCL_WINDOW_DESTINATION);
	kfree(window->pages);
	uncharge(pinner, window->kind, window->page_count);
}
