# SPDX-License-Identifier: MIT

API_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/api/*.c))
TESTS += $(API_TESTS)
# These need a stand-in driver, so picky.sh and vendors.sh run them.
PICKY_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/api/picky/*.c))

# counts.c stands in for libc's functions, which the library must see.
$(API_TESTS) $(PICKY_TESTS): $(O)/tests/api/%: $(O)/obj/tests/api/%.o $(O)/obj/tests/api/support/rig.o \
		| $(O)/lib/libsnucl.so
	$(call link,-rdynamic -lcmocka -lOpenCL $(API_LIBS))

$(addprefix $(O)/tests/api/,process callbacks interruptions limits): $(O)/obj/tests/api/support/child.o
$(addprefix $(O)/tests/api/,callbacks interruptions): $(O)/obj/tests/api/support/gate.o
$(filter $(O)/tests/api/shared%,$(API_TESTS)): $(O)/obj/tests/api/support/shared.o
$(O)/tests/api/model: $(O)/obj/tests/api/support/script.o
$(O)/tests/api/joined-prelude: $(PROGRAM_ARCHIVE) $(BASE_OBJECTS)
$(addprefix $(O)/tests/api/,counts stalls surveys picky/refusals picky/faults): $(O)/obj/tests/api/support/gate.o
$(addprefix $(O)/tests/api/,finish stalls transfers picky/refusals): $(O)/obj/tests/api/support/thread.o
$(O)/tests/api/builds: $(O)/obj/tests/api/support/thread.o
$(addprefix $(O)/tests/api/,cache growth): $(O)/obj/tests/api/support/resident.o
$(O)/tests/api/collectives: API_LIBS = -L$(O)/lib -lsnucl -Wl,-rpath,'$$ORIGIN/../../lib'

STAND_INS := $(O)/tests/api/picky.so $(O)/tests/api/discrete.so $(O)/tests/api/vendors.so \
	$(O)/tests/api/unlike.so $(O)/tests/api/own_svm.so
TESTS += $(STAND_INS)
$(STAND_INS): $(O)/obj/tests/api/support/stand_in.o $(O)/obj/tests/api/support/picky.o
	$(call link,-shared)
$(O)/tests/api/discrete.so: $(O)/obj/tests/api/support/discrete.o
$(O)/tests/api/own_svm.so: $(call objects,tests/api/support/discrete.c tests/api/support/own_svm.c)
$(O)/tests/api/vendors.so: $(O)/obj/tests/api/support/vendors.o
$(O)/tests/api/unlike.so: $(O)/obj/tests/api/support/unlike.o
$(O)/tests/api/picky.so: | $(PICKY_TESTS)

# The scripts joined*.sh run these.
JOINED_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/api/joined/*.c))
$(JOINED_TESTS): $(O)/%: $(O)/obj/%.o $(call objects,tests/api/support/rig.c tests/api/support/joined.c)
	$(call link,-lcmocka -lOpenCL)
TESTS += $(JOINED_TESTS)

# split.sh runs this one.
TESTS += $(O)/tests/api/support/split
$(O)/tests/api/support/split: $(call objects,tests/api/support/split*.c) $(BASE_OBJECTS) | $(O)/lib/libsnucl.so
	$(call link,-lOpenCL)

# kernel/shared.sh runs this one.
TESTS += $(O)/tests/api/support/paging
$(O)/tests/api/support/paging: $(call objects,$(addprefix tests/api/support/,paging.c rig.c shared.c))
	$(call link,-lcmocka -lOpenCL)
