# Criterion suites of lib/, which need neither a driver nor the shim.
UNIT := $(BUILD)/tests/unit
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/*.c))

.PHONY: test-unit

$(UNIT): $(UNIT_OBJECTS) $(LIB)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion -lcjson

# Criterion passes a test that leaks, so any report that AddressSanitizer leaves fails the suite.
test-unit: $(UNIT)
	@rm -f $(UNIT).asan.*
	ASAN_OPTIONS=log_path=$(UNIT).asan $(UNIT); status=$$?; \
		! grep -s '' $(UNIT).asan.* && exit $$status

# Holds shim/driver/entry_points.def to the headers in use. Newer headers than it was made from may fail.
.PHONY: check-entry-points
check-entry-points:
	python3 tools/scripts/generate_entry_points.py --check shim/driver/entry_points.def \
		$(dir $(firstword $(wildcard $(addsuffix /cuda.h,$(CUDA_INCLUDE)))))
