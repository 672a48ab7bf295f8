# SPDX-License-Identifier: MIT

BASE_TESTS := $(call programs,tests/unit/base/*.c)
TESTS += $(BASE_TESTS)

$(BASE_TESTS): $(O)/%: $(O)/obj/%.o $(BASE_OBJECTS)
	$(call link,-lcmocka)
