# SPDX-License-Identifier: MIT

$(PROGRAM_ARCHIVE): $(call objects,lib/program/*.c lib/program/*/*.c)
	rm -f $@ && $(AR) rcs $@ $^
