/* SPDX-License-Identifier: MIT */
#ifndef SNUCLC_SUPPORT_H
#define SNUCLC_SUPPORT_H

#include <llvm-c/Core.h>

#include "program/bundle/scratch.h"

/* snuclc is short-lived, and frees nothing before it exits. */
extern struct scratch heap;

/* A failure of snuclc itself rather than of the program. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1, 2);
/* The result ends in NUL. */
struct slice read_all(int fd, size_t limit, const char *what);
struct slice read_file(const char *path, size_t limit);
/* @patterns are a shell's, and end with NULL. */
bool matches_any(const char *name, const char *const *patterns);

/* Attaches a record to each of LLVM's objects. Starts zeroed. */
struct record_map {
	struct record_slot *slots;
	size_t capacity, count;
};

/* The record is zeroed at first use, and never moves. */
void *record_of(struct record_map *map, const void *key, size_t size);

static inline const char *name_of(LLVMValueRef value)
{
	size_t size;

	return LLVMGetValueName2(value, &size);
}

static inline bool is_pointer(LLVMValueRef value)
{
	return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

/* 0 for anything but an integer of up to 64 bits. */
static inline unsigned int integer_bits(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64 ?
		       LLVMGetIntTypeWidth(type) :
		       0;
}

static inline LLVMValueRef first_instruction_from(LLVMBasicBlockRef block)
{
	return block ? LLVMGetFirstInstruction(block) : NULL;
}

/* In the order in which they are printed. */
static inline LLVMValueRef next_in_function(LLVMValueRef instruction)
{
	return LLVMGetNextInstruction(instruction) ?:
						     first_instruction_from(
							     LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction)));
}

static inline LLVMValueRef first_in_function(LLVMValueRef function)
{
	return first_instruction_from(LLVMGetFirstBasicBlock(function));
}

#endif
