# `make bench`: the shim beside other tools, then the viewer. BENCH_FLAGS goes to compare.py.
include $(wildcard tests/bench/viewer.mk)
BENCH_BIN := $(BUILD)/tests/bench
BENCH_FLAGS ?=

.PHONY: bench bench-programs bench-shim bench-status
bench-programs: $(BENCH_BIN)/calls $(BENCH_BIN)/libempty_callback.so $(BENCH_BIN)/libsampler.so \
	$(if $(wildcard $(CUDA_LIB)/libcudart_static.a),$(BENCH_BIN)/runtime)

$(BENCH_BIN)/calls: tests/bench/calls.c tests/bench/sampler.c $(SIM)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) -L$(dir $(SIM)) -lcuda -pthread -ldl -lrt

$(BENCH_BIN)/runtime: tests/bench/runtime.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -o $@ $< -L$(CUDA_LIB) -lcudart_static -pthread -ldl -lrt \
		-l:libstdc++.so.6

$(BENCH_BIN)/lib%.so: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl -lrt

bench-shim: $(SHIM) bench-programs
	BUILD=$(BUILD) $(PYTHON) tests/bench/compare.py $(BENCH_FLAGS)

bench-status: $(SHIM) $(CTXSAN) $(BUILD)/tests/cases
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/status.py

# One after the other, even under -j.
bench: bench-shim
	@$(MAKE) --no-print-directory bench-viewer
	@$(MAKE) --no-print-directory bench-status
