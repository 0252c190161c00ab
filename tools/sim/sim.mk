# The stand-in driver and CUPTI. LD_LIBRARY_PATH=$(BUILD)/sim selects the driver.
SIM_CUPTI := $(BUILD)/sim/libcupti-stand-in.so
SIM_CUPTI_OBJECT := $(BUILD)/obj/tools/sim/cupti.o
SIM_OBJECTS := $(filter-out $(SIM_CUPTI_OBJECT), \
	$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/sim/*.c)))

# As in the real driver, calls from one of its functions to another never reach a preload.
SIM_LINK = $(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -pthread \
	-Wl,-Bsymbolic,-z,defs,--version-script=tools/sim/exports.map,-soname,$(@F) -o $@

.PHONY: sim
sim: $(SIM) $(SIM_CUPTI)

$(SIM_OBJECTS) $(SIM_CUPTI_OBJECT): OBJECT_FLAGS := -fPIC

$(SIM): $(SIM_OBJECTS) tools/sim/exports.map
	@mkdir -p $(@D)
	$(SIM_LINK) $(SIM_OBJECTS)
	ln -sf $(@F) $(@D)/libcuda.so

$(SIM_CUPTI): $(SIM_CUPTI_OBJECT) $(SIM)
	$(SIM_LINK) $^
