/* SPDX-License-Identifier: MIT */
/*
 * Compiling for devices. Every input becomes 64-bit SPIR, LLVM's portable IR,
 * and the SPIR and PTX targets and the analysis all start from that one module.
 */
#ifndef SNUCLC_COMPILE_H
#define SNUCLC_COMPILE_H

#include "base/bytes.h"
#include "module.h"

#define MAX_INPUTS 256
#define MAX_TARGETS 32
#define EXACT_DIVISION_OPTION "-cl-fp32-correctly-rounded-divide-sqrt"

struct input {
	/* NULL for SPIR-V that the library sent. */
	const char *path;
	struct slice text;
};

struct compilation {
	struct input inputs[MAX_INPUTS];
	unsigned int input_count;
	/* For clang; ends with NULL. */
	const char *const *options;
	/* What follows -O. */
	char optimization;
	bool exact_division;
	/* A program file gets code for parts too, where that can be made. */
	bool with_parts;
	/* NULL for the usual places; empty for none. */
	const char *libdevice;
	/* Of all inputs, linked. */
	struct slice bitcode;
};

/* inputs.c */
bool is_spirv(const struct input *input);
bool is_cxx(const struct input *input);
/* Fills in the bitcode. Like all below, it ends snuclc with a message if it fails. */
void inputs_link(struct compilation *compilation);
/* These three take one input. An object is for inputs_link(), and fits spir and ptx. */
struct slice emit_object(struct compilation *compilation);
struct slice emit_spirv(const struct compilation *compilation);
struct slice emit_amd(const struct compilation *compilation, const char *processor);
/* Of a checked module. Empty if our tools cannot write it back. */
struct slice spirv_for_parts(struct slice original);

/* parts.c: in any context. False if an id function has a body or another type; drop the module then. */
bool parts_rewrite(LLVMModuleRef module);

/*
 * id_variables.c: in any context, for a module that was read with its ids disguised. The calls
 * are OpenCL C's unless it is to become SPIR-V again. False if a variable is used in another way.
 */
bool id_variables_lower(LLVMModuleRef module, bool for_spirv);

/* lower.c: turns the built-ins that LLVM has instructions for into those. */
void lower_built_ins(LLVMModuleRef module);

/* spir.c, ptx.c */
struct slice emit_spir(const struct compilation *compilation);
struct slice emit_ptx(const struct compilation *compilation);

/* signatures.c: in the form of program/kernels.h. */
void signatures_write(LLVMModuleRef module, struct bytes *list);

/* targets.c */
bool is_target(const char *name);
struct slice emit_code(const struct compilation *compilation, const char *target);
/* A program file with code for each of @targets, which end with NULL. */
struct slice emit_program(const struct compilation *compilation, const char *const *targets);

#endif
