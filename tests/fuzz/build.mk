# SPDX-License-Identifier: MIT

FUZZ := tests/fuzz/support

TESTS += $(addprefix $(O)/$(FUZZ)/,ioctls handlers-job handlers-worker handlers-driver.so)

$(O)/$(FUZZ)/ioctls: $(call objects,$(FUZZ)/ioctls.c) $(FABRIC_RIG)
	$(call link,-lcmocka)

# parsers.sh builds these two, in a folder of their own and with libFuzzer's flags.
$(O)/$(FUZZ)/parsers-daemon: $(call objects,$(FUZZ)/parsers.c $(FUZZ)/parsers_daemon.c \
		lib/cli/hostfile.c $(addprefix lib/daemon/,address.c log.c config/config.c config/pattern.c \
		peers/wire.c)) \
		$(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer)

BUNDLE_FUZZ_LDFLAGS := -Wl,--wrap=stat
$(O)/$(FUZZ)/parsers-library: $(call objects,$(addprefix $(FUZZ)/parsers,.c _library.c _channel.c \
		_bundle.c)) \
		$(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer $(BUNDLE_FUZZ_LDFLAGS))

$(O)/$(FUZZ)/handlers-job: $(call objects,$(FUZZ)/handlers_job.c)
	$(call link,-lOpenCL)

$(O)/$(FUZZ)/handlers-driver.so: $(call objects,$(FUZZ)/handlers_driver.c) $(BASE_OBJECTS)
	$(call link,-shared)

LIAR_LDFLAGS := $(foreach name,fabric_wait link_poll link_end link_post transfer_on_offer \
	transfer_on_grant transfer_on_abort transfer_on_part,-Wl,--wrap=$(name))

$(O)/$(FUZZ)/handlers-worker: $(call objects,$(FUZZ)/handlers_liar.c) $(WORKER_OBJECTS) \
		$(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,$(LIAR_LDFLAGS))
