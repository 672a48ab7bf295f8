# SPDX-License-Identifier: MIT
#
# make CC=clang-15 SANITIZE=address,undefined O=FOLDER builds everything with those sanitizers.

$(O)/obj/tests/support/sanitizers/options.o: SNUCL_CPPFLAGS += -DREPORTS='"$(abspath $(O))/new-reports"'

ifdef SANITIZE
HOOKED := $(addprefix $(O)/bin/,snucl-worker snucld snuclrun) $(O)/tests/fuzz/support/handlers-worker

override CFLAGS += -O1 -fno-omit-frame-pointer -fsanitize=$(SANITIZE) -fno-sanitize-recover=undefined
override CPPFLAGS += -DSCRATCH_BLOCK_SIZE=0 -DSNUCL_ASSERTIONS
# The sanitizer's run time is in the program, and a library finds it there.
ICD_LDFLAGS := $(filter-out %defs,$(ICD_LDFLAGS))

$(HOOKED): $(O)/obj/tests/support/sanitizers/hooks.o
$(HOOKED): private LDFLAGS += -Wl,--wrap=_exit,--wrap=kill

$(API_TESTS): $(O)/obj/tests/support/sanitizers/fork.o
$(O)/bin/snuclc: $(O)/obj/tests/support/sanitizers/options.o
endif
