// SPDX-License-Identifier: MIT
#include "bypass.h"

#include <stdlib.h>

#include "module.h"
#include "program/bundle/lexer.h"

#define BYPASS_NOTE "snuclc.bypass"

static const char *const assembly[] = { "asm", "__asm", "__asm__", NULL };
static const char *const symbol_words[] = { "_Z[0-9]*", "weakref", "__weakref__",
					    "redefine_extname", NULL };

bool bypass_is_possible(const struct names *names)
{
	for (const struct name *name = names->first; name; name = name->next)
		if (matches_any(name->text, assembly) || matches_any(name->text, symbol_words))
			return true;
	/* A string hides the words of a pragma. */
	return names->pastes || names_find(names, slice_of("_Pragma"));
}

/* At the start of a statement, "asm" is inline assembly, which the IR shows. */
static bool names_a_symbol(struct pp_token token, struct pp_token previous)
{
	const char *word;

	if (token.kind != PP_NAME || !strchr("_awr", *token.text.bytes))
		return false;
	word = scratch_string(&heap, token.text);
	return matches_any(word, symbol_words) ||
	       (matches_any(word, assembly) && !pp_is(previous, ";") && !pp_is(previous, "{") &&
		!pp_is(previous, "}"));
}

/* Returns the line, counted from 1 in its own file, or 0. */
static unsigned long find_symbol(struct slice text)
{
	struct pp_lexer lexer = { &heap, text.bytes, text.bytes + text.size };
	struct pp_token previous = { 0 }, token;
	unsigned long line = 1;

	do {
		bool is_directive = pp_is(token = pp_next(&lexer), "#");

		if (is_directive && (token = pp_next(&lexer)).kind == PP_NUMBER) {
			line = strtoul(token.text.bytes, NULL, 10);
			continue;
		}
		for (; token.kind != PP_END; token = pp_next(&lexer)) {
			if (names_a_symbol(token, previous))
				return line ?: 1;
			if (!is_directive)
				previous = token;
		}
		line++;
	} while (pp_next_line(&lexer));
	return 0;
}

struct slice bypass_note(struct slice bitcode, struct slice preprocessed)
{
	unsigned long line = find_symbol(preprocessed);
	LLVMModuleRef module;
	LLVMValueRef number;

	if (!line)
		return bitcode;
	module = module_read(bitcode);
	number = LLVMConstInt(LLVMInt32Type(), line, false);
	LLVMAddNamedMetadataOperand(module, BYPASS_NOTE, LLVMMDNode(&number, 1));
	return module_write(module);
}

struct cause bypass_of(LLVMModuleRef module)
{
	unsigned int count = LLVMGetNamedMetadataNumOperands(module, BYPASS_NOTE);
	LLVMValueRef *notes = scratch_alloc(&heap, (count + 1) * sizeof(LLVMValueRef));
	size_t assembly_size;

	LLVMGetModuleInlineAsm(module, &assembly_size);
	if (assembly_size)
		return (struct cause){ "its program has inline assembly", 0 };
	if (!count)
		return (struct cause){ 0 };
	LLVMGetNamedMetadataOperands(module, BYPASS_NOTE, notes);
	return (struct cause){
		"its program calls functions by their symbols, and may so read a part's ids",
		LLVMConstIntGetZExtValue(LLVMGetOperand(notes[0], 0))
	};
}
