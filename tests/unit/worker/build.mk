# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/unit/worker/decoy

$(O)/tests/unit/worker/decoy: $(call objects,tests/unit/worker/decoy.c lib/worker/decoy.c) $(BASE_OBJECTS)
	$(call link,-lcmocka)
