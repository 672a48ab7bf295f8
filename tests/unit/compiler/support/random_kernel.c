// SPDX-License-Identifier: MIT
/* Makes and prints random kernels. Most choices lean to what real kernels do. */
#include "random_kernel.h"

#include <inttypes.h>
#include <stdlib.h>

const enum type variable_types[VARIABLE_COUNT] = { INT,	 INT,  UINT,  INT,   INT,
						   UINT, LONG, ULONG, UCHAR, SHORT };

static const char *const type_names[TYPE_COUNT] = { "int",  "uint",  "long",  "ulong",
						    "char", "uchar", "short", "ushort" };

/* $0 to $3 are the parts, T the type, N the number and P the pointer of that number. */
static const char *const spellings[KIND_COUNT] = {
	[CONSTANT] = "(T)Nl",
	[VARIABLE] = "vN",
	[GLOBAL_ID] = "get_global_id(N)",
	[LOCAL_ID] = "get_local_id(N)",
	[GROUP_ID] = "get_group_id(N)",
	[GLOBAL_SIZE] = "get_global_size(N)",
	[LOCAL_SIZE] = "get_local_size(N)",
	[GROUP_COUNT] = "get_num_groups(N)",
	[GLOBAL_OFFSET] = "get_global_offset(N)",
	[LOADED] = "data[$0]",
	[CAST] = "(T)$0",
	[ABS] = "(T)abs($0)",
	[ADD] = "($0 + $1)",
	[SUBTRACT] = "($0 - $1)",
	[MULTIPLY] = "($0 * $1)",
	[DIVIDE] = "($0 / $1)",
	[REMAINDER] = "($0 % $1)",
	[SHIFT_LEFT] = "($0 << $1)",
	[SHIFT_RIGHT] = "($0 >> $1)",
	[AND] = "($0 & $1)",
	[OR] = "($0 | $1)",
	[XOR] = "($0 ^ $1)",
	[MIN] = "min($0, $1)",
	[MAX] = "max($0, $1)",
	[MUL24] = "mul24($0, $1)",
	[CLAMP] = "clamp($0, $1, $2)",
	[CHOICE] = "($0 ? $1 : $2)",
	[LESS] = "($0 < $1)",
	[AT_MOST] = "($0 <= $1)",
	[GREATER] = "($0 > $1)",
	[AT_LEAST] = "($0 >= $1)",
	[UNEQUAL] = "($0 != $1)",
	[EQUAL] = "($0 == $1)",
	[BOTH] = "($0 && $1)",
	[EITHER] = "($0 || $1)",
	[NOT] = "!$0",
	[ASSIGN] = "vN = $0;\n",
	[POINT] = "p = P + $0;\n",
	[LOAD] = "sum += P[$0];\n",
	[STORE] = "P[$0] = sum;\n",
	[ATOMIC] = "atomic_inc(P + $0);\n",
	[VECTOR_LOAD] = "sum += vload3($0, P).y;\n",
	[VECTOR_STORE] = "vstore2((uint2)sum, $0, P);\n",
	[BYTE_STORE] = "((global uchar *)P)[$0] = sum;\n",
	[IF] = "if ($0) {\n$1} else {\n$2}\n",
	[SWITCH] = "switch ($0) {\ncase 0: case 3:\n$1case 1:\n$2break;\ndefault:\n$3}\n",
	[FOR] = "for (vN = $0; $1; vN = $2) {\n$3}\n",
	[DO] = "vN = $0;\ndo {\n$3} while (vN = $2, $1);\n",
	[BREAK] = "break;\n",
	[CONTINUE] = "continue;\n",
	[RETURN] = "return;\n",
};

struct generator {
	uint64_t *random;
	/* One in this many choices is an unusual one. */
	unsigned int tameness;
	/* The counters of the loops around the statement being made. */
	unsigned int counters[3], loops;
};

static int below(struct generator *maker, int count)
{
	return random_below(maker->random, count);
}

static bool unusual(struct generator *maker)
{
	return !below(maker, maker->tameness);
}

static struct tree *node(enum kind kind, enum type type, int64_t number, struct tree *first)
{
	return must_copy(&(struct tree){ kind, type, number, { first }, NULL },
			 sizeof(struct tree));
}

static struct tree *pair(enum kind kind, struct tree *first, struct tree *second)
{
	struct tree *tree = node(kind, kind >= LESS ? INT : first->type, 0, first);

	tree->parts[1] = second;
	return tree;
}

static struct tree *cast(enum type type, struct tree *tree)
{
	return tree->type == type ? tree : node(CAST, type, 0, tree);
}

static struct tree *variable(enum type type, unsigned int number)
{
	return cast(type, node(VARIABLE, variable_types[number], number, NULL));
}

static struct tree *constant(struct generator *maker, enum type type)
{
	static const int64_t edges[] = { -1,	    -2,	       -16,	   0,	      15,
					 127,	    255,       256,	   32767,     65535,
					 INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, 1l << 32 };

	return node(CONSTANT, type,
		    unusual(maker) ? edges[below(maker, ARRAY_SIZE(edges))] :
				     1 + below(maker, 1 + below(maker, 9)),
		    NULL);
}

static struct tree *leaf(struct generator *maker, enum type type)
{
	unsigned int choice = below(maker, 10);

	if (unusual(maker))
		return variable(type, below(maker, VARIABLE_COUNT));
	if (choice < 4 && maker->loops)
		return variable(type, maker->counters[below(maker, maker->loops)]);
	if (choice < 6)
		return cast(type, node(below(maker, 4) ? GLOBAL_ID : GLOBAL_ID + below(maker, 7),
				       ULONG, !below(maker, 4), NULL));
	return choice < 8 ? variable(type, below(maker, SCALAR_COUNT)) : constant(maker, type);
}

static struct tree *condition(struct generator *maker, unsigned int depth);

static struct tree *expression(struct generator *maker, enum type type, unsigned int depth)
{
	static const enum kind affine[] = { ADD, ADD, ADD, SUBTRACT, MULTIPLY };
	enum kind kind = unusual(maker) ? (enum kind)(LOADED + below(maker, CHOICE - LOADED + 1)) :
					  affine[below(maker, ARRAY_SIZE(affine))];
	struct tree *tree, *first;

	if (!depth-- || !below(maker, 3))
		return leaf(maker, type);
	if (kind == LOADED)
		return cast(type, node(LOADED, INT, 0, expression(maker, INT, depth)));
	if (kind == CAST)
		return cast(type, cast(below(maker, TYPE_COUNT),
				       expression(maker, below(maker, ULONG + 1), depth)));
	first = kind == CHOICE ? condition(maker, depth) : expression(maker, type, depth);
	tree = node(kind == MUL24 && type >= LONG ? MULTIPLY : kind, type, 0, first);
	if (kind != ABS)
		tree->parts[1] = kind >= MULTIPLY && kind <= AND && below(maker, 3) ?
					 constant(maker, type) :
					 expression(maker, type, depth);
	if (kind >= CLAMP)
		tree->parts[2] = expression(maker, type, depth);
	return tree;
}

static enum type wide_type(struct generator *maker)
{
	return below(maker, 2) ? INT : below(maker, ULONG + 1);
}

static struct tree *condition(struct generator *maker, unsigned int depth)
{
	enum type type = wide_type(maker);
	struct tree *first;

	if (depth && !below(maker, 3)) {
		first = condition(maker, depth - 1);
		return below(maker, 5) ?
			       pair(BOTH + !below(maker, 3), first, condition(maker, depth - 1)) :
			       node(NOT, INT, 0, first);
	}
	first = expression(maker, type, depth);
	return pair(LESS + below(maker, EQUAL - LESS + 1), first, expression(maker, type, !!depth));
}

static struct tree *block(struct generator *maker, unsigned int depth);

static struct tree *loop(struct generator *maker, unsigned int depth)
{
	unsigned int counter = SCALAR_COUNT + below(maker, VARIABLE_COUNT - SCALAR_COUNT);
	enum type type = variable_types[counter] > ULONG ? INT : variable_types[counter];
	enum type tested = unusual(maker) ? wide_type(maker) : type;
	struct tree *tree = node(below(maker, 5) ? FOR : DO, INT, counter, NULL);
	bool falls = !below(maker, 4);
	enum kind test = unusual(maker) ? LESS + below(maker, EQUAL - LESS + 1) :
					  (falls ? GREATER : LESS) + !below(maker, 3);
	enum kind step = unusual(maker) ? MULTIPLY + below(maker, 5) : falls ? SUBTRACT : ADD;

	tree->parts[0] = below(maker, 2) ? expression(maker, type, 1) :
					   node(CONSTANT, type, 9 * falls, NULL);
	tree->parts[1] = pair(test, variable(tested, counter), expression(maker, tested, 1));
	tree->parts[2] = pair(step, variable(type, counter),
			      unusual(maker) ? leaf(maker, type) :
					       node(CONSTANT, type, 1 + !below(maker, 3), NULL));
	maker->counters[maker->loops++] = counter;
	if (unusual(maker))
		tree->parts[1] = pair(BOTH + below(maker, 2), tree->parts[1], condition(maker, 1));
	tree->parts[3] = block(maker, depth);
	maker->loops--;
	return tree;
}

static struct tree *branch(struct generator *maker, unsigned int depth)
{
	struct tree *tree;

	if (unusual(maker)) {
		tree = node(SWITCH, INT, 0, expression(maker, INT, 1));
		for (int i = 1; i <= 3; i++)
			tree->parts[i] = block(maker, 0);
		return tree;
	}
	tree = node(IF, INT, 0, condition(maker, 2));
	tree->parts[1] = below(maker, 4) ? block(maker, depth) :
					   node(maker->loops ? BREAK + below(maker, 3) : RETURN,
						INT, 0, NULL);
	tree->parts[2] = below(maker, 3) ? NULL : block(maker, depth);
	return tree;
}

static struct tree *statement(struct generator *maker, unsigned int depth)
{
	unsigned int choice = below(maker, depth ? 16 : 9), number;
	enum type type = wide_type(maker);
	enum kind kind;

	if (choice >= 9)
		return choice < 12 ? loop(maker, depth - 1) : branch(maker, depth - 1);
	if (choice == 0) {
		number = below(maker, VARIABLE_COUNT);
		return node(ASSIGN, INT, number,
			    below(maker, 2) ? expression(maker, type, 2) :
					      pair(ADD, variable(type, number), leaf(maker, type)));
	}
	kind = choice == 1 ? POINT : choice < 4 ? LOAD + below(maker, 6) : LOAD + (choice > 4);
	number = below(maker, BUFFER_COUNT + 1);
	return node(kind, INT, number, expression(maker, type, below(maker, 4)));
}

static struct tree *block(struct generator *maker, unsigned int depth)
{
	struct tree *first = statement(maker, depth);

	if (!below(maker, 2))
		first->next = block(maker, depth);
	return first;
}

/* A kernel that walks an array of up to three dimensions, whose coordinates are variables. */
struct walk {
	enum type type;
	unsigned int axes, variables[3];
	/* In elements; 0 stands for a multiple of the scalar v0. */
	int64_t pitches[3];
	/* The members of each element, and the distance between arrays in one buffer. */
	int64_t fields, array_pitch;
};

static struct tree *literal(enum type type, int64_t value)
{
	return node(CONSTANT, type, value, NULL);
}

static struct tree *query(enum kind kind, enum type type, unsigned int dimension)
{
	return cast(type, node(kind, ULONG, dimension, NULL));
}

static struct tree *item_id(struct generator *maker, enum type type, unsigned int dimension)
{
	enum type within = below(maker, 2) ? type : ULONG;

	if (below(maker, 3))
		return query(GLOBAL_ID, type, dimension);
	return cast(type, pair(ADD,
			       pair(MULTIPLY, query(GROUP_ID, within, dimension),
				    query(LOCAL_SIZE, within, dimension)),
			       query(LOCAL_ID, within, dimension)));
}

static struct tree *edge(struct generator *maker, enum type type)
{
	return below(maker, 2) ? variable(type, below(maker, SCALAR_COUNT)) :
				 literal(type, 1 + below(maker, 14));
}

static struct tree *element(struct generator *maker, const struct walk *walk, bool halo)
{
	enum type type = walk->type;
	struct tree *index = literal(type, 0);

	for (unsigned int axis = 0; axis < walk->axes; axis++) {
		struct tree *term = variable(type, walk->variables[axis]);

		if (halo && below(maker, 2))
			term = pair(ADD + below(maker, 2), term,
				    literal(type, 1 + below(maker, 2)));
		if (unusual(maker))
			term = pair(SUBTRACT, edge(maker, type), term);
		term = pair(MULTIPLY, term,
			    walk->pitches[axis] ?
				    literal(type, walk->pitches[axis]) :
				    pair(MULTIPLY, variable(type, 0), literal(type, 1 + 8 * axis)));
		index = pair(ADD, term, index);
	}
	if (walk->fields > 1)
		index = pair(ADD, pair(MULTIPLY, index, literal(type, walk->fields)),
			     literal(type, below(maker, walk->fields)));
	if (walk->array_pitch)
		index = pair(ADD, index, literal(type, walk->array_pitch * below(maker, 12)));
	if (unusual(maker))
		index = pair(ADD, index, query(LOCAL_ID + below(maker, 2), type, below(maker, 2)));
	return unusual(maker) ? pair(ADD, index, expression(maker, type, 1)) : index;
}

static struct tree *visits(struct generator *maker, const struct walk *walk)
{
	bool halo = !below(maker, 3);
	struct tree *first = NULL;

	for (int left = 1 + below(maker, below(maker, 4) ? 4 : 40); left; left--) {
		enum kind kind = LOAD + below(maker, unusual(maker) ? 6 : 2);
		unsigned int buffer = below(maker, BUFFER_COUNT);
		struct tree *visit = !below(maker, 4) && unusual(maker) ?
					     statement(maker, 0) :
					     node(kind, INT, buffer, element(maker, walk, halo));

		visit->next = first;
		first = visit;
	}
	return first;
}

static struct tree *guarded(struct generator *maker, unsigned int counter, struct tree *body)
{
	enum type type = variable_types[counter];
	struct tree *tree = node(IF, INT, 0, NULL);

	tree->parts[0] = pair(below(maker, 4) ? LESS : LESS + below(maker, EQUAL - LESS + 1),
			      variable(type, counter), edge(maker, type));
	if (!below(maker, 3))
		tree->parts[0] = pair(BOTH, tree->parts[0],
				      unusual(maker) ? condition(maker, 1) :
						       pair(GREATER, variable(type, counter),
							    literal(type, below(maker, 3))));
	tree->parts[1] = body;
	return tree;
}

/* A loop over a row, or one that the work-items of the launch or of a group share. */
static struct tree *sweep(struct generator *maker, unsigned int counter, unsigned int dimension,
			  struct tree *body)
{
	enum type type = variable_types[counter];
	struct tree *tree = node(FOR, INT, counter, NULL), *start, *step, *end = edge(maker, type);
	unsigned int choice = below(maker, 4);
	bool falls = type != UINT && type != ULONG && !below(maker, 5);

	if (choice == 0) {
		start = literal(type, below(maker, 3));
		step = literal(type, 1 + !below(maker, 3));
	} else if (choice == 1) {
		start = query(LOCAL_ID, type, dimension);
		step = query(LOCAL_SIZE, type, dimension);
	} else {
		start = item_id(maker, type, dimension);
		step = unusual(maker) ? literal(type, 1 + below(maker, 9)) :
					query(GLOBAL_SIZE, type, dimension);
	}
	tree->parts[0] = falls ? pair(SUBTRACT, end, start) : start;
	tree->parts[1] =
		falls ? pair(AT_LEAST, variable(type, counter), literal(type, 0)) :
			pair(unusual(maker) ? UNEQUAL : LESS, variable(type, counter), end);
	if (!below(maker, 6))
		tree->parts[1] =
			pair(BOTH, tree->parts[1],
			     pair(falls ? LESS : GREATER, variable(type, counter),
				  falls ? edge(maker, type) : literal(type, below(maker, 3))));
	tree->parts[2] = pair(falls ? SUBTRACT : ADD, variable(type, counter), step);
	tree->parts[3] = body;
	if (unusual(maker)) {
		tree->parts[3] =
			guarded(maker, counter, node(BREAK + below(maker, 3), INT, 0, NULL));
		tree->parts[3]->next = body;
	}
	return tree;
}

static struct tree *array_walk(struct generator *maker)
{
	struct walk walk = { .type = wide_type(maker), .axes = 1 + below(maker, 3) };
	unsigned int first_variable = below(maker, 3), first_dimension = below(maker, 2);
	struct tree *tree;

	walk.fields = below(maker, 3) ? 1 : 2 + below(maker, 4);
	walk.array_pitch = below(maker, 4) ? 0 : 20 + below(maker, 300);
	for (unsigned int axis = 0, pitch = below(maker, 4) ? 1 : 7; axis < walk.axes; axis++) {
		walk.variables[axis] = SCALAR_COUNT + first_variable + axis;
		walk.pitches[axis] = below(maker, 8) ? pitch + unusual(maker) : 0;
		pitch *= 6 + below(maker, 14);
	}
	tree = visits(maker, &walk);
	for (unsigned int axis = 0; axis < walk.axes; axis++) {
		unsigned int counter = walk.variables[axis];
		unsigned int dimension = unusual(maker) ? 0 : (first_dimension + axis) % walk.axes;
		struct tree *body = below(maker, 3) ? tree : guarded(maker, counter, tree);

		if (below(maker, 3)) {
			tree = node(ASSIGN, INT, counter,
				    item_id(maker, variable_types[counter], dimension));
			tree->next = body;
		} else {
			tree = sweep(maker, counter, dimension, body);
		}
	}
	return tree;
}

static struct tree *advance(unsigned int number, enum kind kind, struct tree *step)
{
	return node(ASSIGN, INT, number, pair(kind, variable(step->type, number), step));
}

static struct tree *followed_by(struct tree *first, struct tree *rest)
{
	struct tree *last = first;

	while (last->next)
		last = last->next;
	last->next = rest;
	return first;
}

/* One part of a pixel walk's round: some visits, and the steps of the row and of the index. */
static struct tree *pixel_round(struct generator *maker, const struct walk *walk, unsigned int row,
				int64_t pitch)
{
	enum kind direction = unusual(maker) ? SUBTRACT : ADD;
	struct tree *parts[] = {
		visits(maker, walk),
		advance(row, direction, literal(walk->type, 1 + unusual(maker))),
		unusual(maker) ? node(POINT, INT, MOVING_POINTER, literal(INT, pitch)) :
				 advance(walk->variables[0], direction, literal(walk->type, pitch)),
	};
	unsigned int first = below(maker, 4) ? 0 : below(maker, ARRAY_SIZE(parts));
	struct tree *round = NULL;

	for (unsigned int i = ARRAY_SIZE(parts); i--;) {
		struct tree *part = parts[(first + i) % ARRAY_SIZE(parts)];

		if (unusual(maker)) {
			struct tree *test = node(IF, INT, 0, condition(maker, 1));

			test->parts[1] = part;
			part = test;
		}
		round = followed_by(part,
				    unusual(maker) ? followed_by(block(maker, 1), round) : round);
	}
	return round;
}

/* Each work-item takes a few rows of a column. Its row and its index advance under a test. */
static struct tree *pixel_walk(struct generator *maker)
{
	const unsigned int counter = SCALAR_COUNT;
	/* A row of any type, and an index that is wide. */
	unsigned int row = unusual(maker) ? 5 + below(maker, 5) : 4;
	unsigned int index = row == 6 ? 7 : row == 4 ? 5 + below(maker, 3) : 4;
	struct walk walk = { variable_types[index], 1, { index }, { 1 }, .fields = 1 };
	int64_t rows = 1 + below(maker, 4), pitch = 8 + below(maker, 24);
	struct tree *loop = node(below(maker, 5) ? FOR : DO, INT, counter, literal(INT, 0));
	struct tree *first_row = node(ASSIGN, INT, row, NULL), *first_index, *test, *round;
	enum type tested = variable_types[row] > ULONG ? INT : variable_types[row];

	first_row->parts[0] = pair(MULTIPLY, item_id(maker, INT, 1), literal(INT, rows));
	first_index =
		node(ASSIGN, INT, index,
		     pair(ADD, pair(MULTIPLY, variable(walk.type, row), literal(walk.type, pitch)),
			  item_id(maker, walk.type, 0)));
	maker->counters[maker->loops++] = counter;
	maker->counters[maker->loops++] = row;
	round = pixel_round(maker, &walk, row, pitch);
	test = node(IF, INT, 0,
		    pair(below(maker, 4) ? LESS : LESS + below(maker, EQUAL - LESS + 1),
			 variable(tested, row), edge(maker, tested)));
	if (!below(maker, 3))
		test->parts[0] = pair(BOTH + unusual(maker), test->parts[0], condition(maker, 1));
	if (below(maker, 4)) {
		test->parts[1] = round;
		test->parts[2] = unusual(maker) ? pixel_round(maker, &walk, row, pitch + 1) : NULL;
	} else {
		test->parts[1] = visits(maker, &walk);
		test->parts[2] = node(CONTINUE, INT, 0, NULL);
		test->next = round;
	}
	loop->parts[1] = pair(LESS, variable(INT, unusual(maker) ? row : counter),
			      unusual(maker) ? edge(maker, INT) : literal(INT, rows));
	loop->parts[2] = pair(ADD, variable(INT, counter), literal(INT, 1));
	loop->parts[3] = unusual(maker) ? followed_by(test, visits(maker, &walk)) : test;
	maker->loops = 0;
	loop->next = unusual(maker) ? visits(maker, &walk) : NULL;
	return followed_by(first_row, followed_by(first_index, loop));
}

/* A counter grows or shrinks between constants, and another variable keeps one of its values. */
static struct tree *fixed_loop(struct generator *maker)
{
	static const enum kind steps[] = { MULTIPLY, SHIFT_LEFT, ADD, DIVIDE, SUBTRACT };
	unsigned int counter = SCALAR_COUNT + below(maker, VARIABLE_COUNT - SCALAR_COUNT - 1);
	unsigned int kept = counter + 1 + below(maker, VARIABLE_COUNT - counter - 1);
	enum type type = variable_types[counter] > ULONG ? INT : variable_types[counter];
	enum kind step = steps[below(maker, ARRAY_SIZE(steps))];
	bool falls = step == DIVIDE || step == SUBTRACT;
	struct tree *loop = node(below(maker, 5) ? FOR : DO, INT, counter, NULL), *keep, *after;
	struct tree *low = constant(maker, type), *high = literal(type, 8 + below(maker, 250));

	loop->parts[0] = falls ? high : low;
	loop->parts[1] = pair((falls ? GREATER : LESS) + below(maker, 2), variable(type, counter),
			      falls ? low : high);
	loop->parts[2] = pair(step, variable(type, counter), constant(maker, type));
	maker->counters[maker->loops++] = counter;
	maker->counters[maker->loops++] = kept;
	keep = node(IF, INT, 0, condition(maker, 1));
	keep->parts[1] =
		node(ASSIGN, INT, kept,
		     unusual(maker) ? expression(maker, type, 1) : variable(type, counter));
	loop->parts[3] = below(maker, 2) ? followed_by(keep, block(maker, 1)) : keep;
	after = block(maker, 0);
	maker->loops = 0;
	return followed_by(loop, after);
}

struct tree *tree_generate(uint64_t *random, enum family family)
{
	struct generator maker = { .random = random, .tameness = 2 + random_below(random, 10) };

	if (family == FIXED_LOOPS)
		return fixed_loop(&maker);
	if (family == PIXEL_WALKS) {
		maker.tameness *= 2;
		return pixel_walk(&maker);
	}
	if (below(&maker, 2)) {
		maker.tameness *= 3;
		return array_walk(&maker);
	}
	return block(&maker, 1 + below(&maker, ARRAY_SIZE(maker.counters)));
}

static void print(const struct tree *tree, struct bytes *text)
{
	for (; tree; tree = tree->next) {
		for (const char *c = spellings[tree->kind]; *c; c++) {
			if (*c == '$')
				print(tree->parts[*++c - '0'], text);
			else if (*c == 'T')
				bytes_printf(text, "%s", type_names[tree->type]);
			else if (*c == 'N')
				bytes_printf(text, "%" PRId64, tree->number);
			else
				bytes_printf(text, "%c", *c == 'P' ? "abp"[tree->number] : *c);
		}
	}
}

void tree_print(const struct tree *body, const char *name, bool inner, struct bytes *text)
{
	if (inner)
		bytes_printf(text, "struct %s { int unused; ulong b; };\n", name);
	bytes_printf(text, "kernel void %s(global uint *a, ", name);
	if (inner)
		bytes_printf(text, "struct %s s, global int *data", name);
	else
		bytes_printf(text, "global uint *b, global int *data");
	for (int i = 0; i < SCALAR_COUNT; i++)
		bytes_printf(text, ", %s v%d", type_names[variable_types[i]], i);
	bytes_printf(text, ") {\nglobal uint *p = a; uint sum = 0;");
	if (inner)
		bytes_printf(text, " global uint *b = (global uint *)s.b;");
	for (int i = SCALAR_COUNT; i < VARIABLE_COUNT; i++)
		bytes_printf(text, " %s v%d = %d;", type_names[variable_types[i]], i, i);
	bytes_printf(text, "\n");
	print(body, text);
	bytes_printf(text, "}\n");
}

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tree->parts); i++)
		tree_free(tree->parts[i]);
	tree_free(tree->next);
	free(tree);
}
