# Getting what the build needs, the demo, and the checks of the sources themselves.
# Only setup, demo, test, lint, check-headers and the like install anything, and they say what.
DEPS := .deps
NEEDS := CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/scripts/needs.sh

# Unless told where CUDA's headers are: a toolkit's, the system's, or else those of NVIDIA's wheels.
ifeq ($(origin CUDA_INCLUDE),file)
ifneq ($(wildcard $(CUDA_HOME)/include/cuda.h),)
CUDA_INCLUDE := $(CUDA_HOME)/include $(wildcard $(CUDA_HOME)/extras/CUPTI/include)
else ifeq ($(wildcard /usr/include/cuda.h),)
CUDA_INCLUDE := $(DEPS)/cuda-13/include
CUDA_LIB ?= $(abspath $(DEPS)/cuda-13/lib)
endif
endif
CUDA_HEADERS_FOUND := $(wildcard $(addsuffix /cuda.h,$(CUDA_INCLUDE) /usr/include))
CUDA_HEADERS_TO_FETCH := $(if $(CUDA_HEADERS_FOUND),,$(filter $(DEPS)/%,$(CUDA_INCLUDE)))

# Name all that is missing at once, before the compiler stumbles on the first.
GOALS := $(or $(MAKECMDGOALS),all)
NEEDED_GROUPS := $(if $(filter all install dist dist-tree wheel,$(GOALS)),shim command,$(filter shim,$(GOALS)))
ifneq ($(if $(filter setup% demo test,$(GOALS)),,$(NEEDED_GROUPS)),)
MISSING := $(strip $(shell $(NEEDS) list $(NEEDED_GROUPS)) \
	$(if $(CUDA_HEADERS_FOUND),,cuda.h (from a CUDA toolkit: set CUDA_HOME or CUDA_INCLUDE)))
ifneq ($(MISSING),)
$(error missing: $(MISSING). On Debian or Ubuntu, `make setup` gets what is missing)
endif
endif

.PHONY: setup setup-test setup-all demo run-demo test check-headers lint lint-format lint-scripts

$(DEPS)/cuda-%/include:
	@$(NEEDS) install pip
	@tools/scripts/fetch-cuda-headers.sh $* $(@D)

# Recipes, not prerequisites, order these steps: two runs of apt-get must not overlap under -j.
setup:
	@$(NEEDS) install shim command $(EXTRA_NEEDS)
	$(if $(CUDA_HEADERS_TO_FETCH),@$(MAKE) --no-print-directory $(CUDA_HEADERS_TO_FETCH))

setup-test: EXTRA_NEEDS += pip venv test
setup-test: setup
	@$(MAKE) --no-print-directory setup-clients

setup-all: EXTRA_NEEDS += extra cross fuzz lint
setup-all: setup-test

# A second make starts from what the first has installed.
demo: setup
	@echo "Building."
	@$(MAKE) --silent run-demo

test: setup-test
	@$(MAKE) --no-print-directory check

# All is built, so that `sudo make install` leaves nothing of root's in the build folder.
run-demo: all $(BUILD)/demo/server $(BUILD)/demo/find_gpu
	@tools/demo/demo.sh $(BUILD)

# Linked to the stand-in, whose soname is the real driver's, so it runs on either.
$(BUILD)/demo/server: tools/demo/server.c $(SIM)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) -O0 -g -o $@ $^ -pthread

$(BUILD)/demo/find_gpu: tools/demo/find_gpu.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -o $@ $< -ldl

check-headers: check-headers-12 check-headers-13
.PRECIOUS: $(DEPS)/cuda-%/include
check-headers-%: $(DEPS)/cuda-%/include
	@$(MAKE) --silent BUILD=$(BUILD)/cuda-$* CUDA_INCLUDE=$< CFLAGS=-O0 \
		CUDA_LIB=$(abspath $(DEPS)/cuda-$*/lib) all test-programs $(BUILD)/cuda-$*/demo/server
	@echo "Everything builds against CUDA $* headers."

LINT_FILES = $(shell find shim lib tools tests $(foreach name,$(1),-name '$(name)' -o) -false)
TIDY_TARGETS = $(addprefix tidy/,$(call LINT_FILES,*.c))
MYPY := $(DEPS)/mypy/bin/mypy

lint: EXTRA_NEEDS += pip venv lint
lint: setup
	@$(MAKE) --no-print-directory --keep-going lint-format lint-scripts $(TIDY_TARGETS)

lint-format:
	@clang-format --dry-run --Werror $(call LINT_FILES,*.c *.h *.cu *.cpp)

tidy/%:
	@clang-tidy --quiet $* -- $(COMMON_FLAGS) -fno-caret-diagnostics

lint-scripts: $(MYPY) $(DEPS)/pytest/installed
	shellcheck .ci/run $(call LINT_FILES,*.sh)
	$(MYPY) --strict --python-executable $(DEPS)/pytest/bin/python $(shell find tools -name '*.py')

$(MYPY):
	@echo "Installing into $(DEPS)/mypy with pip: mypy"
	@python3 -m venv $(DEPS)/mypy
	@$(DEPS)/mypy/bin/pip install --quiet mypy==1.14.1
