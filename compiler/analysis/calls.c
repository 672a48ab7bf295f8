// SPDX-License-Identifier: MIT
/* Which calls do the same in a part of a launch as in the whole. */
#include "doubts.h"
#include "kernel.h"
#include "own_names.h"

/* What clang makes of operators and of its own __builtin_ functions. */
static const char *const harmless_intrinsics[] = {
	"llvm.mem[cms]*.p*",
	"llvm.prefetch*",
	"llvm.expect.*",
	"llvm.assume",
	"llvm.dbg.*",
	"llvm.lifetime.*",
	"llvm.invariant.*",
	"llvm.experimental.noalias.*",
	"llvm.is.*",
	"llvm.*.with.overflow.*",
	"llvm.*.sat.*",
	"llvm.[su]m[ai][nx].*",
	"llvm.abs.*",
	"llvm.ct[lt]z.*",
	"llvm.ctpop.*",
	"llvm.bswap.*",
	"llvm.bitreverse.*",
	"llvm.fsh[lr].*",
	"llvm.fmuladd.*",
	"llvm.fma.*",
	"llvm.fabs.*",
	"llvm.copysign.*",
	"llvm.m[ai][nx]num.*",
	"llvm.sqrt.*",
	"llvm.floor.*",
	"llvm.ceil.*",
	"llvm.trunc.*",
	"llvm.rint.*",
	"llvm.round.*",
	"llvm.sin.*",
	"llvm.cos.*",
	"llvm.pow.*",
	"llvm.exp.*",
	"llvm.exp2.*",
	"llvm.log.*",
	"llvm.log2.*",
	"llvm.log10.*",
	"__translate_sampler_initializer",
	NULL,
};

static const char *const for_queues[] = {
	"*enqueue_kernel*",  "enqueue_marker",
	"get_default_queue", "ndrange_*",
	"*_user_event*",     "retain_event",
	"release_event",     "is_valid_event",
	"capture_event_*",   NULL,
};

static const char *obstacle_of_name(const char *name, bool is_mangled)
{
	if (!strncmp(name, DOUBT_PREFIX, strlen(DOUBT_PREFIX)))
		return name + strlen(DOUBT_PREFIX);
	if (!strcmp(name, "printf"))
		return "it calls printf";
	if (matches_any(name, for_queues))
		return "it enqueues on the device";
	if (is_mangled && !strncmp(name, "write_image", strlen("write_image")))
		return "it writes an image";
	if (is_mangled ? is_built_in_name(name) : matches_any(name, harmless_intrinsics))
		return NULL;
	return scratch_format(&heap, "it calls %s, whose effects are not known", name);
}

static bool is_printf(LLVMValueRef function)
{
	const char *parameters;

	return !strcmp(demangle(name_of(function), &parameters), "printf");
}

static bool program_prints(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (is_printf(function) && LLVMGetFirstUse(function))
			return true;
	return false;
}

bool calls_judge(struct kernel *kernel, LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	const char *parameters, *name, *obstacle;
	bool is_known = false;

	if (LLVMIsAInlineAsm(callee)) {
		obstacle = "it has inline assembly";
	} else if (!LLVMIsACallInst(call) || !LLVMIsAFunction(callee) ||
		   !LLVMIsDeclaration(callee)) {
		obstacle = "a call is recursive, indirect or too large to follow";
		kernel->conduct.prints |= program_prints(LLVMGetGlobalParent(kernel->function));
	} else {
		name = demangle(name_of(callee), &parameters);
		obstacle = obstacle_of_name(name, parameters);
		kernel->conduct.prints |= is_printf(callee);
		is_known = !obstacle;
	}
	if (obstacle) {
		value_of(kernel, call)->changes_memory = true;
		conduct_obstruct(kernel, obstacle, kernel->line);
	}
	return is_known;
}
