# SPDX-License-Identifier: MIT
#
# make install, uninstall, deb and rpm. The programs and the library find each other by
# relative path, so bin and lib stay side by side under PREFIX.

PREFIX ?= /usr/local
# The ICD loader reads only /etc, which a private prefix must leave alone.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)

VERSION := $(shell sed -n 's/^.define SNUCL_VERSION "\(.*\)"/\1/p' lib/base/base.h)
MODULE_SOURCE := src/snucl-$(VERSION)

# Each entry is FILE:PLACE, the place being under PREFIX.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))
beneath = $(foreach file,$(2),$(file):$(1)/$(file))

INSTALL_PROGRAMS = $(call into,bin,$(filter $(O)/bin/%,$(PRODUCTS)))
INSTALL_DATA = $(call into,lib,$(O)/lib/libsnucl.so.1) \
	$(call into,include/CL,$(wildcard lib/opencl/include/CL/*.h)) \
	$(call into,lib/udev/rules.d,udev/70-snucl.rules) \
	udev/snucl.sysusers:lib/sysusers.d/snucl.conf \
	$(foreach page,$(wildcard packaging/man/*), \
		$(call into,share/man/man$(subst .,,$(suffix $(page))),$(page))) \
	$(call into,share/bash-completion/completions,$(wildcard packaging/completion/*)) \
	$(call into,share/doc/snucl,COPYING $(wildcard README.md)) \
	$(call beneath,share/doc/snucl,$(wildcard LICENSES/* Documentation/*.* Documentation/ABI/*)) \
	$(call beneath,$(MODULE_SOURCE),dkms.conf Kbuild $(wildcard kmod/*.[ch] kmod/uapi/*.h))
# These name PREFIX.
INSTALL_TEMPLATES = packaging/snucl.pc.in:lib/pkgconfig/snucl.pc \
	udev/snucld.service:lib/systemd/system/snucld.service

# The shell takes the two folders from its environment, so any character may be in them.
install uninstall: export root = $(DESTDIR)$(PREFIX)
install uninstall: export icd = $(DESTDIR)$(SYSCONFDIR)/OpenCL/vendors/snucl.icd
install uninstall: export prefix = $(PREFIX)

# PREFIX ends up in a unit, a pkg-config file and the ICD file, each with its own quoting.
check_prefix = case $$prefix in [!/]* | '' | *[!-+./0-9A-Z_a-z]*) \
	echo 'PREFIX must be an absolute path of letters, digits and - + . / _' >&2; exit 1;; esac
for_each = set -e; for entry in $(1); do from=$${entry%:*} to=$$root/$${entry\#\#*:}; $(2); done

.PHONY: install uninstall deb rpm

install: all
	@$(check_prefix)
	@$(call for_each,$(INSTALL_PROGRAMS),install -D -m 755 "$$from" "$$to")
	@$(call for_each,$(INSTALL_DATA),install -D -m 644 "$$from" "$$to")
	@$(call for_each,$(INSTALL_TEMPLATES),sed -e "s|@PREFIX@|$$prefix|" \
		-e 's|@VERSION@|$(VERSION)|' -e "/^Exec/s|=snucl|=$$prefix/bin/snucl|" "$$from" | \
		install -D -m 644 /dev/stdin "$$to")
	@ln -sf libsnucl.so.1 "$$root/lib/libsnucl.so"
	@echo "$$prefix/lib/libsnucl.so.1" | install -D -m 644 /dev/stdin "$$icd"

# The configuration and the key stay.
uninstall:
	@$(check_prefix)
	@$(call for_each,$(INSTALL_PROGRAMS) $(INSTALL_DATA) $(INSTALL_TEMPLATES),rm -f "$$to")
	@rm -f "$$root/lib/libsnucl.so" "$$icd"
	@for folder in "$$root/share/doc/snucl" "$$root/$(MODULE_SOURCE)"; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; done

PACKAGE_SOURCES := COPYING Documentation Kbuild LICENSES Makefile $(wildcard README.md) compiler \
	dkms.conf kmod lib packaging udev

# In a copy, since dpkg-buildpackage writes beside the tree and uses flags of its own.
deb:
	mkdir -p $(O)/deb/source
	cd $(O)/deb && rm -f snucl*.deb && find source -mindepth 1 -maxdepth 1 ! -name build \
		-exec rm -rf {} +
	cp -a $(PACKAGE_SOURCES) debian $(O)/deb/source
	cd $(O)/deb/source && env -u MAKEFLAGS -u O dpkg-buildpackage --build=binary --no-sign --no-pre-clean

rpm:
	rm -rf $(O)/rpm && mkdir -p $(O)/rpm/SOURCES
	tar -cf $(O)/rpm/SOURCES/snucl-$(VERSION).tar --transform 's|^|snucl-$(VERSION)/|S' $(PACKAGE_SOURCES)
	env -u MAKEFLAGS -u O rpmbuild -bb --define '_topdir $(abspath $(O))/rpm' \
		--define 'snucl_version $(VERSION)' $(RPMFLAGS) packaging/snucl.spec
