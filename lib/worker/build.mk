# SPDX-License-Identifier: MIT
PRODUCTS += $(O)/bin/snucl-worker

# Intel's driver for CPUs looks for functions such as fmodf among those that the program has loaded.
WORKER_LIBS := -Wl,--push-state,--no-as-needed -lm -Wl,--pop-state

WORKER_OBJECTS := $(call objects,lib/worker/*.c lib/worker/*/*.c)

$(O)/bin/snucl-worker: $(WORKER_OBJECTS) $(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) \
		$(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,$(WORKER_LIBS))
