/* SPDX-License-Identifier: MIT */
/*
 * What the library and snuclc say to each other. Numbers are little-endian; a
 * string is a u32 size, that many bytes, and a NUL.
 *
 * inquiry:  ANALYSIS_INQUIRY_MAGIC, u32 version, and to its end the units that are linked
 * unit:     u8 address bits, u8 little-endian, u8 images; strings: device version, C version,
 *           extensions, features, the survey's report, options, source;
 *           u32 count of { string name, string text }
 * result:   ANALYSIS_RESULT_MAGIC, u32 version, u32 count of kernels, a string of notes if there
 *           are any, SHA-256 of all before it
 * kernel:   string name, u32 count of arguments, u8 count of { u32 argument, u32 byte } for its
 *           inner pointers, an argument for each of both, its conduct; version 1 has only the
 *           name and the arguments
 * argument: u8 ACCESS_* flags that hold for the whole buffer, u32 count of scopes
 * scope:    u8 certain, u16 guard, u16 count of nodes, u16 count of accesses
 * node:     u8 op, u8 bits, u8 flags, u16 for each operand, u64 immediate if the op has one
 * access:   u8 ACCESS_* flags, u16 offset, u16 size
 * conduct:  u8 CONDUCT_* flags, a cause, and for each argument
 *           { u8 combination, u8 width, u32 line of its first write, a cause }
 * cause:    a string, which is empty if there is none; u32 line
 *
 * A count is followed by its items; a scope has both counts first.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_FORMAT_H
#define SNUCL_PROGRAM_ANALYSIS_FORMAT_H

#include <endian.h>

#include "base/byte_set.h"
#include "program/analysis/analysis.h"
#include "program/analysis/conduct.h"
#include "program/bundle/scratch.h"

#define ANALYSIS_INQUIRY_MAGIC "SnuCLinq"
#define ANALYSIS_RESULT_MAGIC "SnuCLana"
#define ANALYSIS_MAGIC_SIZE 8
#define ANALYSIS_VERSION 2
/* Program binaries hold results of every version from this one on. */
#define ANALYSIS_OLDEST_VERSION 1

#define ANALYSIS_MAX_BYTES (64 * MiB)
#define SCOPE_MAX_NODES 384
#define SCOPE_MAX_ACCESSES 64
/* Over all its scopes; this bounds the work at each launch. */
#define ARGUMENT_MAX_NODES 8192
#define CAUSE_MAX_BYTES 255

#define CONDUCT_PRINTS 0x01
#define CONDUCT_HAS_VARIABLES 0x02
#define CONDUCT_SPINS 0x04
#define CONDUCT_FOLLOWS_POINTERS 0x08
#define CONDUCT_OBSTACLES 0x0f
#define CONDUCT_IS_BRIEF 0x10

/* The stored numbers of these are part of the format. */
enum node_op {
	OP_UNKNOWN,
	OP_WORK_DIM,
	OP_CONSTANT,
	/* The immediate is the argument's index << 32 | a byte offset into it. */
	OP_ARGUMENT,
	/* The immediate is the dimension. */
	OP_GLOBAL_ID,
	OP_LOCAL_ID,
	OP_GROUP_ID,
	OP_GLOBAL_SIZE,
	OP_GLOBAL_OFFSET,
	OP_LOCAL_SIZE,
	OP_ENQUEUED_LOCAL_SIZE,
	OP_GROUP_COUNT,

	OP_EXTEND,
	OP_TRUNCATE,
	/* Any value between the operand and 0. */
	OP_TOWARD_ZERO,

	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_MULTIPLY_24,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_MIN,
	OP_MAX,
	OP_EQUAL,
	OP_LESS,
	/* One value, of which both operands are true descriptions. */
	OP_BOTH,

	OP_SELECT,
	OP_CLAMP,
	/*
	 * How often a loop has gone round, given that it does so only while
	 * start + step * rounds has not passed a limit. The operands are these
	 * three; the immediate is the width at which the counter wraps.
	 */
	OP_ROUNDS,
	/* Since version 2: the aligned integer at the operand's offset in the immediate's argument. */
	OP_LOOKUP,
	OP_COUNT
};

/* Operands are signed. For add, subtract and multiply: overflow is undefined. */
#define NODE_SIGNED 0x01
/* The rest describe OP_ROUNDS. Without one of the first two, it goes on while unequal. */
#define NODE_WHILE_BELOW 0x02
#define NODE_WHILE_ABOVE 0x04
#define NODE_OR_EQUAL 0x08
#define NODE_COUNTER_SIGNED 0x10
/* In a certain scope, on a count of rounds: the accesses happen in each of them. */
#define NODE_EVERY_ROUND 0x20

/* An integer that a work-item computes. Operands are earlier nodes of the same scope. */
struct scope_node {
	uint8_t op, bits, flags;
	uint16_t operands[3];
	uint64_t immediate;
};

/* Of an OP_ARGUMENT or an OP_LOOKUP. */
static inline uint64_t node_argument(const struct scope_node *node)
{
	return node->op == OP_ARGUMENT ? node->immediate >> 32 : node->immediate;
}

struct scope_access {
	uint8_t flags;
	uint16_t offset, size;
};

/* Accesses that happen only if the guard is 1; if certain, writes that happen whenever it is. */
struct scope {
	bool certain;
	uint16_t guard, node_count, access_count;
	struct scope_node *nodes;
	struct scope_access *accesses;
};

struct argument_analysis {
	uint8_t whole;
	uint32_t scope_count;
	struct scope *scopes;
};

struct kernel_analysis {
	const char *name;
	uint32_t argument_count, inner_count;
	struct inner_pointer *inner_pointers;
	/* For both. */
	struct argument_analysis *arguments;
	/* NULL in version 1. */
	struct kernel_conduct *conduct;
};

static inline unsigned int op_operand_count(enum node_op op)
{
	if (op == OP_LOOKUP)
		return 1;
	return (op >= OP_EXTEND) + (op >= OP_ADD) + (op >= OP_SELECT);
}

static inline bool op_has_immediate(enum node_op op)
{
	return (op >= OP_CONSTANT && op < OP_EXTEND) || op == OP_ROUNDS || op == OP_LOOKUP;
}

/* Causes are printed on a terminal, within a line. */
static inline bool is_fit_for_cause(char c)
{
	return (unsigned char)c >= ' ' && c != '\x7f';
}

struct format_writer {
	struct scratch *scratch;
	struct scratch_text text;
};

/* Reading anything malformed abandons the scratch with -EINVAL. */
struct format_reader {
	struct scratch *scratch;
	struct slice rest;
};

void format_put_header(struct format_writer *writer, const char *magic);
void format_put_number(struct format_writer *writer, uint64_t number, size_t size);
void format_put_string(struct format_writer *writer, struct slice string);

void format_require(struct format_reader *reader, bool condition);
/* Returns the version. */
uint32_t format_get_header(struct format_reader *reader, const char *magic, uint32_t oldest);
uint64_t format_get_number(struct format_reader *reader, size_t size);
/* A u32 count of items that take at least @item_size bytes each. */
uint32_t format_get_count(struct format_reader *reader, size_t item_size);
struct slice format_get_string(struct format_reader *reader);

#endif
