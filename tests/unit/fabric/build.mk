# SPDX-License-Identifier: MIT

FABRIC_TESTS := $(call programs,tests/unit/fabric/*.c)
TESTS += $(FABRIC_TESTS)

$(FABRIC_TESTS): $(O)/%: $(O)/obj/%.o $(FABRIC_RIG)
	$(call link,-lcmocka)
