# libFuzzer targets. `make fuzz` is short and repeatable; `make fuzz FUZZ_FLAGS=-max_total_time=600`
# searches for longer. An input that fails is left in $(FUZZ); once mended, add it to seeds/.
FUZZ := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_FLAGS ?= -seed=1 -runs=$(if $(filter log,$*),5000,100000)
# Tracing every comparison of the byte loops takes much time, and strcmp is watched without it.
FUZZ_COVERAGE := -fno-sanitize-coverage=trace-cmp
FUZZ_TARGETS := log suppressions options
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_TARGETS))

.PHONY: fuzz fuzzers $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=$(FUZZ_CC) CFLAGS='-O1 -g $(FUZZ_COVERAGE)' \
		SANITIZE=fuzzer-no-link,address,undefined CPPFLAGS='$(CPPFLAGS) -DPOOL_SEPARATE_BLOCKS' \
		$(addprefix $(FUZZ)/fuzzer-,$(FUZZ_TARGETS))

$(FUZZ_RUNS): fuzz-%: fuzzers
	@rm -rf $(FUZZ)/corpus-$* && mkdir -p $(FUZZ)/corpus-$*
	@$(FUZZ)/fuzzer-$* $(FUZZ_FLAGS) -max_len=$(if $(filter log,$*),16384,512) -timeout=10 \
		-close_fd_mask=3 -artifact_prefix=$(FUZZ)/$*- \
		$(FUZZ)/corpus-$* tests/fuzz/seeds/$* $(if $(filter options,$*),,tests/viewer/samples/v1) \
		>$(FUZZ)/$*.txt 2>&1 || { tail -n 60 $(FUZZ)/$*.txt; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(FUZZ)/$*.txt), no failure"

.PRECIOUS: $(BUILD)/obj/tests/fuzz/%.o
$(BUILD)/fuzzer-log: $(filter-out %/main.o,$(TOOL_OBJECTS))
$(BUILD)/fuzzer-%: $(BUILD)/obj/tests/fuzz/%.o $(LIB)
	$(CC) $(SANITIZE_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ \
		$(filter-out %/commands/run.o %/commands/report.o %/explain.o %/doctor.o,$(filter %.o,$^)) \
		$(LIB) $(TOOL_LIBS) -ldl
