# libFuzzer targets. `make fuzz` is short and repeatable; `make fuzz FUZZ_FLAGS=-max_total_time=600`
# searches for longer. An input that fails is left in $(FUZZ); once mended, add it to seeds/.
FUZZ := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_FLAGS ?= -seed=1 -runs=$(or $(FUZZ_RUNS_$*),100000)
# Tracing every comparison of the byte loops takes much time, and strcmp is watched without it.
FUZZ_COVERAGE := -fno-sanitize-coverage=trace-cmp
FUZZ_TARGETS := log core_dump status suppressions options
FUZZ_RUNS_log := 5000
FUZZ_RUNS_core_dump := 5000
FUZZ_RUNS_status := 20000
FUZZ_LENGTH_log := 16384
FUZZ_LENGTH_core_dump := 300000
FUZZ_LENGTH_status := 32768
FUZZ_SEEDS_log := tests/fuzz/seeds/log tests/viewer/samples/v1
FUZZ_SEEDS_core_dump := $(FUZZ)/dumps
FUZZ_SEEDS_status := tests/fuzz/seeds/status
FUZZ_SEEDS_suppressions := tests/fuzz/seeds/suppressions tests/viewer/samples/v1
FUZZ_SEEDS_options := tests/fuzz/seeds/options
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_TARGETS))

.PHONY: fuzz fuzzers $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=$(FUZZ_CC) CFLAGS='-O1 -g $(FUZZ_COVERAGE)' \
		SANITIZE=fuzzer-no-link,address,undefined CPPFLAGS='$(CPPFLAGS) -DPOOL_SEPARATE_BLOCKS' \
		$(addprefix $(FUZZ)/fuzzer-,$(FUZZ_TARGETS))

$(FUZZ_RUNS): fuzz-%: fuzzers
	@rm -rf $(FUZZ)/corpus-$* && mkdir -p $(FUZZ)/corpus-$*
	@$(FUZZ)/fuzzer-$* $(FUZZ_FLAGS) -max_len=$(or $(FUZZ_LENGTH_$*),512) -timeout=10 \
		-close_fd_mask=3 -artifact_prefix=$(FUZZ)/$*- \
		$(FUZZ)/corpus-$* $(FUZZ_SEEDS_$*) \
		>$(FUZZ)/$*.txt 2>&1 || { tail -n 60 $(FUZZ)/$*.txt; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(FUZZ)/$*.txt), no failure"

# A seed of the log names a dump too.
fuzz-log fuzz-core_dump: $(patsubst tests/viewer/samples/faults/%.gz,$(FUZZ)/dumps/%,$(wildcard tests/viewer/samples/faults/*.gz))
$(FUZZ)/dumps/%: tests/viewer/samples/faults/%.gz
	@mkdir -p $(@D) && gzip -dc $< >$@

.PRECIOUS: $(BUILD)/obj/tests/fuzz/%.o
$(BUILD)/fuzzer-log $(BUILD)/fuzzer-core_dump $(BUILD)/fuzzer-status: $(filter-out %/main.o,$(TOOL_OBJECTS))
$(BUILD)/fuzzer-%: $(BUILD)/obj/tests/fuzz/%.o $(LIB)
	$(CC) $(SANITIZE_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ \
		$(filter-out %/commands/run.o %/commands/report.o %/explain.o %/doctor.o,$(filter %.o,$^)) \
		$(LIB) $(TOOL_LIBS) -ldl
