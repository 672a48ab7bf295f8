# SPDX-License-Identifier: MIT

FABRIC_RIG := $(call objects,tests/fabric/rig.c tests/fabric/traffic.c) $(FABRIC_OBJECTS)

# Those under guest/ need the module, and are run by tests/guest/fabric-*.sh.
FABRIC_HOST_TESTS := $(addprefix $(O)/tests/fabric/,channels requests)
FABRIC_GUEST_TESTS := $(addprefix $(O)/tests/guest/fabric-,ioctls processes peer churn)
TESTS += $(FABRIC_HOST_TESTS) $(FABRIC_GUEST_TESTS)

$(FABRIC_HOST_TESTS): $(O)/tests/fabric/%: $(O)/obj/tests/fabric/%.o $(FABRIC_RIG)
	$(call link,-lcmocka)

$(FABRIC_GUEST_TESTS): $(O)/tests/guest/fabric-%: $(O)/obj/tests/fabric/%.o $(FABRIC_RIG)
	$(call link,-lcmocka)
