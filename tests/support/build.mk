# SPDX-License-Identifier: MIT

SHARED_PROGRAMS := $(O)/tests/support/programs
TESTS += $(addprefix $(SHARED_PROGRAMS)/,holder marathon mover subject victim mock-gpu.so mock-nvml.so \
	mock-refusal.so)

$(SHARED_PROGRAMS)/holder: $(O)/%: $(O)/obj/%.o $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link)

$(addprefix $(SHARED_PROGRAMS)/,marathon mover subject victim): $(O)/%: $(O)/obj/%.o
	$(call link,-lOpenCL)

$(addprefix $(SHARED_PROGRAMS)/,marathon mover victim): $(O)/obj/tests/support/programs/job.o

$(SHARED_PROGRAMS)/mock-%.so: $(O)/obj/tests/support/programs/mock-%.o
	$(call link,-shared)
