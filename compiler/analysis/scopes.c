// SPDX-License-Identifier: MIT
/* Packs accesses that share a guard into the self-contained scopes that the library evaluates. */
#include "kernel.h"

/* Each choice in an offset doubles its scopes, and lets each side have its own bounds. */
#define MAX_SPLITS 4

struct piece {
	struct piece *next;
	const struct access *access;
	struct expr *guard;
	bool certain, packed;
};

struct choices {
	struct expr *conditions[MAX_SPLITS];
	bool holds[MAX_SPLITS];
	unsigned int count, limit;
};

struct packer {
	struct piece *pieces, **link;
	unsigned int piece_count;
	struct format_writer writer;
	unsigned int scope_count, total_nodes;
	bool looks_up;

	/* The scope being filled. */
	struct expr *nodes[SCOPE_MAX_NODES];
	bool is_lookup[SCOPE_MAX_NODES];
	struct scope_access accesses[SCOPE_MAX_ACCESSES];
	unsigned int node_count, access_count;
};

static struct expr *find_open_choice(struct expr *expr, const struct choices *choices,
				     unsigned int depth)
{
	struct expr *found = NULL;

	expr = expr_solved(expr);
	if (depth > SCOPE_MAX_NODES || !expr_first_visit(expr))
		return NULL;
	if (expr->node.op == OP_SELECT) {
		for (unsigned int i = 0; i < choices->count; i++)
			if (choices->conditions[i] == expr->operands[0])
				return find_open_choice(expr->operands[choices->holds[i] ? 1 : 2],
							choices, depth + 1);
		if (expr->operands[0]->node.op != OP_UNKNOWN)
			return expr->operands[0];
	}
	for (unsigned int i = 0; i < op_operand_count(expr->node.op) && !found; i++)
		found = find_open_choice(expr->operands[i], choices, depth + 1);
	return found;
}

static void add_piece(struct packer *packer, const struct access *access, struct expr *guard,
		      bool certain)
{
	struct piece *piece = scratch_new(&heap, struct piece);

	*piece = (struct piece){ .access = access, .guard = guard, .certain = certain };
	*packer->link = piece;
	packer->link = &piece->next;
	packer->piece_count++;
}

static void add_cases(struct packer *packer, const struct access *access, struct expr *guard,
		      struct choices choices)
{
	struct expr *condition;

	expr_start_walk();
	condition = choices.count < choices.limit ? find_open_choice(access->offset, &choices, 0) :
						    NULL;
	if (!condition) {
		add_piece(packer, access, guard, false);
		return;
	}
	choices.conditions[choices.count++] = condition;
	for (int holds = 0; holds < 2; holds++) {
		choices.holds[choices.count - 1] = holds;
		add_cases(packer, access, expr_and(guard, holds ? condition : expr_not(condition)),
			  choices);
	}
}

static bool is_added(const struct packer *packer, const struct expr *expr)
{
	return expr->scope_index < packer->node_count && packer->nodes[expr->scope_index] == expr;
}

static bool add_node(struct packer *packer, struct expr *expr, unsigned int depth)
{
	expr = expr_solved(expr);
	if (is_added(packer, expr))
		return true;
	for (unsigned int i = 0; i < op_operand_count(expr->node.op); i++)
		if (depth > SCOPE_MAX_NODES || !add_node(packer, expr->operands[i], depth + 1))
			return false;
	if (packer->node_count == SCOPE_MAX_NODES)
		return false;
	expr->scope_index = packer->node_count;
	packer->is_lookup[packer->node_count] = false;
	packer->nodes[packer->node_count++] = expr;
	return true;
}

/* Adds the loads from tables within @expr, each after its place. */
static bool add_lookups(struct packer *packer, struct expr *expr, unsigned int depth)
{
	expr = expr_solved(expr);
	if (is_added(packer, expr) || !expr_first_visit(expr))
		return true;
	if (depth > SCOPE_MAX_NODES)
		return false;
	for (unsigned int i = 0; i < op_operand_count(expr->node.op); i++)
		if (!add_lookups(packer, expr->operands[i], depth + 1))
			return false;
	if (!expr->place)
		return true;
	if (!add_lookups(packer, expr->place, depth + 1) || !add_node(packer, expr->place, 0))
		return false;
	if (is_added(packer, expr))
		return true;
	return add_node(packer, expr, 0) && (packer->is_lookup[expr->scope_index] = true);
}

static uint16_t index_of(struct expr *expr)
{
	return expr_solved(expr)->scope_index;
}

/* Changes nothing if it does not fit. */
static bool add_to_scope(struct packer *packer, const struct piece *piece)
{
	const struct access *access = piece->access;
	unsigned int node_count = packer->node_count, i;
	struct scope_access added;

	expr_start_walk();
	if (packer->access_count == SCOPE_MAX_ACCESSES ||
	    (packer->looks_up && !add_lookups(packer, access->offset, 0)) ||
	    !add_node(packer, piece->guard, 0) || !add_node(packer, access->offset, 0) ||
	    !add_node(packer, access->size, 0)) {
		packer->node_count = node_count;
		return false;
	}
	added = (struct scope_access){ 0, index_of(access->offset), index_of(access->size) };
	for (i = 0; i < packer->access_count; i++)
		if (packer->accesses[i].offset == added.offset &&
		    packer->accesses[i].size == added.size)
			break;
	if (i == packer->access_count)
		packer->accesses[packer->access_count++] = added;
	packer->accesses[i].flags |= access->flags;
	return true;
}

static void write_node(struct format_writer *writer, struct expr *expr, const struct piece *first)
{
	unsigned int flags = expr->node.flags;

	for (const struct loop *loop = first->access->block->loop; loop && first->certain;
	     loop = loop->outer)
		if (loop->rounds == expr)
			flags |= NODE_EVERY_ROUND;
	format_put_number(writer, expr->node.op, 1);
	format_put_number(writer, expr->node.bits, 1);
	format_put_number(writer, flags, 1);
	for (unsigned int i = 0; i < op_operand_count(expr->node.op); i++)
		format_put_number(writer, index_of(expr->operands[i]), 2);
	if (op_has_immediate(expr->node.op))
		format_put_number(writer, expr->node.immediate, 8);
}

static void write_lookup(struct format_writer *writer, struct expr *expr)
{
	format_put_number(writer, OP_LOOKUP, 1);
	format_put_number(writer, expr->node.bits, 1);
	format_put_number(writer, 0, 1);
	format_put_number(writer, index_of(expr->place), 2);
	format_put_number(writer, expr->table, 8);
}

static void write_scope(struct packer *packer, const struct piece *first)
{
	struct format_writer *writer = &packer->writer;

	format_put_number(writer, first->certain, 1);
	format_put_number(writer, index_of(first->guard), 2);
	format_put_number(writer, packer->node_count, 2);
	format_put_number(writer, packer->access_count, 2);
	for (unsigned int i = 0; i < packer->node_count; i++) {
		if (packer->is_lookup[i])
			write_lookup(writer, packer->nodes[i]);
		else
			write_node(writer, packer->nodes[i], first);
	}
	for (unsigned int i = 0; i < packer->access_count; i++) {
		format_put_number(writer, packer->accesses[i].flags, 1);
		format_put_number(writer, packer->accesses[i].offset, 2);
		format_put_number(writer, packer->accesses[i].size, 2);
	}
	packer->scope_count++;
	packer->total_nodes += packer->node_count;
}

static bool belong_together(const struct piece *a, const struct piece *b)
{
	return a->guard == b->guard && a->certain == b->certain &&
	       (!a->certain || a->access->block->loop == b->access->block->loop);
}

/* False if the piece is left out. */
static bool pack_scope(struct packer *packer, struct piece *first)
{
	packer->node_count = packer->access_count = 0;
	if (!add_to_scope(packer, first)) {
		if (packer->looks_up)
			return false;
		first->guard = expr_truth(true);
		if (first->certain || !add_to_scope(packer, first))
			return false;
	}
	for (struct piece *piece = first->next; piece && packer->access_count < SCOPE_MAX_ACCESSES;
	     piece = piece->next)
		if (!piece->packed && belong_together(first, piece))
			piece->packed = add_to_scope(packer, piece);
	if (packer->total_nodes + packer->node_count > ARGUMENT_MAX_NODES)
		return false;
	write_scope(packer, first);
	return true;
}

/* Returns an access that did not fit, or NULL. Certain writes come last, and are optional. */
static const struct access *pack(struct packer *packer, const struct argument *argument,
				 unsigned int splits, bool looks_up)
{
	*packer = (struct packer){ .link = &packer->pieces,
				   .writer.scratch = &heap,
				   .looks_up = looks_up };
	for (const struct access *access = argument->accesses; access; access = access->next) {
		if (access->flags & ~argument->whole)
			add_cases(packer, access, access->guard,
				  (struct choices){ .limit = splits });
		if (packer->piece_count > ARGUMENT_MAX_ACCESSES)
			return access;
	}
	for (const struct access *access = argument->accesses; access; access = access->next)
		if (access->certain_guard && !(argument->whole & ACCESS_WRITE))
			add_piece(packer, access, access->certain_guard, true);
	for (struct piece *piece = packer->pieces; piece; piece = piece->next) {
		const struct loop *loop = piece->certain ? piece->access->block->loop : NULL;
		bool fits;

		/* The proof that a write is certain shows its guard for the earlier rounds too. */
		loops_assume(loop, piece->guard);
		fits = piece->packed || pack_scope(packer, piece);
		loops_assume(loop, NULL);
		if (!fits)
			return piece->certain ? NULL : piece->access;
	}
	return NULL;
}

static void write_argument(struct argument *argument, struct format_writer *writer)
{
	const struct access *left_out;
	struct packer packer;

	if ((!lookups_may_serve(argument) || pack(&packer, argument, MAX_SPLITS, true)) &&
	    pack(&packer, argument, MAX_SPLITS, false))
		while ((left_out = pack(&packer, argument, 0, false))) {
			argument_give_up(argument, left_out->flags, "its offsets are too complex",
					 left_out->line);
			argument->whole |= left_out->flags;
		}
	format_put_number(writer, argument->whole, 1);
	format_put_number(writer, packer.scope_count, 4);
	scratch_append(&heap, &writer->text,
		       (struct slice){ packer.writer.text.bytes, packer.writer.text.size });
}

void kernel_write(struct kernel *kernel, struct format_writer *writer)
{
	format_put_string(writer, slice_of(name_of(kernel->function)));
	format_put_number(writer, kernel->parameter_count, 4);
	format_put_number(writer, kernel->argument_count - kernel->parameter_count, 1);
	for (unsigned int i = kernel->parameter_count; i < kernel->argument_count; i++) {
		format_put_number(writer, kernel->arguments[i].place.argument, 4);
		format_put_number(writer, kernel->arguments[i].place.byte, 4);
	}
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		write_argument(&kernel->arguments[i], writer);
}
