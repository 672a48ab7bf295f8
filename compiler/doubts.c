// SPDX-License-Identifier: MIT
#include "doubts.h"

#include <ctype.h>

#include "module.h"

struct own_name *own_name_find(struct own_name *names, const char *text)
{
	while (names && strcmp(names->text, text) != 0)
		names = names->next;
	return names;
}

bool has_built_in_mark(LLVMValueRef function)
{
	return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
					   attribute_kind(BUILT_IN_MARK));
}

/* Leaves out the numbers of attributes and metadata, which depend on the rest of the module. */
static const char *listing(LLVMValueRef function)
{
	char *printed = LLVMPrintValueToString(function), *text, *to;

	to = text = scratch_string(&heap, slice_of(strstr(printed, "define ") ?: printed));
	LLVMDisposeMessage(printed);
	for (const char *from = text; *from; from++)
		if (!isdigit((unsigned char)*from) || to == text || !strchr("#!", to[-1]))
			*to++ = *from;
	*to = '\0';
	return text;
}

/* They are printed before the first function. */
static const char *types_and_variables(LLVMModuleRef module)
{
	char *printed = LLVMPrintModuleToString(module);
	const char *end = strstr(printed, "\n; Function Attrs:") ?: strchr(printed, '\0');
	const char *text = scratch_string(&heap, slice_between(printed, end));

	LLVMDisposeMessage(printed);
	return text;
}

static const char *doubt_of_definition(const char *name)
{
	return scratch_format(&heap, "a driver may call its own %s, or the program's", name);
}

/* NULL if every driver that chooses @callee means what we do. */
static const char *doubt_of_callee(LLVMValueRef callee, struct own_name *names)
{
	const char *parameters, *text = demangle(name_of(callee), &parameters);
	const struct own_name *name = own_name_find(names, text);

	if (!name || has_built_in_mark(callee))
		return NULL;
	if (LLVMIsDeclaration(callee))
		return scratch_format(&heap, "the kernel calls a %s that is defined elsewhere",
				      text);
	return name->stands_alone ? doubt_of_definition(text) : NULL;
}

/* A driver may take either body, also for the calls within its other built-ins. */
static const char *doubt_of_redefinitions(LLVMModuleRef marked, struct own_name *names)
{
	for_each_function(function, marked) {
		const char *parameters, *text = demangle(name_of(function), &parameters);

		if (!LLVMIsDeclaration(function) && has_built_in_mark(function) &&
		    own_name_find(names, text))
			return doubt_of_definition(text);
	}
	return NULL;
}

static const char *doubt_of_calls(LLVMValueRef function, struct own_name *names)
{
	const char *doubt = NULL;

	for (LLVMValueRef at = first_in_function(function); at && !doubt; at = next_in_function(at))
		if (LLVMIsACallInst(at) && LLVMIsAFunction(LLVMGetCalledValue(at)))
			doubt = doubt_of_callee(LLVMGetCalledValue(at), names);
	return doubt;
}

static const char *doubt_of_readings(const struct own_name *names)
{
	struct scratch_text text = { 0 };

	scratch_puts(&heap, &text, "drivers differ on whether the program hides the built-in ");
	for (; names; names = names->next)
		scratch_puts(&heap, &text,
			     scratch_format(&heap, names->next ? "%s or " : "%s", names->text));
	return text.bytes;
}

static void add_doubt(LLVMValueRef function, const char *doubt)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);

	LLVMPositionBuilderBefore(builder,
				  LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)));
	LLVMBuildCall2(
		builder, type,
		function_named(module, scratch_format(&heap, DOUBT_PREFIX "%s", doubt), type), NULL,
		0, "");
	LLVMDisposeBuilder(builder);
}

struct slice doubts_add(struct slice overloading, struct slice hiding, struct own_name *names)
{
	/* In one context, the second module's structures would be renamed. */
	LLVMModuleRef module = module_read_apart(hiding.size ? hiding : overloading);
	LLVMModuleRef marked = module_read_apart(overloading);
	const char *of_all = doubt_of_redefinitions(marked, names);
	struct slice bitcode;

	if (!of_all && strcmp(types_and_variables(module), types_and_variables(marked)) != 0)
		of_all = doubt_of_readings(names);
	for_each_function(function, module) {
		LLVMValueRef twin = LLVMGetNamedFunction(marked, name_of(function));
		const char *doubt = of_all;

		if (LLVMIsDeclaration(function))
			continue;
		if (!doubt && twin)
			doubt = doubt_of_calls(twin, names);
		if (!doubt && (!twin || strcmp(listing(function), listing(twin)) != 0))
			doubt = doubt_of_readings(names);
		if (doubt)
			add_doubt(function, doubt);
	}
	bitcode = module_write(module);
	module_dispose_apart(module);
	module_dispose_apart(marked);
	return bitcode;
}
