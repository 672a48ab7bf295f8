# SPDX-License-Identifier: MIT

TESTS += $(O)/examples/list/list

$(O)/examples/list/list: $(call objects,examples/list/*.c)
	$(call link,-lOpenCL)
