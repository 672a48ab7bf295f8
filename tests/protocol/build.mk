# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/protocol/structures

$(O)/tests/protocol/structures: $(call objects,tests/protocol/structures.c) $(BASE_OBJECTS)
	$(call link,-lcmocka)
