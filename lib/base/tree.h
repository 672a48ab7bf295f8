/* SPDX-License-Identifier: MIT */
/* An intrusive search tree of distinct keys. An empty one is a NULL root. */
#ifndef SNUCL_BASE_TREE_H
#define SNUCL_BASE_TREE_H

#include "base/base.h"

struct tree_node {
	uint64_t key;
	struct tree_node *left, *right;
};

void tree_insert(struct tree_node **root, struct tree_node *node);
void tree_remove(struct tree_node **root, struct tree_node *node);
/* The node with the greatest key that is at most @key, or NULL. */
struct tree_node *tree_floor(struct tree_node *root, uint64_t key);

#endif
