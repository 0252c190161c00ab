# Real interpreters, languages and launchers against the stand-in.
# `make test-clients ONLY='Go 3_13'` runs the tests whose names hold one of those words.
CLIENTS := $(BUILD)/clients
RUN_UNITTESTS := python3 -B tests/clients/run.py $(BUILD)

# 3.8 stands for a version whose frames we cannot read; "t" marks a free-threaded build.
CLIENT_PYTHONS := 3.8 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t 3.15
python_spec = python=$(1:t=).*$(if $(filter 3.13% 3.14% 3.15%,$(1)),=*_cp$(subst .,,$(1)))
have_command = $(shell command -v $(1))

WALKER_OBJECTS := $(filter $(BUILD)/obj/shim/unwind/python% %/loaded_symbols.o,$(SHIM_OBJECTS))
WALKER_PROGRAMS := $(addprefix $(CLIENTS)/,libprobe.so libprobe-sysv.so embedder lookups)
CLIENT_PROGRAMS := $(WALKER_PROGRAMS) $(CLIENTS)/lender \
	$(if $(call have_command,go),$(CLIENTS)/go-faults) \
	$(if $(call have_command,rustc),$(CLIENTS)/rust-guard)

.PHONY: test-clients setup-clients setup-pythons
test-clients: $(SHIM) $(CTXSAN) $(SIM) $(CLIENT_PROGRAMS) python-package
	$(RUN_UNITTESTS) tests/clients $(ONLY)

setup-clients: setup-pythons $(DEPS)/bindings/installed $(DEPS)/pytest/installed

setup-pythons:
ifeq ($(call have_command,micromamba),)
	@echo "No micromamba here: Python frames will be tested with python3 alone."
else
	@$(foreach version,$(CLIENT_PYTHONS),tools/scripts/fetch-conda.sh $(DEPS)/python/$(version) \
		'$(call python_spec,$(version))' &&) true
	@tools/scripts/fetch-conda.sh $(DEPS)/mpich mpich
endif

$(DEPS)/bindings/installed: PACKAGES := cuda-bindings==13.0.3
$(DEPS)/pytest/installed: PACKAGES := pytest==9.2.0 pytest-xdist==3.9.0 ipykernel==7.4.0
$(DEPS)/packaging/installed: PACKAGES := auditwheel==6.8.2 twine==7.0.0 uv==0.13.15
$(patsubst %,$(DEPS)/%/installed,bindings pytest packaging):
	@echo "Installing into $(@D) with pip: $(PACKAGES)"
	@python3 -m venv --clear $(@D)
	@$(@D)/bin/pip install --quiet --only-binary :all: $(PACKAGES)
	@touch $@

$(CLIENTS)/libprobe.so: HASH_STYLE := gnu
$(CLIENTS)/libprobe-sysv.so: HASH_STYLE := sysv
$(CLIENTS)/libprobe.so $(CLIENTS)/libprobe-sysv.so: tests/clients/walker/probe.c $(WALKER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -shared -fPIC -Wl,--hash-style=$(HASH_STYLE) -o $@ $^

$(CLIENTS)/embedder $(CLIENTS)/lookups: $(CLIENTS)/%: tests/clients/walker/%.c $(WALKER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -o $@ $^ -ldl

$(CLIENTS)/lender: tests/clients/python/lender.c $(SIM)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -o $@ $^ -ldl -pthread

$(CLIENTS)/libwaiting.so: tests/clients/go/waiting.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -pthread

$(CLIENTS)/go-faults: tests/clients/go/main.go | $(SIM) $(CLIENTS)/libwaiting.so
	CGO_ENABLED=1 CGO_LDFLAGS=-L$(abspath $(dir $(SIM))) go build -o $@ $<

$(CLIENTS)/rust-guard: tests/clients/rust/guard.rs | $(SIM)
	@mkdir -p $(@D)
	rustc --edition 2021 -g -D warnings -L $(dir $(SIM)) -o $@ $<

# Builds every package afresh, so it is no part of `make check`.
.PHONY: test-packages
test-packages: all $(BUILD)/demo/server $(DEPS)/pytest/installed $(DEPS)/packaging/installed
	$(RUN_UNITTESTS) tests/clients/packages $(ONLY)
