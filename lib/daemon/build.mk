# SPDX-License-Identifier: MIT

DAEMON_ARCHIVE := $(O)/obj/lib/daemon/daemon.a
DAEMON_LIBS := -Wl,--as-needed -lgnutls -lhwloc

$(DAEMON_ARCHIVE): $(filter-out %/snucld.o %/snucl-sensors.o,$(call objects,lib/daemon/*.c \
		lib/daemon/*/*.c lib/fabric/local.c lib/protocol/description.c lib/base/bytes.c lib/base/reserve.c))
	rm -f $@ && $(AR) rcs $@ $^

$(O)/bin/snucld: $(call objects,lib/daemon/snucld.c) $(DAEMON_ARCHIVE)
	$(call link,$(DAEMON_LIBS))

$(O)/bin/snucl-sensors: $(call objects,lib/daemon/admin/snucl-sensors.c)
	$(call link)

PRODUCTS += $(O)/bin/snucld $(O)/bin/snucl-sensors
