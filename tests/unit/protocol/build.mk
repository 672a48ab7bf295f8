# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/unit/protocol/resume

$(O)/tests/unit/protocol/resume: $(O)/%: $(O)/obj/%.o $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,-lcmocka)
