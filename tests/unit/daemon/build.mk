# SPDX-License-Identifier: MIT

DAEMON_TESTS := $(call programs,tests/unit/daemon/*.c)
TESTS += $(DAEMON_TESTS)

$(DAEMON_TESTS): $(O)/%: $(O)/obj/%.o $(DAEMON_ARCHIVE)
	$(call link,$(DAEMON_LIBS) -lcmocka)
