# SPDX-License-Identifier: GPL-2.0-only

obj-m := snucl.o

# For <trace/define_trace.h>, which includes kmod/trace.h again.
ccflags-y := -I$(src)

snucl-y := $(addprefix kmod/, \
	main.o device.o sysfs.o control.o request.o event.o channel.o ledger.o memory.o tcp.o \
	rdma_adapter.o rdma_connect.o rdma_listen.o rdma_queue.o rdma_message.o rdma_bulk.o \
	window.o jobs.o trace.o)
