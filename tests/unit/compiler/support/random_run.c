// SPDX-License-Identifier: MIT
/* The model: OpenCL C's meaning of a random kernel. It shares no arithmetic with the analysis. */
#include <string.h>

#include "random_kernel.h"

#define MAX_STEPS 600

typedef __int128 number;

struct item {
	const struct launch_geometry *geometry;
	struct observation *observation;
	uint64_t index[3];
	number variables[VARIABLE_COUNT];
	/* Where a, b and p point. */
	struct pointer {
		unsigned int buffer;
		uint64_t offset;
	} pointers[BUFFER_COUNT + 1];
	unsigned int steps;
	bool undefined;
};

static number convert(number value, enum type type)
{
	const number as[TYPE_COUNT] = { (int32_t)value,	 (uint32_t)value, (int64_t)value,
					(uint64_t)value, (int8_t)value,	  (uint8_t)value,
					(int16_t)value,	 (uint16_t)value };

	return as[type];
}

static number must_fit(struct item *item, number value, enum type type)
{
	item->undefined |= (type == INT || type == LONG) && value != convert(value, type);
	return value;
}

static number query(const struct item *item, enum kind kind, unsigned int dimension)
{
	uint64_t global = item->geometry->global[dimension];
	uint64_t local = item->geometry->local[dimension];
	uint64_t offset = item->geometry->offset[dimension], index = item->index[dimension];
	uint64_t own_size = min_u64(local, global - index / local * local);
	const uint64_t answers[] = { offset + index, index % local, index / local,
				     global,	     own_size,	    (global + local - 1) / local,
				     offset };

	return answers[kind - GLOBAL_ID];
}

static number operate(struct item *item, const struct tree *tree, number a, number b)
{
	unsigned int shift = b & (tree->type >= LONG ? 63 : 31);
	number lowest = tree->type == INT ? -(1 << 23) : 0;

	switch (tree->kind) {
	case ADD:
		return must_fit(item, a + b, tree->type);
	case SUBTRACT:
		return must_fit(item, a - b, tree->type);
	case MUL24:
		item->undefined |=
			a < lowest || b < lowest || (a - lowest) >> 24 || (b - lowest) >> 24;
		return must_fit(item, a * b, tree->type);
	case MULTIPLY:
		return must_fit(item, (number)((unsigned __int128)a * b), tree->type);
	case DIVIDE:
	case REMAINDER:
		item->undefined |= !b;
		b = b ?: 1;
		must_fit(item, a / b, tree->type);
		return tree->kind == DIVIDE ? a / b : a % b;
	case SHIFT_LEFT:
		return (uint64_t)a << shift;
	case SHIFT_RIGHT:
		return a >> shift;
	case AND:
		return a & b;
	case OR:
		return a | b;
	case XOR:
		return a ^ b;
	case MIN:
		return a < b ? a : b;
	case MAX:
		return a > b ? a : b;
	default:
		return (bool[]){
			(a < b), (a <= b), (a > b), (a >= b), (a != b), (a == b)
		}[tree->kind - LESS];
	}
}

static number evaluate(struct item *item, const struct tree *tree);

static number unconverted(struct item *item, const struct tree *tree)
{
	number first, low, high;

	if (tree->kind == CONSTANT)
		return tree->number;
	if (tree->kind == VARIABLE)
		return item->variables[tree->number];
	if (tree->kind < LOADED)
		return query(item, tree->kind, tree->number);
	first = evaluate(item, tree->parts[0]);
	switch (tree->kind) {
	case LOADED:
		return (first * 37 & 63) - 8;
	case CAST:
		return first;
	case ABS:
		return first < 0 ? -first : first;
	case CLAMP:
		low = evaluate(item, tree->parts[1]);
		high = evaluate(item, tree->parts[2]);
		item->undefined |= low > high;
		return first < low ? low : first > high ? high : first;
	case CHOICE:
		return evaluate(item, tree->parts[first ? 1 : 2]);
	case BOTH:
		return first && evaluate(item, tree->parts[1]);
	case EITHER:
		return first || evaluate(item, tree->parts[1]);
	case NOT:
		return !first;
	default:
		return operate(item, tree, first, evaluate(item, tree->parts[1]));
	}
}

static number evaluate(struct item *item, const struct tree *tree)
{
	return convert(unconverted(item, tree), tree->type);
}

static void touch(struct item *item, const struct tree *tree, uint64_t size, bool reads,
		  bool writes)
{
	struct observation *seen = item->observation;
	struct pointer pointer = item->pointers[tree->number];
	uint64_t start = pointer.offset + (uint64_t)evaluate(item, tree->parts[0]) * size;

	for (uint64_t byte = start; byte != start + size; byte++) {
		if (byte >= MODEL_BUFFER_SIZE)
			continue;
		seen->read[pointer.buffer][byte] |= reads;
		seen->written[pointer.buffer][byte] |= writes;
	}
}

static void assign(struct item *item, unsigned int variable, const struct tree *value)
{
	item->variables[variable] = convert(evaluate(item, value), variable_types[variable]);
}

/* These return the jump that ended them, or 0. */
static enum kind run_block(struct item *item, const struct tree *tree);

static enum kind run_loop(struct item *item, const struct tree *tree)
{
	assign(item, tree->number, tree->parts[0]);
	for (bool must = tree->kind == DO; must || evaluate(item, tree->parts[1]); must = false) {
		enum kind jump = run_block(item, tree->parts[3]);

		if (jump == BREAK || jump == RETURN)
			return jump == RETURN ? jump : 0;
		assign(item, tree->number, tree->parts[2]);
	}
	return 0;
}

static enum kind run_statement(struct item *item, const struct tree *tree)
{
	number value;

	switch (tree->kind) {
	case ASSIGN:
		assign(item, tree->number, tree->parts[0]);
		return 0;
	case POINT:
		value = evaluate(item, tree->parts[0]);
		item->pointers[MOVING_POINTER] = item->pointers[tree->number];
		item->pointers[MOVING_POINTER].offset += 4 * (uint64_t)value;
		return 0;
	case LOAD:
	case STORE:
	case ATOMIC:
		touch(item, tree, 4, tree->kind != STORE, tree->kind != LOAD);
		return 0;
	case VECTOR_LOAD:
		touch(item, tree, 12, true, false);
		return 0;
	case VECTOR_STORE:
	case BYTE_STORE:
		touch(item, tree, tree->kind == BYTE_STORE ? 1 : 8, false, true);
		return 0;
	case IF:
		return run_block(item, tree->parts[evaluate(item, tree->parts[0]) ? 1 : 2]);
	case SWITCH:
		value = evaluate(item, tree->parts[0]);
		if (value != 0 && value != 1 && value != 3)
			return run_block(item, tree->parts[3]);
		return (value == 1 ? 0 : run_block(item, tree->parts[1])) ?:
			       run_block(item, tree->parts[2]);
	case FOR:
	case DO:
		return run_loop(item, tree);
	default:
		return tree->kind;
	}
}

static enum kind run_block(struct item *item, const struct tree *tree)
{
	enum kind jump = 0;

	for (; tree && !jump; tree = tree->next) {
		item->undefined |= ++item->steps > MAX_STEPS;
		jump = item->undefined ? RETURN : run_statement(item, tree);
	}
	return jump;
}

static bool is_chosen(const struct item *item)
{
	const struct launch_geometry *geometry = item->geometry;

	for (int i = 0; i < 3 && geometry->group_count[0]; i++)
		if (item->index[i] / geometry->local[i] - geometry->first_group[i] >=
		    geometry->group_count[i])
			return false;
	return true;
}

bool tree_run(const struct tree *body, const struct launch_geometry *geometry,
	      const int64_t scalars[SCALAR_COUNT], const uint64_t starts[BUFFER_COUNT],
	      struct observation *observation)
{
	const uint64_t *global = geometry->global;

	memset(observation, 0, sizeof(*observation));
	for (uint64_t i = 0; i < global[0] * global[1] * global[2]; i++) {
		struct item item = { geometry,
				     observation,
				     { i % global[0], i / global[0] % global[1],
				       i / global[0] / global[1] },
				     .pointers = { { .buffer = 0, .offset = starts[0] },
						   { .buffer = 1, .offset = starts[1] },
						   { .buffer = 0, .offset = starts[0] } } };

		for (int k = 0; k < VARIABLE_COUNT; k++)
			item.variables[k] =
				convert(k < SCALAR_COUNT ? scalars[k] : k, variable_types[k]);
		if (is_chosen(&item))
			run_block(&item, body);
		if (item.undefined)
			return false;
	}
	return true;
}
