# SPDX-License-Identifier: MIT

KERNEL_PROGRAMS := $(call programs,tests/kernel/support/*.c)
TESTS += $(KERNEL_PROGRAMS)

$(KERNEL_PROGRAMS): $(O)/%: $(O)/obj/%.o $(FABRIC_RIG)
	$(call link,-lcmocka)
