# SPDX-License-Identifier: MIT

COMPILER_TESTS := $(addprefix $(O)/tests/compiler/,footprints model results bundle)
TESTS += $(COMPILER_TESTS)

$(COMPILER_TESTS): $(O)/tests/compiler/%: $(O)/obj/tests/compiler/%.o \
		$(O)/obj/tests/compiler/support/bench.o $(PROGRAM_ARCHIVE) $(BASE_OBJECTS) | $(O)/bin/snuclc
	$(call link,-lcmocka)

$(O)/tests/compiler/model: $(call objects,tests/compiler/support/random_*.c)
$(O)/obj/tests/compiler/bundle.o: SNUCL_CPPFLAGS += $(COMPILER_CPPFLAGS)

COMPILER_HELPERS := $(addprefix $(O)/tests/compiler/,builder emulating-worker)
TESTS += $(COMPILER_HELPERS)
$(COMPILER_HELPERS): $(O)/tests/compiler/%: $(O)/obj/tests/compiler/%.o
	$(call link,-lOpenCL)
