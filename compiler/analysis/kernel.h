/* SPDX-License-Identifier: MIT */
/* The analysis of one kernel, from flattened IR to the accesses of each argument. */
#ifndef SNUCLC_KERNEL_H
#define SNUCLC_KERNEL_H

#include <llvm-c/Target.h>
#include <stdio.h>

#include "bypass.h"
#include "flow.h"
#include "module.h"

/* A set of origins has a bit for each buffer argument, and these two. */
#define KERNEL_MAX_BUFFERS 62
/* Private, local or program-scope memory, or none. */
#define ORIGIN_ELSEWHERE ((uint64_t)1 << 62)
/* Loaded from memory, made from an integer, or returned by a call. */
#define ORIGIN_ANYWHERE ((uint64_t)1 << 63)

#define ARGUMENT_MAX_ACCESSES 4096
#define MAX_MERGE_WIDTH 8
#define ANY_ACCESS (ACCESS_READ | ACCESS_WRITE)

struct access {
	struct access *next;
	unsigned int flags, line;
	struct block *block;
	/* In bytes. */
	struct expr *offset, *size;
	/* It happens only if @guard holds. */
	struct expr *guard;
	/* If it runs, it writes every one of these bytes of this very argument. */
	bool writes_all;
	/* Those bytes are written whenever this holds; NULL if that is never proven. */
	struct expr *certain_guard;
};

struct argument {
	const char *name;
	/* Of an inner pointer. */
	struct inner_pointer place;
	/* A buffer, an image or a pipe. */
	bool is_memory;
	/* Its bit in a set of origins; 0 unless it is a buffer. */
	uint64_t origin;
	/* What the language allows. */
	unsigned int possible;
	/* What may happen to any of its bytes, and the first reason for that. */
	unsigned int whole;
	const char *whole_reason;
	unsigned int whole_line;
	struct access *accesses, *last_access;
	unsigned int access_count;
	/* By a commutative atomic, and in any other way. */
	bool combined, touched_plainly;
};

enum manner_kind {
	MANNER_PLAIN,
	/* A load or store that is volatile or atomic. */
	MANNER_VOLATILE,
	/* A commutative integer atomic. */
	MANNER_COMBINING,
	/* Any other atomic. */
	MANNER_ORDERED,
};

struct manner {
	enum manner_kind kind;
	/* Of an atomic, for a person to read. */
	const char *name;
	/* Its width is 0 if it is not known. */
	struct merger merger;
	/* To that width, within the argument. */
	bool aligned;
	/* It sees what other groups write meanwhile, and changes nothing. */
	bool polls;
};

/* What the first parameter of a built-in points to. All 0 if that is not known. */
struct pointee {
	/* As it is mangled; 'D' for half. */
	char code;
	unsigned int scalar_size, lanes;
	/* The parameters that follow. */
	const char *rest;
};

/* What is known of one LLVM value. */
struct value {
	/* An integer, or a pointer's offset in bytes. */
	struct expr *number;
	/* For a pointer: what it may point into, and which of those it does, as a bit's number. */
	uint64_t origins;
	struct expr *base;
	/* If it is an inner pointer, or one of several: the origins that it starts at. */
	uint64_t inner_origins;
	/* For a pointer into a structure passed by value and never changed: the index + 1. */
	unsigned int structure;
	bool overflow_undefined;
	/* Those of the number's three lowest bits that may be set. */
	uint8_t low_bits;
	/* It polls global memory; it has any other effect than a store to private or local memory. */
	bool polls, changes_memory;
};

struct kernel {
	LLVMValueRef function;
	LLVMTargetDataRef layout;
	unsigned int pointer_bits;
	struct flow flow;
	struct record_map values;
	/* The function's parameters, and then its inner pointers. */
	struct argument *arguments;
	unsigned int parameter_count, argument_count, buffer_count;
	struct kernel_conduct conduct;
	/* It is wrapped in a loop that is followed only for launches that have one round. */
	bool is_wrapped;
	/* Where translation has got to. */
	struct block *block;
	LLVMValueRef instruction;
	/* If that calls a built-in that writes: the size of a scalar, or 0 if it is not known. */
	unsigned int stored_scalar;
	unsigned int line;
};

/* kernel.c */
struct kernel *kernel_analyze(LLVMValueRef function);

/* inner.c */
void inner_pointers_find(struct kernel *kernel);
/* Of a value that has inner origins. */
struct expr *inner_pointer_base(struct kernel *kernel, LLVMValueRef word);
/* One that is only stored or compared need not point anywhere. */
void inner_pointers_drop_idle(struct kernel *kernel);

/* lookups.c */
void lookups_note(struct kernel *kernel, LLVMValueRef load, struct expr *value);
/* Only then may tables bound its accesses. What is written must not depend on who knows them. */
bool lookups_may_serve(const struct argument *argument);

/* origins.c */
void origins_find(struct kernel *kernel);
uint64_t origins_of(struct kernel *kernel, LLVMValueRef pointer);
/* Whether the result points into what the operands do. */
bool passes_pointers_on(LLVMValueRef instruction);

/* values.c */
void values_find_undefined_overflow(struct kernel *kernel);
void values_translate(struct kernel *kernel, LLVMValueRef instruction);
/* Of an integer or a pointer. */
struct expr *number_of(struct kernel *kernel, LLVMValueRef value);
struct expr *base_of(struct kernel *kernel, LLVMValueRef pointer);
struct expr *unknown_here(struct kernel *kernel, unsigned int bits, const char *origin);

/* conditions.c */
void conditions_enter_block(struct kernel *kernel);
/* When the edge is taken, given that @dominator runs. */
struct expr *edge_condition(struct kernel *kernel, const struct block *dominator,
			    const struct block *from, const struct block *to);
/* When @block runs, given that @dominator does. */
struct expr *path_condition(const struct block *dominator, const struct block *block);
/* The value that @phi takes from the edges that are not back edges. */
struct expr *merge_entries(struct kernel *kernel, LLVMValueRef phi,
			   struct expr *(*part)(struct kernel *kernel, LLVMValueRef value));
void conditions_find_certain(struct kernel *kernel, struct argument *argument);

/* loops.c */
void loop_solve(struct kernel *kernel, struct loop *loop);
/* The value that @phi, of the loop's header, takes from the back edges. */
struct expr *loop_next_value(struct kernel *kernel, const struct loop *loop, LLVMValueRef phi);
/*
 * Takes @held to have been true in every round so far of @loop and those around
 * it, so that what advances under it does so each round. NULL takes that back.
 */
void loops_assume(const struct loop *loop, const struct expr *held);

/* ranges.c: bounds the variables that are still unsolved. The loop goes round only if @repeats. */
void ranges_find(struct kernel *kernel, const struct loop *loop, struct expr *repeats);

/* accesses.c */
void accesses_collect(struct kernel *kernel, LLVMValueRef instruction);
void access_add(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags, struct expr *skip,
		struct expr *size, bool writes_all);
/* A NULL @pointer stands for all global memory. */
void access_whole(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags,
		  const char *reason);
void argument_give_up(struct argument *argument, unsigned int flags, const char *reason,
		      unsigned int line);
/* Whether a driver has to store all of @value. */
bool is_fully_defined(LLVMValueRef value);

/* builtins.c */
/* NULL if the call's result is not modelled. */
struct expr *builtin_result(struct kernel *kernel, LLVMValueRef ir);
/* @is_known: from calls_judge(). */
void builtin_accesses(struct kernel *kernel, LLVMValueRef ir, bool is_known);
struct pointee first_pointee(const char *parameters);

/* conduct.c */
/* Of the current instruction. */
void conduct_note_access(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags);
/* The first obstacle is kept. */
void conduct_obstruct(struct kernel *kernel, const char *text, unsigned int line);
void conduct_conclude(struct kernel *kernel);
void conduct_write(const struct kernel *kernel, struct format_writer *writer);

/* manners.c: of the current instruction's access through @pointer. */
struct manner manner_of(struct kernel *kernel, LLVMValueRef pointer);

/* alignment.c */
void alignment_find(struct kernel *kernel);
/* Of an integer, or of a pointer's offset. @width is 1, 2, 4 or 8. */
bool is_multiple_of(struct kernel *kernel, LLVMValueRef value, unsigned int width);

/*
 * calls.c: makes an obstacle of @call, unless it is known to be harmless. Returns whether
 * it is a built-in that touches no global memory but what its operands point to.
 */
bool calls_judge(struct kernel *kernel, LLVMValueRef call);

/* spins.c: the poll in a loop that only waits for another group, or NULL. */
LLVMValueRef spins_find(struct kernel *kernel);

/* scopes.c */
void kernel_write(struct kernel *kernel, struct format_writer *writer);

/* explain.c */
void kernel_explain(const struct kernel *kernel, FILE *out);
/* Adds a line for each argument that is not bounded. */
void kernel_note_limits(const struct kernel *kernel, struct scratch_text *notes);

static inline struct value *value_of(struct kernel *kernel, LLVMValueRef value)
{
	return record_of(&kernel->values, value, sizeof(struct value));
}

static inline struct expr *byte_count(const struct kernel *kernel, uint64_t bytes)
{
	return expr_constant(kernel->pointer_bits, bytes);
}

/* Of a lane, if @type is a vector. */
static inline uint64_t scalar_size(const struct kernel *kernel, LLVMTypeRef type)
{
	return LLVMStoreSizeOfType(kernel->layout, LLVMGetTypeKind(type) == LLVMVectorTypeKind ?
							   LLVMGetElementType(type) :
							   type);
}

static inline struct expr *base_constant(uint64_t origin)
{
	return expr_constant(8, __builtin_ctzll(origin));
}

static inline bool may_be_global(LLVMValueRef pointer)
{
	unsigned int space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));

	return space != SPACE_PRIVATE && space != SPACE_LOCAL;
}

static inline bool is_one_buffer(uint64_t origins)
{
	return origins && origins < ORIGIN_ELSEWHERE && !(origins & (origins - 1));
}

#endif
