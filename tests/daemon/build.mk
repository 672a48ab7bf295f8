# SPDX-License-Identifier: MIT

DAEMON_TESTS := $(addprefix $(O)/tests/daemon/,config wire key hostfile newer-node)
TESTS += $(DAEMON_TESTS) $(O)/tests/daemon/holder

$(DAEMON_TESTS): $(O)/tests/daemon/%: $(O)/obj/tests/daemon/%.o $(DAEMON_ARCHIVE)
	$(call link,$(DAEMON_ARCHIVE) $(DAEMON_LIBS) -lcmocka)

$(O)/tests/daemon/hostfile: $(O)/obj/lib/cli/hostfile.o

$(O)/tests/daemon/holder: $(O)/obj/tests/daemon/holder.o $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link)

TESTS += $(O)/tests/daemon/counter

$(O)/tests/daemon/counter: $(O)/obj/tests/daemon/counter.o
	$(call link,-lOpenCL)

TESTS += $(O)/tests/daemon/mock-gpu.so $(O)/tests/daemon/mock-nvml.so

$(O)/tests/daemon/mock-%.so: $(O)/obj/tests/daemon/mock-%.o
	$(call link,-shared)
