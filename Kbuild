# SPDX-License-Identifier: GPL-2.0-only

obj-m := snucl.o

# For <trace/define_trace.h>, which includes kmod/trace.h again, and for probed.h.
ccflags-y := -I$(src) -I$(obj)

snucl-y := $(addprefix kmod/, \
	main.o device.o sysfs.o control.o request.o event.o channel.o ledger.o memory.o tcp.o \
	rdma_adapter.o rdma_connect.o rdma_listen.o rdma_queue.o rdma_message.o rdma_bulk.o \
	rdma_watchdog.o \
	pages.o pages_state.o pages_fault.o pages_wait.o pages_oom.o window.o jobs.o trace.o)

# The release is in the command so that another kernel is probed anew.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CC) $(c_flags) -w -fsyntax-only -x c $< 2>$(obj)/probed.log || true; \
	awk -F '[:(,]' -v release=$(KERNELRELEASE) ' \
		BEGIN { print "/* " release " */" } \
		FILENAME != ARGV[2] && /^PROBE/ { passed[name = $$2] } \
		FILENAME != ARGV[2] { probe_at[FNR] = name; next } \
		$$1 ~ /kmod.probes.h$$/ { delete passed[probe_at[$$2]] } \
		END { for (name in passed) print "\043define " name }' $< $(obj)/probed.log >$@

targets += probed.h
clean-files += probed.log

$(obj)/probed.h: $(src)/kmod/probes.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(snucl-y)): $(obj)/probed.h
