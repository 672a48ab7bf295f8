# SPDX-License-Identifier: MIT

BENCH_PROGRAMS := $(addprefix $(O)/tests/bench/,opencl sgemm shared wire relay works stopwatch.so)
TESTS += $(BENCH_PROGRAMS)

$(O)/tests/bench/opencl: $(call objects,tests/bench/opencl*.c tests/bench/subject.c)
	$(call link,-lOpenCL)

$(O)/tests/bench/sgemm: $(call objects,tests/bench/sgemm.c tests/bench/opencl.c tests/bench/subject.c)
	$(call link,-lclblast -lOpenCL)

$(O)/tests/bench/shared: $(call objects,tests/bench/shared.c tests/bench/opencl.c tests/bench/subject.c)
	$(call link,-lOpenCL)

$(O)/tests/bench/wire: $(call objects,tests/bench/wire.c tests/bench/subject.c tests/bench/tcp.c)
	$(call link)

$(O)/tests/bench/relay: $(call objects,tests/bench/relay.c tests/bench/tcp.c)
	$(call link)

$(O)/tests/bench/works: $(call objects,tests/bench/works.c tests/bench/opencl.c tests/bench/subject.c)
	$(call link,-lOpenCL)
$(O)/obj/tests/bench/works.o: tests/bench/works.cl

$(O)/tests/bench/stopwatch.so: $(O)/obj/tests/bench/stopwatch.o
	$(call link,-shared)
