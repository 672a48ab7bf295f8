# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/demo/render

$(O)/tests/demo/render: $(call objects,tests/demo/*.c)
	$(call link,-lOpenCL -lpng)
