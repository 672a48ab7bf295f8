# SPDX-License-Identifier: MIT

PLANNER_TESTS := $(addprefix $(O)/tests/unit/planner/,byte_map placement model parts policy)
TESTS += $(PLANNER_TESTS)

# All of the runtime that needs no link and no thread, with its rules checked.
PLANNER_OBJECTS := $(patsubst %.c,$(O)/obj/checked/%.o,$(wildcard \
	$(addprefix lib/runtime/,lock.c log.c object.c pool.c plan/*.c memory/*.c) \
	$(addprefix lib/runtime/graph/,command.c loan.c operation.c queue.c)))

$(O)/obj/checked/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SNUCL_CPPFLAGS) -DSNUCL_ASSERTIONS $(CPPFLAGS) $(SNUCL_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(PLANNER_TESTS): $(O)/tests/unit/planner/%: $(O)/obj/tests/unit/planner/%.o \
		$(call objects,tests/unit/planner/support/*.c) $(PLANNER_OBJECTS) \
		$(PROGRAM_ARCHIVE) $(BASE_OBJECTS)
	$(call link,-lcmocka)
