# SPDX-License-Identifier: MIT

TESTS += $(O)/examples/heat/heat

$(O)/examples/heat/heat: $(call objects,examples/heat/*.c)
	$(call link,-lOpenCL)
