# SPDX-License-Identifier: MIT

LLVM_CONFIG ?= llvm-config-15
LLVM_MAJOR := $(firstword $(subst ., ,$(shell $(LLVM_CONFIG) --version 2>/dev/null)))
CLANG = $(shell $(LLVM_CONFIG) --bindir)/clang
# These three are looked for when they are needed, and each is optional.
LLVM_SPIRV ?= /usr/bin/llvm-spirv-$(LLVM_MAJOR)
LIBCLC ?= /usr/lib/clc/nvptx64--nvidiacl.bc
AMD_LIBRARIES ?= /usr/lib/$(shell $(CC) -print-multiarch)/amdgcn/bitcode

PRODUCTS += $(O)/bin/snuclc

COMPILER_OBJECTS := $(call objects,compiler/*.c compiler/*/*.c)
PTX_LIBRARY := $(O)/obj/compiler/targets/ptx_library.bc
BUILT_IN_NAMES := $(O)/obj/compiler/built_in_names.txt

TOOL_CPPFLAGS := -DLLVM_SPIRV_PATH='"$(LLVM_SPIRV)"' -DLIBCLC_PATH='"$(LIBCLC)"'
COMPILER_CPPFLAGS = -isystem $(shell $(LLVM_CONFIG) --includedir) $(TOOL_CPPFLAGS) \
	-DCLANG_PATH='"$(CLANG)"' -DAMD_LIBRARIES_PATH='"$(AMD_LIBRARIES)"' \
	-DPTX_LIBRARY_PATH='"$(PTX_LIBRARY)"' -DBUILT_IN_NAMES_PATH='"$(BUILT_IN_NAMES)"'

$(COMPILER_OBJECTS): SNUCL_CPPFLAGS += -Icompiler $(COMPILER_CPPFLAGS)
$(O)/obj/lib/program/compiler.o: SNUCL_CPPFLAGS += $(TOOL_CPPFLAGS)
$(O)/obj/compiler/targets/ptx.o: $(PTX_LIBRARY)
$(O)/obj/compiler/own_names.o: $(BUILT_IN_NAMES)

$(BUILT_IN_NAMES): compiler/build.mk
	@mkdir -p $(@D)
	tr '\n' ' ' <"$$($(CLANG) -print-resource-dir)/include/opencl-c.h" | \
		grep -oE '__ovld [[:alnum:]_ *]*\(' | sed -E 's/ *\($$//; s/.*[ *]//; /^_/d' | LC_ALL=C sort -u >$@.new
	grep -qx clamp $@.new && mv $@.new $@

$(PTX_LIBRARY): compiler/targets/ptx_library.cl
	@mkdir -p $(@D)
	$(CLANG) --target=spir64 -cl-std=CL1.2 -cl-no-stdinc -Wall -Werror -O2 -c -emit-llvm -o $@ $<

$(O)/bin/snuclc: $(COMPILER_OBJECTS) $(PROGRAM_ARCHIVE) $(BASE_OBJECTS)
	$(call link,$(shell $(LLVM_CONFIG) --ldflags --libs))
