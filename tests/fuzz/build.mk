# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/guest/fuzz-ioctls

$(O)/tests/guest/fuzz-ioctls: $(O)/obj/tests/fuzz/ioctls.o $(FABRIC_RIG)
	$(call link,-lcmocka)

# parsers.sh builds these two, in a folder of their own and with libFuzzer's flags.
$(O)/tests/fuzz/daemon: $(call objects,tests/fuzz/parsers.c tests/fuzz/parsers_daemon.c \
		lib/cli/hostfile.c $(addprefix lib/daemon/,address.c config.c log.c wire.c)) $(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer -l:libinih.a)

$(O)/tests/fuzz/library: $(call objects,$(addprefix tests/fuzz/parsers,.c _library.c _channel.c)) \
		$(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer)

TESTS += $(addprefix $(O)/tests/fuzz/handlers-,job worker driver.so)

$(O)/tests/fuzz/handlers-job: $(O)/obj/tests/fuzz/handlers_job.o
	$(call link,-lOpenCL)

$(O)/tests/fuzz/handlers-driver.so: $(call objects,tests/fuzz/handlers_driver.c) \
		$(BASE_OBJECTS)
	$(call link,-shared)

LIAR_LDFLAGS := $(foreach name,fabric_wait link_poll link_end link_post transfer_on_offer \
	transfer_on_grant transfer_on_abort transfer_on_part,-Wl,--wrap=$(name))

$(O)/tests/fuzz/handlers-worker: $(call objects,tests/fuzz/handlers_liar.c lib/worker/*.c) \
		$(PROGRAM_ARCHIVE) $(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,$(LIAR_LDFLAGS))
