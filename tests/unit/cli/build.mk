# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/unit/cli/hostfile

$(O)/tests/unit/cli/hostfile: $(call objects,tests/unit/cli/hostfile.c lib/cli/hostfile.c) $(DAEMON_ARCHIVE)
	$(call link,$(DAEMON_LIBS) -lcmocka)
