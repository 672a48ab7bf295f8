/* SPDX-License-Identifier: MIT */
/* Circular intrusive lists. A node that is on no list points to itself. */
#ifndef SNUCL_BASE_LIST_H
#define SNUCL_BASE_LIST_H

#include <stdbool.h>

#include "base/base.h"

struct list {
	struct list *next, *prev;
};

#define LIST_INIT(name)          \
	{                        \
		&(name), &(name) \
	}

static inline void list_init(struct list *head)
{
	head->next = head->prev = head;
}

static inline bool list_empty(const struct list *head)
{
	return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
	node->prev = head->prev;
	node->next = head;
	head->prev->next = node;
	head->prev = node;
}

static inline void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

/* Takes the first node off a list that is not empty. */
static inline struct list *list_shift(struct list *head)
{
	struct list *node = head->next;

	head->next = node->next;
	node->next->prev = head;
	list_init(node);
	return node;
}

#define list_first(head, type, member) container_of((head)->next, type, member)
#define list_last(head, type, member) container_of((head)->prev, type, member)
#define list_pop(head, type, member) container_of(list_shift(head), type, member)

/* The body may remove or free @item, but no other entry. */
#define list_for_each(item, head, member)                                           \
	for (struct list *item##_at = (head)->next, *item##_next = item##_at->next; \
	     item##_at != (head) &&                                                 \
	     ((item) = container_of(item##_at, typeof(*(item)), member), 1);        \
	     item##_at = item##_next, item##_next = item##_at->next)

#endif
