# SPDX-License-Identifier: MIT

TESTS += $(O)/examples/demo/render

$(O)/examples/demo/render: $(call objects,examples/demo/*.c)
	$(call link,-lOpenCL -lpng)
