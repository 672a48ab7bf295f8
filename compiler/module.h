/* SPDX-License-Identifier: MIT */
/* Reading, writing and reshaping LLVM's modules, in its global context unless said. */
#ifndef SNUCLC_MODULE_H
#define SNUCLC_MODULE_H

#include <llvm-c/TargetMachine.h>

#include "support.h"

/* As SPIR numbers them. */
enum address_space {
	SPACE_PRIVATE,
	SPACE_GLOBAL,
	SPACE_CONSTANT,
	SPACE_LOCAL,
	SPACE_GENERIC,
};

/* Named metadata: the module has code from DPC++. */
#define DPCPP_NOTE "snuclc.dpcpp"

#define for_each_function(function, module)                                  \
	for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
	     (function) = LLVMGetNextFunction(function))

/* Once, before anything else. */
void modules_start(void);

LLVMMemoryBufferRef buffer_of(struct slice bytes);
/* Frees @buffer. */
struct slice buffer_take(LLVMMemoryBufferRef buffer);
LLVMModuleRef module_read(struct slice bitcode);
/* In a context of its own, which takes typed pointers too. */
LLVMModuleRef module_read_apart(struct slice bitcode);
void module_dispose_apart(LLVMModuleRef module);
struct slice module_write(LLVMModuleRef module);
/* Consumes @other. */
void module_link(LLVMModuleRef module, LLVMModuleRef other);
/* @machine may be NULL. */
void module_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine);

/* flatten.c */
/* Inlines calls and turns variables into values, with no pass that exploits undefined behaviour. */
void module_flatten(LLVMModuleRef module);
/* Leaves only the kernels, and what is too large to inline into them. */
void module_inline_all(LLVMModuleRef module);

/* Whether @value is its first operand, a pointer, cast or moved by a constant number of @bytes. */
bool is_fixed_step(LLVMTargetDataRef layout, LLVMValueRef value, uint64_t *bytes);
/* Declares it if need be. */
LLVMValueRef function_named(LLVMModuleRef module, const char *name, LLVMTypeRef type);
/* One entry of a list that is attached to a kernel, such as "reqd_work_group_size", or NULL. */
LLVMValueRef function_note(LLVMValueRef function, const char *list, unsigned int index);
/* The same for a list of texts, such as "kernel_arg_type"; empty if there is none. */
const char *argument_note(LLVMValueRef function, const char *list, unsigned int index);
/* From a name such as _Z3minii or _ZL3minii: "min" and "ii". The latter is NULL if it is not mangled. */
const char *demangle(const char *mangled, const char **parameters);

static inline bool is_kernel(LLVMValueRef function)
{
	return !LLVMIsDeclaration(function) &&
	       LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

static inline LLVMTypeRef pointer_type(enum address_space space)
{
	return LLVMPointerTypeInContext(LLVMGetGlobalContext(), space);
}

static inline unsigned int attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline LLVMAttributeRef attribute(const char *name, uint64_t value)
{
	return LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value);
}

#endif
