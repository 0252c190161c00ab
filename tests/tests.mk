# Every test that needs no GPU. docs/testing.md describes the targets.
include tests/programs/programs.mk
SUITE_FRAGMENTS := $(wildcard tests/unit/unit.mk tests/viewer/viewer.mk tests/clients/clients.mk)
include $(SUITE_FRAGMENTS)

E2E := $(TEST_BIN)/e2e
E2E_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/e2e/*.c tests/support/*.c))
# Criterion's options, such as E2E_FLAGS='--filter scenarios/leak'.
E2E_FLAGS ?=
AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_EMULATOR ?= qemu-aarch64 -L /usr/aarch64-linux-gnu

.PHONY: check test-programs test-e2e test-sanitizers test-address test-thread test-aarch64 \
	e2e-programs unoptimised-shim test-layers

check: $(patsubst %.mk,test-%,$(notdir $(SUITE_FRAGMENTS))) test-e2e test-layers

$(E2E): $(E2E_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -lcjson -ldl

# A dlsym hook that leans on the optimiser's tail calls breaks at -O0. This shim also checks
# the model's invariants.
unoptimised-shim:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/O0 CFLAGS='-O0 -g -DWITH_INVARIANTS' shim

e2e-programs: $(SHIM) $(CTXSAN) sim $(PROGRAMS) $(E2E) unoptimised-shim

test-programs: e2e-programs $(addsuffix /suite,$(VIEWER)) $(UNIT)

test-e2e: e2e-programs
	$(E2E) $(E2E_FLAGS)

test-layers: $(SHIM) $(CTXSAN)
	$(RUN_UNITTESTS) tests/layers

test-sanitizers: test-address test-thread

test-address:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/address SANITIZE=address,undefined \
		test-unit test-viewer

# TEST_TARGET names the build whose shim, stand-in and programs this build's suite runs.
test-thread: $(E2E) $(CTXSAN)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/thread SANITIZE=thread \
		shim sim $(BUILD)/thread/tests/hostile
	TEST_TARGET=$(BUILD)/thread $(E2E) --filter 'stress/*' $(E2E_FLAGS)

test-aarch64: $(E2E) $(CTXSAN)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 CC=$(AARCH64_CC) \
		shim sim unoptimised-shim \
		$(addprefix $(BUILD)/aarch64/tests/,scenarios cases lookups libhook.so \
		libprofiler.so libinterposer.so)
	TEST_TARGET=$(BUILD)/aarch64 TEST_EMULATOR='$(AARCH64_EMULATOR)' \
		$(E2E) --filter '@(routes|loader)/*' $(E2E_FLAGS)
