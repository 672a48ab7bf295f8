# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/faults/subject

$(O)/tests/faults/subject: $(O)/obj/tests/faults/subject.o
	$(call link,-lOpenCL)
