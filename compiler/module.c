// SPDX-License-Identifier: MIT
#include "module.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
	if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
		fatal("%s", LLVMGetDiagInfoDescription(diagnostic));
}

static void on_fatal_error(const char *reason)
{
	fatal("LLVM: %s", reason);
}

void modules_start(void)
{
	LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
	LLVMInstallFatalErrorHandler(on_fatal_error);
#if LLVM_VERSION_MAJOR == 15
	/* It would otherwise go by the first bitcode that it reads. */
	LLVMContextSetOpaquePointers(LLVMGetGlobalContext(), true);
#endif
}

LLVMMemoryBufferRef buffer_of(struct slice bytes)
{
	return LLVMCreateMemoryBufferWithMemoryRange(bytes.bytes, bytes.size, "program", false);
}

static LLVMModuleRef read_into(LLVMContextRef context, struct slice bitcode)
{
	LLVMMemoryBufferRef buffer = buffer_of(bitcode);
	LLVMModuleRef module;
	bool failed = LLVMParseBitcodeInContext2(context, buffer, &module);

	LLVMDisposeMemoryBuffer(buffer);
	if (failed)
		fatal("cannot read LLVM bitcode");
	return module;
}

LLVMModuleRef module_read(struct slice bitcode)
{
	return read_into(LLVMGetGlobalContext(), bitcode);
}

LLVMModuleRef module_read_apart(struct slice bitcode)
{
	return read_into(LLVMContextCreate(), bitcode);
}

void module_dispose_apart(LLVMModuleRef module)
{
	LLVMContextDispose(LLVMGetModuleContext(module));
}

struct slice buffer_take(LLVMMemoryBufferRef buffer)
{
	struct slice bytes = { LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer) };

	bytes.bytes = scratch_string(&heap, bytes);
	LLVMDisposeMemoryBuffer(buffer);
	return bytes;
}

struct slice module_write(LLVMModuleRef module)
{
	return buffer_take(LLVMWriteBitcodeToMemoryBuffer(module));
}

void module_link(LLVMModuleRef module, LLVMModuleRef other)
{
	if (LLVMLinkModules2(module, other))
		fatal("the parts of the program cannot be linked");
}

void module_run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);

	if (error)
		fatal("%s", LLVMGetErrorMessage(error));
	LLVMDisposePassBuilderOptions(options);
}

bool is_fixed_step(LLVMTargetDataRef layout, LLVMValueRef value, uint64_t *bytes)
{
	LLVMOpcode opcode = LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) :
							 LLVMGetInstructionOpcode(value);
	LLVMTypeRef type;

	*bytes = 0;
	if (opcode != LLVMGetElementPtr || !is_pointer(value))
		return (opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast) && is_pointer(value);
	type = LLVMGetGEPSourceElementType(value);
	for (int i = 1; i < LLVMGetNumOperands(value); i++) {
		LLVMValueRef operand = LLVMGetOperand(value, i);
		uint64_t index;

		if (!LLVMIsAConstantInt(operand) || !integer_bits(operand))
			return false;
		index = LLVMConstIntGetSExtValue(operand);
		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			*bytes += LLVMOffsetOfElement(layout, type, index);
			type = LLVMStructGetTypeAtIndex(type, index);
			continue;
		}
		if (i > 1)
			type = LLVMGetElementType(type);
		*bytes += index * LLVMABISizeOfType(layout, type);
	}
	return true;
}

LLVMValueRef function_named(LLVMModuleRef module, const char *name, LLVMTypeRef type)
{
	return LLVMGetNamedFunction(module, name) ?: LLVMAddFunction(module, name, type);
}

LLVMValueRef function_note(LLVMValueRef function, const char *list, unsigned int index)
{
	unsigned int kind = LLVMGetMDKindID(list, strlen(list));
	size_t count;
	LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
	LLVMValueRef note = NULL;

	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef node = LLVMMetadataAsValue(
			LLVMGetGlobalContext(), LLVMValueMetadataEntriesGetMetadata(entries, i));

		if (LLVMValueMetadataEntriesGetKind(entries, i) == kind &&
		    index < LLVMGetMDNodeNumOperands(node))
			note = LLVMGetOperand(node, index);
	}
	LLVMDisposeValueMetadataEntries(entries);
	return note;
}

const char *argument_note(LLVMValueRef function, const char *list, unsigned int index)
{
	LLVMValueRef note = function_note(function, list, index);
	unsigned int size = 0;
	const char *text = note ? LLVMGetMDString(note, &size) : "";

	return scratch_string(&heap, (struct slice){ text, size });
}

const char *demangle(const char *mangled, const char **parameters)
{
	unsigned long size;
	char *name;

	*parameters = NULL;
	if (strncmp(mangled, "_Z", 2) != 0)
		return mangled;
	size = strtoul(mangled + 2 + (mangled[2] == 'L'), &name, 10);
	if (!size || size > strlen(name))
		return mangled;
	*parameters = name + size;
	return scratch_string(&heap, (struct slice){ name, size });
}
