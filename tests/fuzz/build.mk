# SPDX-License-Identifier: MIT

TESTS += $(O)/tests/guest/fuzz-ioctls

$(O)/tests/guest/fuzz-ioctls: $(O)/obj/tests/fuzz/ioctls.o $(FABRIC_RIG)
	$(call link,-lcmocka)

# parsers.sh builds these two, in a folder of their own and with libFuzzer's flags.
$(O)/tests/fuzz/daemon: $(call objects,tests/fuzz/parsers.c tests/fuzz/parsers_daemon.c \
		lib/cli/hostfile.c $(addprefix lib/daemon/,address.c config.c log.c wire.c)) $(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer -l:libinih.a)

$(O)/tests/fuzz/library: $(call objects,$(addprefix tests/fuzz/parsers,.c _library.c _channel.c) \
		$(addprefix lib/runtime/analysis_,arc.c coverage.c footprint.c format.c load.c scope.c) \
		lib/runtime/bundle_scratch.c lib/opencl/binary.c) \
		$(PROTOCOL_OBJECTS) $(FABRIC_OBJECTS) $(BASE_OBJECTS)
	$(call link,-fsanitize=fuzzer)
