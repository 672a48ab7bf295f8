# SPDX-License-Identifier: MIT

LAB_PROGRAMS := $(O)/tests/lab/mover $(O)/tests/lab/victim
TESTS += $(LAB_PROGRAMS)

$(LAB_PROGRAMS): $(O)/tests/lab/%: $(O)/obj/tests/lab/%.o $(O)/obj/tests/lab/job.o
	$(call link,-lOpenCL)
