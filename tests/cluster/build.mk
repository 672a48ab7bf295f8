# SPDX-License-Identifier: MIT

CLUSTER_PROGRAMS := $(addprefix $(O)/tests/cluster/support/,builder counter emulating-worker launcher reader \
	tracee)
TESTS += $(CLUSTER_PROGRAMS) $(O)/tests/cluster/support/newer-node

$(CLUSTER_PROGRAMS): $(O)/%: $(O)/obj/%.o
	$(call link,-lOpenCL)
$(O)/tests/cluster/support/reader: $(BASE_OBJECTS)

$(O)/tests/cluster/support/newer-node: $(O)/%: $(O)/obj/%.o $(DAEMON_ARCHIVE)
	$(call link,$(DAEMON_LIBS))
