// SPDX-License-Identifier: MIT
/* Whether a kernel's groups may run apart, and how what they write is merged. */
#include "kernel.h"

#define MAX_BRIEF_INSTRUCTIONS 256

void conduct_obstruct(struct kernel *kernel, const char *text, unsigned int line)
{
	if (!kernel->conduct.obstacle.text)
		kernel->conduct.obstacle = (struct cause){ text, line };
}

static const char *buffer_title(const struct kernel *kernel, uint64_t origins)
{
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		if (kernel->arguments[i].origin & origins)
			return kernel->arguments[i].name;
	return "global memory";
}

static void note_plain_write(struct kernel *kernel, struct argument *argument,
			     const struct manner *manner)
{
	struct argument_conduct *conduct = &kernel->conduct.arguments[argument - kernel->arguments];
	unsigned int width = manner->merger.width, before = conduct->merger.width;
	const char *name = argument->name, *fault = NULL;

	if (conduct->unmergeable.text)
		return;
	if (!width)
		fault = scratch_format(&heap, "the width of a store to %s is not known", name);
	else if (!manner->aligned)
		fault = scratch_format(&heap, "a store to %s may not be aligned to %u bytes", name,
				       width);
	else if (before && before != width)
		fault = scratch_format(&heap, "the stores to %s mix widths of %u and %u bytes",
				       name, before, width);
	conduct->merger.width = fault ? 0 : width;
	if (fault)
		conduct->unmergeable = (struct cause){ fault, kernel->line };
}

static void note_combining(struct kernel *kernel, struct argument *argument,
			   const struct manner *manner)
{
	struct merger *merger = &kernel->conduct.arguments[argument - kernel->arguments].merger;
	const char *fault = NULL;

	if (!manner->aligned)
		fault = "that may not be aligned";
	else if (argument->combined && (merger->combination != manner->merger.combination ||
					merger->width != manner->merger.width))
		fault = "of different kinds";
	if (fault)
		conduct_obstruct(
			kernel,
			scratch_format(&heap, "%s is updated by atomics %s", argument->name, fault),
			kernel->line);
	*merger = manner->merger;
}

static void note_for_argument(struct kernel *kernel, struct argument *argument, unsigned int flags,
			      const struct manner *manner)
{
	struct argument_conduct *conduct = &kernel->conduct.arguments[argument - kernel->arguments];

	if (flags & ACCESS_WRITE && !conduct->write_line)
		conduct->write_line = kernel->line;
	if (manner->kind == MANNER_COMBINING) {
		note_combining(kernel, argument, manner);
		argument->combined = true;
	} else {
		if (flags & ACCESS_WRITE)
			note_plain_write(kernel, argument, manner);
		argument->touched_plainly = true;
	}
	if (argument->combined && argument->touched_plainly)
		conduct_obstruct(
			kernel,
			scratch_format(&heap,
				       "%s is updated by atomics, and also read or written plainly",
				       argument->name),
			kernel->line);
}

static const char *obstacle_of(const struct kernel *kernel, const struct manner *manner,
			       uint64_t origins, unsigned int flags)
{
	const char *buffer = buffer_title(kernel, origins);

	if (manner->kind == MANNER_VOLATILE)
		return scratch_format(&heap, "it %s %s as volatile or atomic memory",
				      flags & ACCESS_WRITE ? "writes" : "reads", buffer);
	if (manner->kind == MANNER_ORDERED)
		return scratch_format(&heap,
				      "the effect of %s on %s depends on the order of the groups",
				      manner->name, buffer);
	if (manner->kind == MANNER_COMBINING && LLVMGetFirstUse(kernel->instruction))
		return scratch_format(&heap, "it uses the result of %s on %s", manner->name,
				      buffer);
	if (origins & ORIGIN_ANYWHERE)
		return scratch_format(
			&heap,
			"it %s through a pointer that comes from memory, an integer or a call",
			flags & ACCESS_WRITE ? "writes" : "reads");
	return NULL;
}

void conduct_note_access(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags)
{
	uint64_t origins = origins_of(kernel, pointer) & ~ORIGIN_ELSEWHERE;
	struct value *value = value_of(kernel, kernel->instruction);
	struct manner manner;
	const char *obstacle;

	if (!may_be_global(pointer))
		origins &= ~ORIGIN_ANYWHERE;
	if (!origins) {
		value->changes_memory |=
			flags & ACCESS_WRITE && !LLVMIsAStoreInst(kernel->instruction);
		return;
	}
	if (origins & ORIGIN_ANYWHERE)
		kernel->conduct.follows_pointers = true;
	manner = manner_of(kernel, pointer);
	value->polls |= manner.polls;
	value->changes_memory |= flags & ACCESS_WRITE && !manner.polls;
	obstacle = obstacle_of(kernel, &manner, origins, flags);
	if (obstacle)
		conduct_obstruct(kernel, obstacle, kernel->line);
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		if (kernel->arguments[i].origin &
		    (origins & ORIGIN_ANYWHERE ? UINT64_MAX : origins))
			note_for_argument(kernel, &kernel->arguments[i], flags, &manner);
}

static void judge_arguments(struct kernel *kernel)
{
	for (unsigned int i = 0; i < kernel->argument_count; i++) {
		struct argument_conduct *conduct = &kernel->conduct.arguments[i];
		const struct argument *argument = &kernel->arguments[i];

		if (argument->combined && argument->touched_plainly) {
			conduct->merger = (struct merger){ 0 };
			conduct->unmergeable = kernel->conduct.obstacle;
		}
		if (!(argument->whole & ACCESS_WRITE))
			continue;
		if (!argument->origin)
			conduct_obstruct(kernel,
					 scratch_format(&heap, "it may write %s, and %s",
							argument->name, argument->whole_reason),
					 0);
		/* Its address escapes, but nothing writes there: any width finds no change. */
		else if (!conduct->merger.width && !conduct->unmergeable.text)
			conduct->merger.width = 1;
	}
}

/* Returns the obstacle that holds for every kernel, or NULL. */
static const char *judge_variables(struct kernel *kernel)
{
	LLVMModuleRef module = LLVMGetGlobalParent(kernel->function);
	const char *obstacle = NULL;

	for (LLVMValueRef at = LLVMGetFirstGlobal(module); at; at = LLVMGetNextGlobal(at)) {
		unsigned int space = LLVMGetPointerAddressSpace(LLVMTypeOf(at));

		if (LLVMGetLinkage(at) == LLVMAppendingLinkage)
			continue;
		if (!LLVMIsGlobalConstant(at) && space != SPACE_CONSTANT && space != SPACE_LOCAL) {
			kernel->conduct.has_variables = true;
			return scratch_format(&heap, "its program has the global variable %s",
					      name_of(at));
		}
		/* A driver may keep the ids in such a one. */
		if (LLVMIsDeclaration(at) && LLVMGetFirstUse(at))
			obstacle = scratch_format(&heap,
						  "its program uses %s, which is defined elsewhere",
						  name_of(at));
	}
	return obstacle;
}

static bool is_brief(const struct kernel *kernel)
{
	unsigned int count = 0;

	if (!kernel->flow.structured)
		return false;
	for (unsigned int i = 1; i <= kernel->flow.count; i++)
		if (is_loop_header(kernel->flow.blocks[i]))
			return false;
	for (LLVMValueRef at = first_in_function(kernel->function); at; at = next_in_function(at))
		count++;
	return count <= MAX_BRIEF_INSTRUCTIONS;
}

void conduct_conclude(struct kernel *kernel)
{
	struct kernel_conduct *conduct = &kernel->conduct;
	struct cause bypass = bypass_of(LLVMGetGlobalParent(kernel->function));
	const char *of_variables = judge_variables(kernel);
	LLVMValueRef poll = spins_find(kernel);

	judge_arguments(kernel);
	if (bypass.text)
		conduct_obstruct(kernel, bypass.text, bypass.line);
	if (of_variables)
		conduct->obstacle = (struct cause){ of_variables, 0 };
	conduct->is_brief = is_brief(kernel);
	conduct->spins = poll;
	if (poll)
		conduct->obstacle = (struct cause){ "it waits in a loop for another work-group",
						    LLVMGetDebugLocLine(poll) };
}

/* Names come from the program, and may be of any length and hold any byte. */
static void write_cause(struct format_writer *writer, struct cause cause)
{
	size_t size = cause.text ? strnlen(cause.text, CAUSE_MAX_BYTES) : 0;
	char *text = scratch_string(&heap, (struct slice){ cause.text ?: "", size });

	for (char *c = text; *c; c++)
		if (!is_fit_for_cause(*c))
			*c = '?';
	format_put_string(writer, slice_of(text));
	format_put_number(writer, cause.line, 4);
}

void conduct_write(const struct kernel *kernel, struct format_writer *writer)
{
	const struct kernel_conduct *conduct = &kernel->conduct;

	format_put_number(
		writer,
		conduct->prints * CONDUCT_PRINTS | conduct->has_variables * CONDUCT_HAS_VARIABLES |
			conduct->spins * CONDUCT_SPINS | conduct->is_brief * CONDUCT_IS_BRIEF |
			conduct->follows_pointers * CONDUCT_FOLLOWS_POINTERS,
		1);
	write_cause(writer, conduct->obstacle);
	for (unsigned int i = 0; i < kernel->argument_count; i++) {
		const struct argument_conduct *argument = &conduct->arguments[i];

		format_put_number(writer, argument->merger.combination, 1);
		format_put_number(writer, argument->merger.width, 1);
		format_put_number(writer, argument->write_line, 4);
		write_cause(writer, argument->unmergeable);
	}
}
