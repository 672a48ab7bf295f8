# SPDX-License-Identifier: MIT

# json-c is linked statically, as inih is.
$(O)/bin/snuclctl: $(call objects,lib/cli/ctl/*.c lib/worker/gpu_files.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS) -l:libjson-c.a)

$(O)/bin/snuclrun: $(call objects,lib/cli/*.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS))

PRODUCTS += $(O)/bin/snuclctl $(O)/bin/snuclrun
