# The programs that the tests run. They need libcuda.so.1 by its soname alone, so the same
# binaries run on the stand-in and on a real driver.
TEST_BIN := $(BUILD)/tests
program_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addprefix tests/programs/,$(1))))
COMMON_PROGRAM_OBJECTS := $(call program_objects,common/main.c common/steps.c common/worker.c)

# -O1 inlines, which the symboliser must undo, but merges no calls and makes no tail calls.
PROGRAM_FLAGS := -O1 -g
$(call program_objects,*.c */*.c): OBJECT_FLAGS := $(PROGRAM_FLAGS) -fPIC

LINK_TEST = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread -ldl \
	-Wl,--build-id,-rpath,'$$ORIGIN'
LINK_TEST_LIBRARY = $(LINK_TEST) -shared -Wl,-soname,$(@F)

DRIVER_PROGRAMS := $(addprefix $(TEST_BIN)/,scenarios cases hostile sequences lookups)
TEST_LIBRARIES := $(patsubst %,$(TEST_BIN)/lib%.so,neighbour plugin hook failing profiler interposer locks waiter)
PLUGINS := $(patsubst %,$(TEST_BIN)/lib%.so,plugin plugin-twin scope-outer waiter)

$(TEST_BIN)/scenarios: $(call program_objects,scenarios/*.c) $(COMMON_PROGRAM_OBJECTS) $(SIM)
$(TEST_BIN)/sequences: $(call program_objects,sequences/*.c) $(COMMON_PROGRAM_OBJECTS) $(SIM)
$(TEST_BIN)/hostile: $(call program_objects,hostile/*.c) $(COMMON_PROGRAM_OBJECTS) $(SIM) \
	| $(PLUGINS)
$(TEST_BIN)/cases: $(call program_objects,cases/*.c common/exercise.c common/kernels.c) \
	$(COMMON_PROGRAM_OBJECTS) \
	$(TEST_BIN)/libneighbour.so $(SIM)
$(TEST_BIN)/lookups: $(call program_objects,lookups/*.c common/main.c common/exercise.c) \
	| $(PLUGINS)
$(DRIVER_PROGRAMS):
	@mkdir -p $(@D)
	$(LINK_TEST) -lrt

$(TEST_LIBRARIES): $(TEST_BIN)/lib%.so: $(BUILD)/obj/tests/programs/libraries/%.o
$(patsubst %,$(TEST_BIN)/lib%.so,neighbour plugin waiter): $(SIM)
$(TEST_BIN)/libplugin-twin.so: $(call program_objects,libraries/plugin.c) $(SIM)
$(TEST_BIN)/libscope-inner.so: $(call program_objects,libraries/scope.c)
$(TEST_LIBRARIES) $(TEST_BIN)/libplugin-twin.so $(TEST_BIN)/libscope-inner.so:
	@mkdir -p $(@D)
	$(LINK_TEST_LIBRARY)

$(TEST_BIN)/libscope-outer.so: tests/programs/libraries/scope.c $(TEST_BIN)/libscope-inner.so
	$(CC) -Wl,--no-as-needed $(COMMON_FLAGS) $(PROGRAM_FLAGS) -DSCOPE_NAME='"outer"' -fPIC -shared \
		-o $@ $^ -ldl -Wl,-rpath,'$$ORIGIN'

# A program that brings its own sanitizer, while the shim and the driver have none.
$(TEST_BIN)/scenarios-address $(TEST_BIN)/scenarios-thread: $(TEST_BIN)/scenarios-%: \
	$(addprefix tests/programs/,scenarios/destroy.c common/main.c common/steps.c common/worker.c) \
	$(SIM)
	@mkdir -p $(@D)
	$(CC) $(COMMON_FLAGS) $(PROGRAM_FLAGS) -fsanitize=$* -o $@ $^ -pthread

# The real CUDA runtime, where a toolkit has it.
CUDA_LIB ?= $(CUDA_HOME)/lib64
RUNTIME_PROGRAMS := $(if $(wildcard $(CUDA_LIB)/libcudart_static.a),$(TEST_BIN)/runtime-static) \
	$(if $(wildcard $(CUDA_LIB)/libcudart.so),$(TEST_BIN)/runtime-shared)
$(TEST_BIN)/runtime-static: RUNTIME := -lcudart_static -lrt -l:libstdc++.so.6
$(TEST_BIN)/runtime-shared: RUNTIME := -lcudart -Wl,-rpath,$(CUDA_LIB)
$(TEST_BIN)/runtime-static $(TEST_BIN)/runtime-shared: $(call program_objects,runtime.c)
	@mkdir -p $(@D)
	$(LINK_TEST) -L$(CUDA_LIB) $(RUNTIME)

PROGRAMS := $(DRIVER_PROGRAMS) $(TEST_LIBRARIES) $(RUNTIME_PROGRAMS) \
	$(TEST_BIN)/scenarios-address $(TEST_BIN)/scenarios-thread
