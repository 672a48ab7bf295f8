# SPDX-License-Identifier: MIT

# Statically, so that a built tree also runs where json-c is not installed.
JSON_LIBS ?= -l:libjson-c.a

$(O)/bin/snuclctl: $(call objects,lib/cli/ctl/*.c lib/worker/gpu_files.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS) $(JSON_LIBS))

$(O)/bin/snuclrun: $(call objects,lib/cli/*.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS))

PRODUCTS += $(O)/bin/snuclctl $(O)/bin/snuclrun
