# SPDX-License-Identifier: MIT

$(O)/bin/snuclctl: $(call objects,lib/cli/snuclctl.c lib/cli/status.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS))

$(O)/bin/snuclrun: $(call objects,lib/cli/snuclrun.c lib/cli/keeper.c lib/cli/cluster.c \
		lib/cli/timeline.c) $(O)/obj/lib/daemon/daemon.a
	$(call link,$(DAEMON_LIBS))

PRODUCTS += $(O)/bin/snuclctl $(O)/bin/snuclrun
