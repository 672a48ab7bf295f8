# SPDX-License-Identifier: MIT
#
# Builds user space into $(O). Each folder's build.mk adds its targets to
# PRODUCTS or TESTS. Documentation/install.md describes install, uninstall and deb.

O ?= build
CFLAGS ?= -O2 -g

SNUCL_CPPFLAGS := -D_GNU_SOURCE -Ilib -Ikmod -Ilib/opencl/include -DCL_TARGET_OPENCL_VERSION=300 \
	$(foreach version,1_0 1_1 1_2 2_0 2_2,-DCL_USE_DEPRECATED_OPENCL_$(version)_APIS)
# As in the kernel: operation tables and OpenCL fix most functions' parameters.
SNUCL_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Werror -pthread -fPIC -fvisibility=hidden

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))
programs = $(patsubst %.c,$(O)/%,$(wildcard $(1)))
link = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) $(1)

BASE_OBJECTS := $(call objects,lib/base/*.c)
FABRIC_OBJECTS := $(call objects,lib/fabric/*.c)
PROGRAM_ARCHIVE := $(O)/obj/lib/program/program.a
PROTOCOL_OBJECTS := $(call objects,lib/protocol/*.c)
FABRIC_RIG := $(call objects,tests/support/fabric/*.c) $(FABRIC_OBJECTS)

PRODUCTS :=
TESTS :=

.PHONY: all tests clean
.DEFAULT_GOAL := all
.SECONDARY:

include $(wildcard kmod/build.mk lib/*/build.mk compiler/build.mk examples/*/build.mk)
include $(wildcard tests/*/build.mk tests/*/*/build.mk)
include packaging/install.mk

all: $(PRODUCTS)
tests: all $(TESTS)

$(O)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SNUCL_CPPFLAGS) $(CPPFLAGS) $(SNUCL_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(O)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
