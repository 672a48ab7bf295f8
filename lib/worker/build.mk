# SPDX-License-Identifier: MIT
PRODUCTS += $(O)/bin/snucl-worker

$(O)/bin/snucl-worker: $(call objects,lib/worker/*.c) $(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) \
		$(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link)
