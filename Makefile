# The shim and lib/ are built here; each other part has a fragment beside its sources.
VERSION := 0.1.0
BUILD ?= build
CUDA_HOME ?= /usr/local/cuda
CUDA_INCLUDE ?= $(CUDA_HOME)/include

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
# SANITIZE=address,undefined or SANITIZE=thread instruments everything; give it its own BUILD.
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-DWITH_INVARIANTS)
COMMON_FLAGS = -std=gnu11 -D_GNU_SOURCE -DCTXSAN_VERSION='"$(VERSION)"' -I. \
	$(addprefix -isystem ,$(CUDA_INCLUDE)) $(WARNINGS) $(SANITIZE_FLAGS) $(CPPFLAGS)
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))

SHIM := $(BUILD)/lib/libctxsan.so
CTXSAN := $(BUILD)/bin/ctxsan
SIM := $(BUILD)/sim/libcuda.so.1
LIB := $(BUILD)/obj/libctxsan-model.a

LIB_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard lib/*/*.c))
SHIM_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard shim/*/*.c)) \
	$(BUILD)/obj/shim/wrap/dlsym_$(ARCH).o

.PHONY: all shim clean
.DELETE_ON_ERROR:
all: $(SHIM) $(CTXSAN) $(SIM)
shim: $(SHIM)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) $(OBJECT_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(CFLAGS) -c $< -o $@

# A vector load of words just stored one by one waits for all of the driver's writes to the GPU.
$(LIB_OBJECTS) $(SHIM_OBJECTS): OBJECT_FLAGS := -fPIC -fvisibility=hidden -fno-plt \
	-fasynchronous-unwind-tables -fno-tree-vectorize -fno-tree-slp-vectorize

# The router runs inside a sanitizer's own start-up, when nothing instrumented may run yet.
$(BUILD)/obj/shim/host/route.o $(BUILD)/obj/shim/wrap/route.o: OBJECT_FLAGS += \
	-fno-sanitize=all -fno-builtin

$(LIB): $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

# -Bsymbolic keeps the table of wrappers pointing at ours, whatever the program defines.
$(SHIM): $(SHIM_OBJECTS) $(LIB) shim/wrap/exports.map
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(SHIM_OBJECTS) $(LIB) \
		-Wl,-soname,libctxsan.so,--version-script=shim/wrap/exports.map,--build-id \
		-Wl,-Bsymbolic,-z,now,-z,nodelete,-z,noexecstack,--as-needed -ldl -pthread

clean:
	rm -rf $(BUILD)

-include tools/setup.mk tools/ctxsan/ctxsan.mk tools/package.mk
-include tools/sim/sim.mk tests/tests.mk tests/gpu/gpu.mk tests/bench/bench.mk tests/fuzz/fuzz.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
