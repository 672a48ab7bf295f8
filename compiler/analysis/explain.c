// SPDX-License-Identifier: MIT
/* Describes a kernel's accesses to a person, in C-like terms with conversions left out. */
#include <inttypes.h>

#include "kernel.h"
#include "program/analysis/arc.h"

#define MAX_TERMS 120
#define TIGHTEST 12

static const struct {
	const char *text;
	/* 0 for a function. */
	int precedence;
} spellings[OP_COUNT] = {
	[OP_WORK_DIM] = { "get_work_dim", 0 },
	[OP_GLOBAL_ID] = { "get_global_id", 0 },
	[OP_LOCAL_ID] = { "get_local_id", 0 },
	[OP_GROUP_ID] = { "get_group_id", 0 },
	[OP_GLOBAL_SIZE] = { "get_global_size", 0 },
	[OP_GLOBAL_OFFSET] = { "get_global_offset", 0 },
	[OP_LOCAL_SIZE] = { "get_local_size", 0 },
	[OP_ENQUEUED_LOCAL_SIZE] = { "get_enqueued_local_size", 0 },
	[OP_GROUP_COUNT] = { "get_num_groups", 0 },
	[OP_TOWARD_ZERO] = { "shrinking_from", 0 },
	[OP_ADD] = { "+", 9 },
	[OP_SUBTRACT] = { "-", 9 },
	[OP_MULTIPLY] = { "*", 10 },
	[OP_MULTIPLY_24] = { "mul24", 0 },
	[OP_DIVIDE] = { "/", 10 },
	[OP_REMAINDER] = { "%", 10 },
	[OP_SHIFT_LEFT] = { "<<", 8 },
	[OP_SHIFT_RIGHT] = { ">>", 8 },
	[OP_AND] = { "&", 5 },
	[OP_OR] = { "|", 3 },
	[OP_XOR] = { "^", 4 },
	[OP_MIN] = { "min", 0 },
	[OP_MAX] = { "max", 0 },
	[OP_EQUAL] = { "==", 6 },
	[OP_LESS] = { "<", 7 },
	[OP_SELECT] = { "?", 1 },
	[OP_CLAMP] = { "clamp", 0 },
};

struct printer {
	const struct kernel *kernel;
	FILE *out;
	unsigned int terms_left;
};

static struct expr *in_usual_launch(struct expr *expr)
{
	expr = expr_solved(expr);
	for (unsigned int i = 1; i <= 2 && expr->node.op == OP_SELECT; i++)
		if (expr->operands[i]->is_of_later_round)
			return in_usual_launch(expr->operands[3 - i]);
	return expr;
}

static void print_expr(struct printer *printer, struct expr *expr, int context);

static void print_infix(struct printer *printer, const struct expr *expr, const char *text,
			int context)
{
	int precedence = spellings[expr->node.op].precedence;

	fputs(precedence < context ? "(" : "", printer->out);
	print_expr(printer, expr->operands[0], precedence + (expr->node.op == OP_SELECT));
	fprintf(printer->out, " %s ", text);
	print_expr(printer, expr->operands[1], precedence + (expr->node.op != OP_AND));
	if (expr->node.op == OP_SELECT) {
		fputs(" : ", printer->out);
		print_expr(printer, expr->operands[2], precedence);
	}
	fputs(precedence < context ? ")" : "", printer->out);
}

static void print_function(struct printer *printer, const struct expr *expr)
{
	fprintf(printer->out, "%s(", spellings[expr->node.op].text);
	if (op_has_immediate(expr->node.op))
		fprintf(printer->out, "%" PRIu64, expr->node.immediate);
	for (unsigned int i = 0; i < op_operand_count(expr->node.op); i++) {
		fputs(i ? ", " : "", printer->out);
		print_expr(printer, expr->operands[i], 0);
	}
	fputc(')', printer->out);
}

static void print_operation(struct printer *printer, struct expr *expr, int context)
{
	struct expr *negated = expr_negated(expr);
	unsigned int op = expr->node.op;

	if (negated && (negated->node.op == OP_LESS || negated->node.op == OP_EQUAL)) {
		print_infix(printer, negated, negated->node.op == OP_LESS ? ">=" : "!=", context);
	} else if (negated) {
		fputc('!', printer->out);
		print_expr(printer, negated, TIGHTEST);
	} else if (expr->node.bits == 1 && (op == OP_AND || op == OP_OR)) {
		print_infix(printer, expr, op == OP_AND ? "&&" : "||", context);
	} else if (spellings[op].precedence) {
		print_infix(printer, expr, spellings[op].text, context);
	} else {
		print_function(printer, expr);
	}
}

static void print_expr(struct printer *printer, struct expr *expr, int context)
{
	const struct scope_node *node = &(expr = in_usual_launch(expr))->node;

	if (!printer->terms_left) {
		fputs("...", printer->out);
		return;
	}
	printer->terms_left--;
	switch (node->op) {
	case OP_UNKNOWN:
		fprintf(printer->out, "unknown@%u", expr->line);
		break;
	case OP_ROUNDS:
	case OP_BOTH:
	case OP_TOWARD_ZERO:
		/* A count of rounds or of advances has its name there. */
		if (expr->origin)
			fprintf(printer->out, "%s@%u", expr->origin, expr->line);
		else
			print_operation(printer, expr, context);
		break;
	case OP_CONSTANT:
		fprintf(printer->out, "%" PRId64,
			sign_extend(node->immediate, max_u64(node->bits, 2)));
		break;
	case OP_ARGUMENT:
		fputs(printer->kernel->arguments[node_argument(node)].name, printer->out);
		if (!integer_bits(LLVMGetParam(printer->kernel->function, node_argument(node))))
			fprintf(printer->out, ".byte%" PRIu32, (uint32_t)node->immediate);
		break;
	case OP_EXTEND:
	case OP_TRUNCATE:
		print_expr(printer, expr->operands[0], context);
		break;
	default:
		print_operation(printer, expr, context);
	}
}

static void print_line(struct printer *printer, const char *label, struct expr *expr,
		       const char *end)
{
	fputs(label, printer->out);
	printer->terms_left = MAX_TERMS;
	print_expr(printer, expr, 0);
	fputs(end, printer->out);
}

/* The condition of a choice does not count: both sides may be bounded. */
static const struct expr *find_unknown(struct expr *expr, unsigned int depth)
{
	const struct expr *found = NULL;

	expr = in_usual_launch(expr);
	if (depth > SCOPE_MAX_NODES || !expr_first_visit(expr))
		return NULL;
	if (expr->node.op == OP_UNKNOWN)
		return expr;
	for (unsigned int i = expr->node.op == OP_SELECT;
	     i < op_operand_count(expr->node.op) && !found; i++)
		found = find_unknown(expr->operands[i], depth + 1);
	return found;
}

static void print_reason(FILE *out, const char *label, const char *reason, unsigned int line)
{
	fprintf(out, "%s%s", label, reason);
	if (line)
		fprintf(out, " (line %u)", line);
	fputc('\n', out);
}

static void print_access(struct printer *printer, const struct access *access)
{
	static const char *const verbs[] = { NULL, "reads", "writes", "updates" };
	const struct expr *unknown;

	expr_start_walk();
	unknown = find_unknown(access->offset, 0) ?: find_unknown(access->size, 0);
	fputs("    ", printer->out);
	if (access->line)
		fprintf(printer->out, "line %u: ", access->line);
	fprintf(printer->out, "%s ", verbs[access->flags]);
	print_line(printer, "", access->size, " bytes");
	print_line(printer, " at ", access->offset, "\n");
	if (!expr_is(access->guard, 1))
		print_line(printer, "      if ", access->guard, "\n");
	if (unknown)
		print_reason(
			printer->out,
			"      anywhere, unless a test or mask bounds it: the offset depends on ",
			unknown->origin, unknown->line);
}

static void explain_merging(const struct argument_conduct *conduct, const char *name, FILE *out)
{
	static const char *const ways[COMBINE_COUNT] = {
		[COMBINE_CHANGED] = "keeping the changed",
		[COMBINE_ADD] = "adding the parts'",
		[COMBINE_XOR] = "the exclusive or of the parts'",
		[COMBINE_AND] = "the bitwise and of the parts'",
		[COMBINE_OR] = "the bitwise or of the parts'",
		[COMBINE_MIN] = "the unsigned minimum of the parts'",
		[COMBINE_MAX] = "the unsigned maximum of the parts'",
		[COMBINE_SIGNED_MIN] = "the signed minimum of the parts'",
		[COMBINE_SIGNED_MAX] = "the signed maximum of the parts'",
	};
	const char *start =
		scratch_format(&heap, "    if parts may write the same bytes of %s, ", name);

	if (conduct->merger.width)
		fprintf(out, "%sthey are merged by %s %u-byte elements\n", start,
			ways[conduct->merger.combination], conduct->merger.width);
	else if (conduct->unmergeable.text)
		print_reason(out, scratch_format(&heap, "%sit runs whole: ", start),
			     conduct->unmergeable.text, conduct->unmergeable.line);
}

static void explain_conduct(const struct kernel *kernel, FILE *out)
{
	const struct kernel_conduct *conduct = &kernel->conduct;

	if (conduct->obstacle.text) {
		print_reason(out, "  as one device, it runs whole: ", conduct->obstacle.text,
			     conduct->obstacle.line);
		return;
	}
	fputs("  as one device, it can be split\n", out);
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		explain_merging(&conduct->arguments[i], kernel->arguments[i].name, out);
}

void kernel_explain(const struct kernel *kernel, FILE *out)
{
	static const char *const directions[] = { "unused", "read", "written", "read and written" };
	struct printer printer = { kernel, out, 0 };

	fprintf(out, "kernel %s\n", name_of(kernel->function));
	if (kernel->is_wrapped)
		fputs("  in a launch whose work-items go round its outer loop only once:\n", out);
	for (unsigned int i = 0; i < kernel->argument_count; i++) {
		const struct argument *argument = &kernel->arguments[i];
		unsigned int flags = argument->whole;

		if (!argument->is_memory)
			continue;
		for (const struct access *access = argument->accesses; access;
		     access = access->next)
			flags |= access->flags;
		fprintf(out, "  %s: %s\n", argument->name, directions[flags]);
		if (argument->whole)
			print_reason(out,
				     scratch_format(&heap, "    whole buffer %s: ",
						    directions[argument->whole]),
				     argument->whole_reason, argument->whole_line);
		for (const struct access *access = argument->accesses; access;
		     access = access->next)
			if (access->flags & ~argument->whole)
				print_access(&printer, access);
	}
	explain_conduct(kernel, out);
}

static void add_note(const struct kernel *kernel, const struct argument *argument,
		     struct scratch_text *notes, const char *cause, unsigned int line)
{
	scratch_puts(&heap, notes,
		     scratch_format(&heap, "argument %s of kernel %s %s%s\n", argument->name,
				    name_of(kernel->function), cause,
				    line ? scratch_format(&heap, " (line %u)", line) : ""));
}

void kernel_note_limits(const struct kernel *kernel, struct scratch_text *notes)
{
	for (unsigned int i = 0; i < kernel->argument_count; i++) {
		const struct argument *argument = &kernel->arguments[i];
		const struct expr *unknown = NULL;

		for (const struct access *access = argument->accesses; access && !unknown;
		     access = access->next) {
			expr_start_walk();
			unknown = find_unknown(access->offset, 0) ?: find_unknown(access->size, 0);
		}
		if (argument->whole)
			add_note(kernel, argument, notes,
				 scratch_format(&heap, "counts as a whole: %s",
						argument->whole_reason),
				 argument->whole_line);
		else if (unknown)
			add_note(
				kernel, argument, notes,
				scratch_format(
					&heap,
					"counts as a whole, unless a test or mask bounds it: an offset depends on %s",
					unknown->origin),
				unknown->line);
	}
}
