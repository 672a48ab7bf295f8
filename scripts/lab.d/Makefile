# SPDX-License-Identifier: MIT
#
# The lab's own programs, which scripts/lab builds into $(O).

FLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror

all: $(O)/switch $(O)/lab-on $(O)/start-udevd $(O)/user-cache.so

$(O)/%.so: %.c
	mkdir -p $(@D)
	$(CC) $(FLAGS) -shared -fPIC -o $@ $<

$(O)/%: %.c
	mkdir -p $(@D)
	$(CC) $(FLAGS) -o $@ $<
