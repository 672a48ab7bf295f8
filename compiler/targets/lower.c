// SPDX-License-Identifier: MIT
/*
 * No device library has every atomic function in every address space, and
 * llvm-spirv spells their parameters in its own way. Here they become relaxed
 * instructions, between fences if they ask for more.
 */
#include "compile.h"

struct site {
	LLVMBuilderRef builder;
	LLVMValueRef call;
	/* Without "atomic_", "atom_", "fetch_" and "_explicit". */
	const char *verb;
	bool is_unsigned;
};

static LLVMValueRef operand(const struct site *site, unsigned int index)
{
	return LLVMGetOperand(site->call, index);
}

static LLVMValueRef as_integer(const struct site *site, LLVMValueRef value)
{
	LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));

	if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind)
		return value;
	return LLVMBuildBitCast(site->builder, value,
				LLVMIntType(kind == LLVMFloatTypeKind ? 32 : 64), "");
}

static LLVMValueRef update(const struct site *site, LLVMAtomicRMWBinOp op, LLVMValueRef value)
{
	return LLVMBuildAtomicRMW(site->builder, op, operand(site, 0), as_integer(site, value),
				  LLVMAtomicOrderingMonotonic, false);
}

static LLVMValueRef swap_if_equal(const struct site *site, LLVMValueRef expected)
{
	return LLVMBuildAtomicCmpXchg(
		site->builder, operand(site, 0), expected, as_integer(site, operand(site, 2)),
		LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
}

static LLVMValueRef compare_exchange(const struct site *site)
{
	LLVMTypeRef type = LLVMTypeOf(as_integer(site, operand(site, 2)));
	LLVMValueRef pair =
		swap_if_equal(site, LLVMBuildLoad2(site->builder, type, operand(site, 1), ""));

	LLVMBuildStore(site->builder, LLVMBuildExtractValue(site->builder, pair, 0, ""),
		       operand(site, 1));
	return LLVMBuildExtractValue(site->builder, pair, 1, "");
}

static LLVMValueRef relaxed(LLVMValueRef access)
{
	LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
	return access;
}

static LLVMValueRef arithmetic(const struct site *site)
{
	static const struct {
		const char *verb;
		LLVMAtomicRMWBinOp signed_op, unsigned_op;
	} ops[] = {
		{ "add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd },
		{ "inc", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd },
		{ "sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub },
		{ "dec", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub },
		{ "and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd },
		{ "or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr },
		{ "xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor },
		{ "min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin },
		{ "max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ops) && integer_bits(site->call); i++)
		if (!strcmp(site->verb, ops[i].verb))
			return update(site,
				      site->is_unsigned ? ops[i].unsigned_op : ops[i].signed_op,
				      LLVMGetNumArgOperands(site->call) > 1 ?
					      operand(site, 1) :
					      LLVMConstInt(LLVMTypeOf(site->call), 1, false));
	return NULL;
}

/* NULL if the function is not known. */
static LLVMValueRef build_atomic(const struct site *site)
{
	unsigned int count = LLVMGetNumArgOperands(site->call);
	LLVMValueRef zero = LLVMConstNull(LLVMInt32Type());
	LLVMBuilderRef builder = site->builder;
	const char *verb = site->verb;

	if (count >= 2 && (!strcmp(verb, "xchg") || !strcmp(verb, "exchange")))
		return update(site, LLVMAtomicRMWBinOpXchg, operand(site, 1));
	if (count >= 3 && !strcmp(verb, "cmpxchg"))
		return LLVMBuildExtractValue(builder, swap_if_equal(site, operand(site, 1)), 0, "");
	if (count >= 3 && !strncmp(verb, "compare_exchange", strlen("compare_exchange")))
		return compare_exchange(site);
	if (!strcmp(verb, "load"))
		return relaxed(
			LLVMBuildLoad2(builder, LLVMTypeOf(site->call), operand(site, 0), ""));
	if (count >= 2 && (!strcmp(verb, "store") || !strcmp(verb, "init")))
		return relaxed(LLVMBuildStore(builder, operand(site, 1), operand(site, 0)));
	if (!strcmp(verb, "flag_clear"))
		return relaxed(LLVMBuildStore(builder, zero, operand(site, 0)));
	if (!strcmp(verb, "flag_test_and_set"))
		return LLVMBuildICmp(builder, LLVMIntNE,
				     update(site, LLVMAtomicRMWBinOpXchg,
					    LLVMConstInt(LLVMInt32Type(), 1, false)),
				     zero, "");
	return arithmetic(site);
}

static bool needs_fences(const struct site *site, const char *name, const char *parameters)
{
	static const char *const order_first[] = { "load", "flag_*", NULL };
	unsigned int order = matches_any(site->verb, order_first) ? 1 :
			     strstr(name, "compare_exchange")	  ? 3 :
								    2;

	if (!strstr(name, "_explicit") || order >= LLVMGetNumArgOperands(site->call))
		return strstr(parameters, "_Atomic") && strcmp(site->verb, "init") != 0;
	/* memory_order_relaxed is 0. */
	return !LLVMIsNull(operand(site, order));
}

static void build_fence(LLVMBuilderRef builder)
{
	LLVMBuildFence(builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
}

static const char *verb_of(const char *name)
{
	const char *verb = strchr(name, '_') + 1;

	if (!strncmp(verb, "fetch_", strlen("fetch_")))
		verb += strlen("fetch_");
	return scratch_string(&heap,
			      slice_between(verb, strstr(verb, "_explicit") ?: strchr(verb, '\0')));
}

static void lower_atomic(LLVMBuilderRef builder, LLVMValueRef call, const char *name,
			 const char *parameters)
{
	/* No other code in these parameters has a "j" or an "m", up to the memory order. */
	const char *type = strstr(parameters, "_Atomic") ? strstr(parameters, "_Atomic") + 7 :
							   parameters + strcspn(parameters, "ijlm");
	struct site site = { builder, call, verb_of(name), *type == 'j' || *type == 'm' };
	bool fenced = needs_fences(&site, name, parameters);
	LLVMValueRef result;

	if (fenced)
		build_fence(builder);
	result = build_atomic(&site);
	if (!result)
		return;
	if (fenced)
		build_fence(builder);
	if (LLVMGetFirstUse(call))
		LLVMReplaceAllUsesWith(
			call, LLVMBuildZExtOrBitCast(builder, result, LLVMTypeOf(call), ""));
	LLVMInstructionEraseFromParent(call);
}

static void lower_barrier(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call)
{
	LLVMTypeRef word = LLVMInt32Type(),
		    type = LLVMFunctionType(LLVMVoidType(), &word, 1, false);
	LLVMValueRef barrier = function_named(module, "_Z7barrierj", type);
	LLVMValueRef flags = LLVMGetOperand(call, 0);

	LLVMSetFunctionCallConv(barrier, LLVMSPIRFUNCCallConv);
	LLVMAddAttributeAtIndex(barrier, LLVMAttributeFunctionIndex, attribute("convergent", 0));
	LLVMSetInstructionCallConv(LLVMBuildCall2(builder, type, barrier, &flags, 1, ""),
				   LLVMSPIRFUNCCallConv);
	LLVMInstructionEraseFromParent(call);
}

static LLVMValueRef call_intrinsic(LLVMBuilderRef builder, LLVMModuleRef module, const char *name,
				   LLVMTypeRef *types, size_t type_count, LLVMValueRef *operands)
{
	LLVMValueRef function = LLVMGetIntrinsicDeclaration(
		module, LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);

	return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, operands,
			      LLVMCountParams(function), "");
}

/* This is also how llvm-spirv writes a*b+c, which a device's own compiler would fuse. */
static void lower_mad(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call)
{
	LLVMValueRef operands[] = { LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
				    LLVMGetOperand(call, 2) };
	LLVMTypeRef type = LLVMTypeOf(call);

	LLVMReplaceAllUsesWith(call,
			       call_intrinsic(builder, module, "llvm.fmuladd", &type, 1, operands));
	LLVMInstructionEraseFromParent(call);
}

/* libclc's versions do not turn a NaN into 0. */
static void lower_saturation(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call,
			     const char *name)
{
	LLVMValueRef value = LLVMGetOperand(call, 0);
	LLVMTypeRef types[] = { LLVMTypeOf(call), LLVMTypeOf(value) };
	const char *rounding = strstr(name, "_rte") ? "llvm.rint" :
			       strstr(name, "_rtp") ? "llvm.ceil" :
			       strstr(name, "_rtn") ? "llvm.floor" :
						      NULL;

	if (rounding)
		value = call_intrinsic(builder, module, rounding, &types[1], 1, &value);
	value = call_intrinsic(builder, module,
			       name[strlen("convert_")] == 'u' ? "llvm.fptoui.sat" :
								 "llvm.fptosi.sat",
			       types, ARRAY_SIZE(types), &value);
	LLVMReplaceAllUsesWith(call, value);
	LLVMInstructionEraseFromParent(call);
}

static void lower_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef call)
{
	static const char *const fences[] = { "*mem_fence", "atomic_work_item_fence", NULL };
	static const char *const atomics[] = { "atom_*", "atomic_*", NULL };
	static const char *const saturations[] = { "convert_*_sat*", NULL };
	static const char *const reals[] = { "[fd]", "Dv*_[fd]", NULL };
	const char *parameters, *name = demangle(name_of(function), &parameters);

	if (!parameters || !LLVMGetNumArgOperands(call))
		return;
	LLVMPositionBuilderBefore(builder, call);
	if (matches_any(name, fences)) {
		build_fence(builder);
		LLVMInstructionEraseFromParent(call);
	} else if (!strcmp(name, "work_group_barrier")) {
		lower_barrier(builder, LLVMGetGlobalParent(function), call);
	} else if (!strcmp(name, "mad") && LLVMGetNumArgOperands(call) == 3) {
		lower_mad(builder, LLVMGetGlobalParent(function), call);
	} else if (matches_any(name, saturations) && matches_any(parameters, reals)) {
		lower_saturation(builder, LLVMGetGlobalParent(function), call, name);
	} else if (matches_any(name, atomics) && is_pointer(LLVMGetOperand(call, 0))) {
		lower_atomic(builder, call, name, parameters);
	}
}

void lower_built_ins(LLVMModuleRef module)
{
	LLVMBuilderRef builder = LLVMCreateBuilder();

	for_each_function(function, module) {
		LLVMUseRef next = LLVMIsDeclaration(function) ? LLVMGetFirstUse(function) : NULL;

		while (next) {
			LLVMValueRef user = LLVMGetUser(next);

			next = LLVMGetNextUse(next);
			if (LLVMIsACallInst(user) && LLVMGetCalledValue(user) == function)
				lower_call(builder, function, user);
		}
	}
	LLVMDisposeBuilder(builder);
}
