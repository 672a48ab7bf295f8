/* SPDX-License-Identifier: MIT */
/*
 * Random kernels, as trees that can be printed as OpenCL C and run one
 * work-item at a time. Each takes (a, b, data, v0, v1, v2), and has the
 * variables v3 to v9 and a pointer p, which moves about in a and b.
 */
#ifndef SNUCL_TESTS_COMPILER_RANDOM_KERNEL_H
#define SNUCL_TESTS_COMPILER_RANDOM_KERNEL_H

#include "bench.h"

#define BUFFER_COUNT 2
#define SCALAR_COUNT 3
#define VARIABLE_COUNT 10
/* As a pointer's number, after those of a and b. */
#define MOVING_POINTER BUFFER_COUNT
#define MODEL_BUFFER_SIZE 16384
#define INNER_BYTE 8

enum type {
	INT,
	UINT,
	LONG,
	ULONG,
	CHAR,
	UCHAR,
	SHORT,
	USHORT,
	TYPE_COUNT
};

enum kind {
	/* Expressions. Operands have the type of the first, as C's own conversions are not modelled. */
	CONSTANT,
	VARIABLE,
	GLOBAL_ID,
	LOCAL_ID,
	GROUP_ID,
	GLOBAL_SIZE,
	LOCAL_SIZE,
	GROUP_COUNT,
	GLOBAL_OFFSET,
	LOADED,
	CAST,
	ABS,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	REMAINDER,
	SHIFT_LEFT,
	SHIFT_RIGHT,
	AND,
	OR,
	XOR,
	MIN,
	MAX,
	MUL24,
	CLAMP,
	CHOICE,
	LESS,
	AT_MOST,
	GREATER,
	AT_LEAST,
	UNEQUAL,
	EQUAL,
	BOTH,
	EITHER,
	NOT,

	/* Statements */
	ASSIGN,
	POINT,
	LOAD,
	STORE,
	ATOMIC,
	VECTOR_LOAD,
	VECTOR_STORE,
	BYTE_STORE,
	IF,
	SWITCH,
	FOR,
	DO,
	BREAK,
	CONTINUE,
	RETURN,
	KIND_COUNT
};

struct tree {
	enum kind kind;
	enum type type;
	/* A constant, a dimension, or the number of a variable or a pointer. */
	int64_t number;
	struct tree *parts[4];
	/* The following statement. */
	struct tree *next;
};

enum family {
	/* Any statements, or walks over arrays. */
	GENERAL,
	/* Loops in which a row and an index advance under a test. */
	PIXEL_WALKS,
	/* Loops whose course the source fixes. */
	FIXED_LOOPS,
};

extern const enum type variable_types[VARIABLE_COUNT];

/* random_kernel.c */
struct tree *tree_generate(uint64_t *random, enum family family);
/* If @inner, the second argument is a structure, and b is INNER_BYTE bytes into it. */
void tree_print(const struct tree *body, const char *name, bool inner, struct bytes *text);
void tree_free(struct tree *tree);

/* random_run.c */
struct observation {
	bool read[BUFFER_COUNT][MODEL_BUFFER_SIZE], written[BUFFER_COUNT][MODEL_BUFFER_SIZE];
};

/*
 * Runs the groups that @geometry names, which must have a local size. False if
 * the launch is undefined in OpenCL C, or very long. a and b point @starts
 * bytes into their buffers. Nothing outside the buffers is recorded.
 */
bool tree_run(const struct tree *body, const struct launch_geometry *geometry,
	      const int64_t scalars[SCALAR_COUNT], const uint64_t starts[BUFFER_COUNT],
	      struct observation *observation);

#endif
