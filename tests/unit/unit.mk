# Criterion suites of lib/, which need neither a driver nor the shim.
UNIT := $(BUILD)/tests/unit
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/*.c))

.PHONY: test-unit

$(UNIT): $(UNIT_OBJECTS) $(LIB)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -lcjson

test-unit: $(UNIT)
	$(UNIT)

# Holds shim/entry_points.def to the headers in use. Newer headers than it was made from may fail.
.PHONY: check-entry-points
check-entry-points:
	python3 tools/scripts/generate_entry_points.py --check shim/entry_points.def \
		$(dir $(firstword $(wildcard $(addsuffix /cuda.h,$(CUDA_INCLUDE)))))
