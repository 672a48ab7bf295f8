# SPDX-License-Identifier: MIT

LLVM_CONFIG ?= llvm-config-15

PRODUCTS += $(O)/bin/snuclc

COMPILER_OBJECTS := $(call objects,compiler/*.c)
# The half of lib/runtime that knows nothing of OpenCL objects.
BUNDLE_OBJECTS := $(call objects,lib/runtime/bundle*.c lib/base/sha256.c)
ANALYSIS_OBJECTS := $(call objects,lib/runtime/analysis*.c) $(BUNDLE_OBJECTS)

COMPILER_CPPFLAGS = -isystem $(shell $(LLVM_CONFIG) --includedir) \
	-DCLANG_PATH='"$(shell $(LLVM_CONFIG) --bindir)/clang"'

$(COMPILER_OBJECTS): SNUCL_CPPFLAGS += $(COMPILER_CPPFLAGS)

$(O)/bin/snuclc: $(COMPILER_OBJECTS) $(BUNDLE_OBJECTS) \
		$(call objects,lib/runtime/analysis_arc.c lib/runtime/analysis_format.c)
	$(call link,$(shell $(LLVM_CONFIG) --ldflags --libs))
