# SPDX-License-Identifier: MIT
PRODUCTS += $(O)/lib/libsnucl.so.1 $(O)/lib/libsnucl.so $(O)/vendors/snucl.icd

# Our calls to our own entry points must not go to the loader's, and our threads
# outlive dlclose().
ICD_LDFLAGS := -shared -Wl,-soname,libsnucl.so.1 -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,-z,defs

$(O)/lib/libsnucl.so.1: $(call objects,lib/opencl/*.c lib/runtime/*.c lib/runtime/*/*.c) \
		$(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,$(ICD_LDFLAGS))

$(O)/lib/libsnucl.so: $(O)/lib/libsnucl.so.1
	ln -sf $(<F) $@

$(O)/vendors/snucl.icd: $(O)/lib/libsnucl.so.1
	mkdir -p $(@D) && echo '$(abspath $<)' >$@
