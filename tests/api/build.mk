# SPDX-License-Identifier: MIT

API_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/api/*.c))
TESTS += $(API_TESTS)

# counts.c stands in for libc's functions, which the library must see.
$(API_TESTS): $(O)/tests/api/%: $(O)/obj/tests/api/%.o $(O)/obj/tests/api/support/rig.o \
		| $(O)/lib/libsnucl.so
	$(call link,-rdynamic -lcmocka -lOpenCL $(API_LIBS))

$(O)/tests/api/model: $(O)/obj/tests/api/support/script.o
$(O)/tests/api/collectives: API_LIBS = -L$(O)/lib -lsnucl -Wl,-rpath,'$$ORIGIN/../../lib'

TESTS += $(O)/tests/api/discrete.so
$(O)/tests/api/discrete.so: $(O)/obj/tests/api/support/discrete.o
	$(call link,-shared)
