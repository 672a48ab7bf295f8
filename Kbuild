# SPDX-License-Identifier: GPL-2.0-only

obj-m := snucl.o

# For <trace/define_trace.h>, which includes kmod/trace.h again, and for probed.h.
ccflags-y := -I$(src) -I$(obj)

snucl-y := $(addprefix kmod/, \
	main.o device.o sysfs.o control.o request.o event.o channel.o ledger.o memory.o tcp.o \
	rdma_adapter.o rdma_connect.o rdma_listen.o rdma_queue.o rdma_message.o rdma_bulk.o \
	rdma_watchdog.o \
	pages.o pages_state.o pages_fault.o pages_wait.o pages_oom.o window.o jobs.o trace.o)

# MLNX_OFED and DOCA replace ib_core, so their headers and symbol versions must win over
# the kernel's. OFA_KERNEL names their tree, and is empty for the kernel's own RDMA stack.
OFA_ROOT ?= /usr/src/ofa_kernel
ofa_trees := $(addprefix $(OFA_ROOT),-dkms/*/$(KERNELRELEASE) /*/$(KERNELRELEASE) \
	/$(KERNELRELEASE) /default)
OFA_KERNEL ?= $(patsubst %/Module.symvers,%,$(firstword $(wildcard $(ofa_trees:=/Module.symvers))))

ifneq ($(OFA_KERNEL),)
ifeq ($(wildcard $(OFA_KERNEL)/Module.symvers),)
$(error OFA_KERNEL=$(OFA_KERNEL) has no Module.symvers)
endif
# The only flags of ours that come before the kernel's -I.
NOSTDINC_FLAGS += -I$(OFA_KERNEL)/include -I$(OFA_KERNEL)/include/uapi
ccflags-y += $(addprefix -include ,$(wildcard $(OFA_KERNEL)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(OFA_KERNEL)/Module.symvers
endif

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
