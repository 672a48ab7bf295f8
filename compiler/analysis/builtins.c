// SPDX-License-Identifier: MIT
/* What OpenCL C's built-in functions compute and touch. */
#include <fnmatch.h>
#include <stdlib.h>

#include "doubts.h"
#include "kernel.h"

struct call {
	struct kernel *kernel;
	LLVMValueRef ir;
	unsigned int count;
	/* From demangle(). */
	const char *name, *parameters;
};

/* False for anything but a function with no body. */
static bool describe_call(struct call *call, struct kernel *kernel, LLVMValueRef ir)
{
	LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(ir));

	if (!callee || !LLVMIsDeclaration(callee))
		return false;
	*call = (struct call){ .kernel = kernel, .ir = ir, .count = LLVMGetNumArgOperands(ir) };
	call->name = demangle(name_of(callee), &call->parameters);
	return true;
}

static bool is_named(const struct call *call, const char *pattern)
{
	return !fnmatch(pattern, call->name, 0);
}

static LLVMValueRef operand(const struct call *call, unsigned int index)
{
	return LLVMGetOperand(call->ir, index);
}

static struct expr *number(const struct call *call, unsigned int index)
{
	return number_of(call->kernel, operand(call, index));
}

static struct expr *work_item_query(const struct call *call, unsigned int bits)
{
	static const char *const names[] = {
		[OP_GLOBAL_ID] = "get_global_id",
		[OP_LOCAL_ID] = "get_local_id",
		[OP_GROUP_ID] = "get_group_id",
		[OP_GLOBAL_SIZE] = "get_global_size",
		[OP_GLOBAL_OFFSET] = "get_global_offset",
		[OP_LOCAL_SIZE] = "get_local_size",
		[OP_ENQUEUED_LOCAL_SIZE] = "get_enqueued_local_size",
		[OP_GROUP_COUNT] = "get_num_groups",
	};
	const struct scope_node *dimension = &number(call, 0)->node;

	for (enum node_op op = OP_GLOBAL_ID; op <= OP_GROUP_COUNT; op++)
		if (is_named(call, names[op]) && dimension->op == OP_CONSTANT &&
		    dimension->immediate < 3)
			return expr_leaf(op, bits, dimension->immediate);
	return NULL;
}

static struct expr *linear_id(unsigned int bits, bool global)
{
	struct expr *linear = expr_constant(bits, 0);

	for (int dimension = 2; dimension >= 0; dimension--) {
		struct expr *id = expr_leaf(global ? OP_GLOBAL_ID : OP_LOCAL_ID, bits, dimension);
		struct expr *size =
			expr_leaf(global ? OP_GLOBAL_SIZE : OP_LOCAL_SIZE, bits, dimension);

		if (global)
			id = expr_binary(OP_SUBTRACT, 0, id,
					 expr_leaf(OP_GLOBAL_OFFSET, bits, dimension));
		linear = expr_add(expr_binary(OP_MULTIPLY, 0, linear, size), id);
	}
	return linear;
}

static struct expr *integer_function(const struct call *call, unsigned int bits)
{
	unsigned int flags = strchr("casil", call->parameters[0]) ? NODE_SIGNED : 0;
	struct expr *zero = expr_constant(bits, 0), *a = number(call, 0);

	if (call->count == 1 && is_named(call, "convert_*") && !is_named(call, "*_sat*"))
		return expr_resize(a, bits, flags);
	for (unsigned int i = 0; i < call->count; i++)
		if (integer_bits(operand(call, i)) != bits)
			return NULL;
	if (call->count == 1 && is_named(call, "abs"))
		return flags ? expr_ternary(OP_SELECT, 0, expr_binary(OP_LESS, flags, a, zero),
					    expr_binary(OP_SUBTRACT, flags, zero, a), a) :
			       a;
	if (call->count == 2 && (is_named(call, "min") || is_named(call, "max")))
		return expr_binary(is_named(call, "min") ? OP_MIN : OP_MAX, flags, a,
				   number(call, 1));
	if (call->count == 2 && is_named(call, "mul24"))
		return expr_binary(OP_MULTIPLY_24, flags, a, number(call, 1));
	if (call->count == 3 && is_named(call, "mad24"))
		return expr_binary(OP_ADD, flags,
				   expr_binary(OP_MULTIPLY_24, flags, a, number(call, 1)),
				   number(call, 2));
	if (call->count == 3 && is_named(call, "clamp"))
		return expr_ternary(OP_CLAMP, flags, a, number(call, 1), number(call, 2));
	if (call->count == 3 && is_named(call, "select"))
		return expr_ternary(OP_SELECT, 0, expr_binary(OP_EQUAL, 0, number(call, 2), zero),
				    a, number(call, 1));
	return NULL;
}

struct expr *builtin_result(struct kernel *kernel, LLVMValueRef ir)
{
	unsigned int bits = integer_bits(ir);
	struct call call;

	if (!describe_call(&call, kernel, ir))
		return NULL;
	if (is_named(&call, "llvm.expect.*"))
		return number(&call, 0);
	if (!call.parameters)
		return NULL;
	if (is_named(&call, "get_work_dim"))
		return expr_leaf(OP_WORK_DIM, bits, 0);
	if (is_named(&call, "get_global_linear_id") || is_named(&call, "get_local_linear_id"))
		return linear_id(bits, is_named(&call, "get_global*"));
	if (!call.count || !integer_bits(operand(&call, 0)))
		return NULL;
	return work_item_query(&call, bits) ?: integer_function(&call, bits);
}

static uint64_t size_of(const struct call *call, LLVMTypeRef type)
{
	return LLVMABISizeOfType(call->kernel->layout, type);
}

static unsigned int lanes_of(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static struct expr *count_operand(const struct call *call, unsigned int index)
{
	return expr_resize(number(call, index), call->kernel->pointer_bits, false);
}

static void touch(const struct call *call, unsigned int index, unsigned int flags, uint64_t size)
{
	access_add(call->kernel, operand(call, index), flags, NULL, byte_count(call->kernel, size),
		   false);
}

static bool touch_nothing(const struct call *call)
{
	(void)call;
	return true;
}

static bool touch_block(const struct call *call)
{
	struct expr *size = count_operand(call, 2);
	bool sets = is_named(call, "llvm.memset*");

	/* A driver may drop the parts of a private copy that were never set. */
	access_add(call->kernel, operand(call, 0), ACCESS_WRITE, NULL, size,
		   sets || LLVMIsAConstant(operand(call, 1)) ||
			   is_one_buffer(origins_of(call->kernel, operand(call, 1))));
	if (!sets)
		access_add(call->kernel, operand(call, 1), ACCESS_READ, NULL, size, false);
	return true;
}

/* vload*(index, pointer) and vstore*(data, index, pointer) */
static bool touch_vector(const struct call *call)
{
	bool stores = is_named(call, "vstore*");
	LLVMValueRef data = stores ? operand(call, 0) : call->ir;
	LLVMTypeRef type = LLVMTypeOf(data);
	unsigned int lanes = lanes_of(type);
	bool padded = lanes == 3 && is_named(call, "*a_half*");
	uint64_t scalar, size;

	if (call->count != 2u + stores || !LLVMTypeIsSized(type) ||
	    !integer_bits(operand(call, stores)) || !is_pointer(operand(call, stores + 1)))
		return false;
	scalar = is_named(call, "*_half*") ? 2 : scalar_size(call->kernel, type);
	size = (lanes + padded) * scalar;
	call->kernel->stored_scalar = scalar;
	access_add(call->kernel, operand(call, stores + 1), stores ? ACCESS_WRITE : ACCESS_READ,
		   expr_scale(count_operand(call, stores), size), byte_count(call->kernel, size),
		   stores && !padded && is_fully_defined(data));
	return true;
}

/* As in PU3AS1VU7_Atomici. */
struct pointee first_pointee(const char *parameters)
{
	static const char codes[] = "cahstijfmld", sizes[] = { 1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8 };
	char *at = (char *)parameters;
	unsigned long lanes = 1;

	if (*at++ != 'P')
		return (struct pointee){ 0 };
	while (*at && strchr("UVKr", *at)) {
		unsigned long skipped = *at++ == 'U' ? strtoul(at, &at, 10) : 0;

		at += strnlen(at, skipped);
	}
	if (!strncmp(at, "Dv", 2)) {
		lanes = strtoul(at + 2, &at, 10);
		at += *at == '_';
	}
	if (!strncmp(at, "Dh", 2))
		return (struct pointee){ *at, 2, lanes, at + 2 };
	if (!*at || !strchr(codes, *at))
		return (struct pointee){ 0 };
	return (struct pointee){ *at, sizes[strchr(codes, *at) - codes], lanes, at + 1 };
}

/* 0 if it is not known. */
static uint64_t pointee_size(const struct call *call)
{
	struct pointee pointee = first_pointee(call->parameters);

	return (uint64_t)(pointee.lanes + (pointee.lanes == 3)) * pointee.scalar_size;
}

static bool touch_atomic(const struct call *call)
{
	uint64_t size = pointee_size(call);
	unsigned int flags = ANY_ACCESS;

	if (!size)
		return false;
	if (is_named(call, "atomic_load*"))
		flags = ACCESS_READ;
	if (is_named(call, "atomic_store*") || is_named(call, "atomic_init"))
		flags = ACCESS_WRITE;
	/* A compare-exchange also has the address of the expected value. */
	for (unsigned int i = 0; i < call->count; i++)
		if (is_pointer(operand(call, i)))
			touch(call, i, flags, size);
	return true;
}

/* (destination, source, count, event), with a stride for the global side before the event. */
static bool touch_copy(const struct call *call)
{
	bool strided = is_named(call, "*strided*");
	uint64_t element = pointee_size(call);
	struct expr *count, *one = byte_count(call->kernel, 1);

	if (!element || call->count != 4u + strided || !is_pointer(operand(call, 1)) ||
	    !integer_bits(operand(call, 2)) || (strided && !integer_bits(operand(call, 3))))
		return false;
	call->kernel->stored_scalar = first_pointee(call->parameters).scalar_size;
	count = count_operand(call, 2);
	if (strided)
		count = expr_add(expr_binary(OP_MULTIPLY, 0,
					     expr_binary(OP_SUBTRACT, 0, count, one),
					     count_operand(call, 3)),
				 one);
	access_add(call->kernel, operand(call, 0), ACCESS_WRITE, NULL, expr_scale(count, element),
		   false);
	access_add(call->kernel, operand(call, 1), ACCESS_READ, NULL, expr_scale(count, element),
		   false);
	return true;
}

/* The last argument receives a second result: of the first one's type, or as many ints. */
static bool touch_second_result(const struct call *call)
{
	LLVMTypeRef type = LLVMTypeOf(call->ir);
	unsigned int lanes = lanes_of(type);
	bool integers =
		is_named(call, "frexp") || is_named(call, "lgamma_r") || is_named(call, "remquo");

	if (call->count < 2 || !LLVMTypeIsSized(type) ||
	    !is_pointer(operand(call, call->count - 1)))
		return false;
	call->kernel->stored_scalar = integers ? 4 : scalar_size(call->kernel, type);
	touch(call, call->count - 1, ACCESS_WRITE,
	      integers ? 4 * (lanes + (lanes == 3)) : size_of(call, type));
	return true;
}

static void touch_all_of_pointers(const struct call *call, unsigned int flags)
{
	for (unsigned int i = 0; i < call->count; i++)
		if (is_pointer(operand(call, i)))
			access_whole(call->kernel, operand(call, i), flags,
				     scratch_format(&heap, "it is passed to %s", call->name));
}

static bool touch_printed(const struct call *call)
{
	touch_all_of_pointers(call, ACCESS_READ);
	return true;
}

static const struct {
	const char *pattern;
	bool mangled;
	/* False if the call does not have the expected form. */
	bool (*touch)(const struct call *call);
} effects[] = {
	{ "llvm.memcpy.p*", false, touch_block },
	{ "llvm.memmove.p*", false, touch_block },
	{ "llvm.memset.p*", false, touch_block },
	{ "llvm.prefetch*", false, touch_nothing },
	{ "__translate_sampler_initializer", false, touch_nothing },
	{ "printf", false, touch_printed },
	{ "vload*", true, touch_vector },
	{ "vstore*", true, touch_vector },
	{ "atom_*", true, touch_atomic },
	{ "atomic_*", true, touch_atomic },
	{ "async_work_group_copy", true, touch_copy },
	{ "async_work_group_strided_copy", true, touch_copy },
	{ "prefetch", true, touch_nothing },
	{ "fract", true, touch_second_result },
	{ "frexp", true, touch_second_result },
	{ "lgamma_r", true, touch_second_result },
	{ "modf", true, touch_second_result },
	{ "remquo", true, touch_second_result },
	{ "sincos", true, touch_second_result },
	{ "read_image*", true, touch_nothing },
	{ "write_image*", true, touch_nothing },
	{ "get_image_*", true, touch_nothing },
};

void builtin_accesses(struct kernel *kernel, LLVMValueRef ir, bool is_known)
{
	struct call call;

	if (!describe_call(&call, kernel, ir)) {
		access_whole(kernel, NULL, ANY_ACCESS,
			     LLVMIsAInlineAsm(LLVMGetCalledValue(ir)) ?
				     "the kernel has inline assembly" :
				     "a call is recursive, indirect or too large to follow");
		return;
	}
	if (is_named(&call, DOUBT_PREFIX "*")) {
		access_whole(kernel, NULL, ANY_ACCESS, call.name + strlen(DOUBT_PREFIX));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (effects[i].mangled == !!call.parameters &&
		    is_named(&call, effects[i].pattern) && effects[i].touch(&call))
			return;
	if (is_known)
		touch_all_of_pointers(&call, ANY_ACCESS);
	else
		access_whole(kernel, NULL, ANY_ACCESS,
			     scratch_format(&heap,
					    "the kernel calls %s, which is defined elsewhere",
					    call.name));
}
