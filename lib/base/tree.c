// SPDX-License-Identifier: MIT
/* A treap. A node's rank is a hash of its key, so the depth is logarithmic in any order of use. */
#include "base/tree.h"

static uint64_t rank_of(const struct tree_node *node)
{
	uint64_t rank = (node->key ^ node->key >> 30) * 0xbf58476d1ce4e5b9;

	rank = (rank ^ rank >> 27) * 0x94d049bb133111eb;
	return rank ^ rank >> 31;
}

static struct tree_node **toward(struct tree_node *node, uint64_t key)
{
	return key < node->key ? &node->left : &node->right;
}

void tree_insert(struct tree_node **root, struct tree_node *node)
{
	struct tree_node **less = &node->left, **greater = &node->right, *rest;
	uint64_t rank = rank_of(node);

	while (*root && rank_of(*root) > rank)
		root = toward(*root, node->key);
	for (rest = *root; rest; rest = *toward(rest, node->key)) {
		if (rest->key < node->key) {
			*less = rest;
			less = &rest->right;
		} else {
			*greater = rest;
			greater = &rest->left;
		}
	}
	*less = *greater = NULL;
	*root = node;
}

void tree_remove(struct tree_node **root, struct tree_node *node)
{
	struct tree_node *less = node->left, *greater = node->right;

	while (*root != node)
		root = toward(*root, node->key);
	while (less && greater) {
		if (rank_of(less) > rank_of(greater)) {
			*root = less;
			root = &less->right;
			less = less->right;
		} else {
			*root = greater;
			root = &greater->left;
			greater = greater->left;
		}
	}
	*root = less ?: greater;
}

struct tree_node *tree_floor(struct tree_node *root, uint64_t key)
{
	struct tree_node *found = NULL;

	for (; root; root = *toward(root, key))
		if (root->key <= key)
			found = root;
	return found;
}
