# SPDX-License-Identifier: MIT

COMPILER_TESTS := $(call programs,tests/unit/compiler/*.c)
TESTS += $(COMPILER_TESTS)

$(COMPILER_TESTS): $(O)/%: $(O)/obj/%.o $(O)/obj/tests/unit/compiler/support/bench.o \
		$(PROGRAM_ARCHIVE) $(BASE_OBJECTS) | $(O)/bin/snuclc
	$(call link,-lcmocka)

$(O)/tests/unit/compiler/model: $(call objects,tests/unit/compiler/support/random_*.c)
$(O)/obj/tests/unit/compiler/bundle.o: SNUCL_CPPFLAGS += $(COMPILER_CPPFLAGS)
