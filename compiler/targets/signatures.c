// SPDX-License-Identifier: MIT
/* Describes each kernel's arguments, which a driver cannot tell from PTX. */
#include <CL/cl.h>
#include <llvm-c/Target.h>

#include "compile.h"
#include "program/kernels.h"

static uint64_t type_qualifiers(const char *text)
{
	return (strstr(text, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
	       (strstr(text, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
	       (strstr(text, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0) |
	       (strstr(text, "pipe") ? CL_KERNEL_ARG_TYPE_PIPE : 0);
}

static uint32_t access_qualifier(const char *text)
{
	if (!strcmp(text, "read_only"))
		return CL_KERNEL_ARG_ACCESS_READ_ONLY;
	if (!strcmp(text, "write_only"))
		return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
	return strcmp(text, "read_write") ? CL_KERNEL_ARG_ACCESS_NONE :
					    CL_KERNEL_ARG_ACCESS_READ_WRITE;
}

static uint32_t value_size(LLVMValueRef function, unsigned int index)
{
	LLVMAttributeRef copied =
		LLVMGetEnumAttributeAtIndex(function, index + 1, attribute_kind("byval"));

	return LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)),
				 copied ? LLVMGetTypeAttributeValue(copied) :
					  LLVMTypeOf(LLVMGetParam(function, index)));
}

static struct argument_traits traits_of(LLVMValueRef function, unsigned int index)
{
	const char *type = argument_note(function, "kernel_arg_base_type", index);
	LLVMValueRef parameter = LLVMGetParam(function, index);
	unsigned int space = is_pointer(parameter) ?
				     LLVMGetPointerAddressSpace(LLVMTypeOf(parameter)) :
				     SPACE_PRIVATE;
	struct argument_traits traits = {
		.address = CL_KERNEL_ARG_ADDRESS_PRIVATE,
		.access =
			access_qualifier(argument_note(function, "kernel_arg_access_qual", index)),
		.type_qualifiers =
			type_qualifiers(argument_note(function, "kernel_arg_type_qual", index)),
	};

	if (traits.type_qualifiers & CL_KERNEL_ARG_TYPE_PIPE || !strcmp(type, "queue_t")) {
		traits.kind = ARGUMENT_UNSUPPORTED;
	} else if (!strcmp(type, "sampler_t")) {
		traits.kind = ARGUMENT_SAMPLER;
	} else if (traits.access != CL_KERNEL_ARG_ACCESS_NONE) {
		traits.kind = ARGUMENT_IMAGE;
		traits.address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
	} else if (space == SPACE_PRIVATE) {
		traits.kind = ARGUMENT_VALUE;
		traits.min_size = traits.max_size = value_size(function, index);
	} else if (space == SPACE_LOCAL) {
		traits.kind = ARGUMENT_LOCAL;
		traits.address = CL_KERNEL_ARG_ADDRESS_LOCAL;
	} else {
		traits.kind = ARGUMENT_BUFFER;
		traits.address = space == SPACE_CONSTANT ? CL_KERNEL_ARG_ADDRESS_CONSTANT :
							   CL_KERNEL_ARG_ADDRESS_GLOBAL;
	}
	return traits;
}

void signatures_write(LLVMModuleRef module, struct bytes *list)
{
	for_each_function(function, module) {
		struct kernel_info kernel = { .limits.argument_count = LLVMCountParams(function),
					      .name = name_of(function),
					      .attributes = "" };

		if (!is_kernel(function))
			continue;
		for (unsigned int i = 0; i < 3; i++) {
			LLVMValueRef size = function_note(function, "reqd_work_group_size", i);

			kernel.limits.required_size[i] = size ? LLVMConstIntGetZExtValue(size) : 0;
		}
		put_kernel_info(list, &kernel);
		for (unsigned int i = 0; i < kernel.limits.argument_count; i++)
			put_argument_info(list,
					  &(struct argument_info){
						  traits_of(function, i),
						  argument_note(function, "kernel_arg_name", i),
						  argument_note(function, "kernel_arg_type", i) });
	}
}
