// SPDX-License-Identifier: MIT
/* SPIR for PoCL, which links its own built-ins and optimises for the node's processor. */
#include "compile.h"

#define MAX_FORWARDED 8
#define WAIT_FOR_PRIVATE_EVENTS "_Z17wait_group_eventsiP9ocl_event"

/* The name under which PoCL has what it lacks under this one, or NULL. */
static const char *substitute_for(const char *mangled)
{
	const char *parameters, *name = demangle(mangled, &parameters);
	char *global;

	if (!parameters)
		return NULL;
	if (!strncmp(name, "half_", strlen("half_"))) {
		name += strlen("half_");
		if (!strcmp(name, "divide") || !strcmp(name, "recip"))
			name = scratch_format(&heap, "native_%s", name);
		return scratch_format(&heap, "_Z%zu%s%s", strlen(name), name, parameters);
	}
	/* PoCL 3.1 has a generic one, which calls a function that it lacks. */
	if (!strcmp(name, "wait_group_events"))
		return strstr(parameters, "PU3AS4") ? WAIT_FOR_PRIVATE_EVENTS : NULL;
	/* A CPU has one address space, so the version for global memory serves any pointer. */
	if (!strstr(parameters, "PU3AS4"))
		return NULL;
	global = scratch_string(&heap, slice_of(mangled));
	strstr(global, "PU3AS4")[strlen("PU3AS")] = '1';
	return global;
}

static void forward(LLVMBuilderRef builder, LLVMValueRef function, const char *name)
{
	LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
	LLVMTypeRef types[MAX_FORWARDED], type;
	enum address_space space = strstr(name, "PU3AS1") ? SPACE_GLOBAL : SPACE_PRIVATE;
	unsigned int count = LLVMCountParams(function);
	LLVMValueRef values[MAX_FORWARDED], callee, call;

	if (count > MAX_FORWARDED)
		return;
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
	for (unsigned int i = 0; i < count; i++) {
		values[i] = LLVMGetParam(function, i);
		if (is_pointer(values[i]))
			values[i] =
				LLVMBuildPointerCast(builder, values[i], pointer_type(space), "");
		types[i] = LLVMTypeOf(values[i]);
	}
	type = LLVMFunctionType(result, types, count, false);
	callee = function_named(LLVMGetGlobalParent(function), name, type);
	call = LLVMBuildCall2(builder, type, callee, values, count, "");
	LLVMSetFunctionCallConv(callee, LLVMSPIRFUNCCallConv);
	LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
	LLVMBuildRet(builder, result == LLVMVoidType() ? NULL : call);
	LLVMSetLinkage(function, LLVMInternalLinkage);
}

struct slice emit_spir(const struct compilation *compilation)
{
	LLVMModuleRef module = module_read(compilation->bitcode);
	LLVMBuilderRef builder = LLVMCreateBuilder();

	lower_built_ins(module);
	for_each_function(function, module)
		if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
		    substitute_for(name_of(function)))
			forward(builder, function, substitute_for(name_of(function)));
	LLVMDisposeBuilder(builder);
	module_inline_all(module);
	/* PoCL forms its loops over work-items first, and keeps a copy of each variable for each. */
	module_run_passes(module, "function(sroa,early-cse,instsimplify,simplifycfg),globaldce",
			  NULL);
	return module_write(module);
}
