# The tests that need a real GPU. Each tests/gpu/native/NAME.cu is a program, or a library if it is
# among GPU_LIBRARIES. Its line `/* Links: -lcufft */` names what it needs beside the runtime and the
# driver. It is left out where a header that it includes as <NAME.h> from GPU_OPTIONAL is missing.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc))
NVCC_FLAGS ?= -g -O1 -lineinfo -Wno-deprecated-gpu-targets
PYTHON ?= python3
GPU_BIN := $(BUILD)/tests/gpu
GPU_LIBRARIES := resetter
GPU_OPTIONAL := cudnn.h cufft.h cutensor.h nccl.h
GPU_INCLUDES := $(CUDA_INCLUDE) /usr/include /usr/include/$(ARCH)-linux-gnu $(if $(CUTENSOR_ROOT),$(CUTENSOR_ROOT)/include)
GPU_MISSING := $(foreach header,$(GPU_OPTIONAL),$(if $(wildcard $(addsuffix /$(header),$(GPU_INCLUDES))),,$(header)))
GPU_SOURCES := $(shell grep -LF $(foreach header,none.h $(GPU_MISSING),-e 'include <$(header)>') tests/gpu/native/*.cu)
GPU_PROGRAMS := $(if $(NVCC),$(addprefix $(GPU_BIN)/,$(filter-out $(GPU_LIBRARIES),$(basename $(notdir $(GPU_SOURCES))))))

.PHONY: gpu-programs test-gpu
gpu-programs: $(GPU_PROGRAMS)

$(GPU_BIN)/lib%.so: tests/gpu/native/%.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -shared -Xcompiler -fPIC -Xlinker --exclude-libs,ALL -o $@ $<

$(GPU_PROGRAMS): $(GPU_BIN)/%: tests/gpu/native/%.cu $(wildcard tests/gpu/native/*.h) $(SIM) $(GPU_LIBRARIES:%=$(GPU_BIN)/lib%.so)
	$(NVCC) $(NVCC_FLAGS) -I. -o $@ $< -L$(@D) -Xlinker --as-needed $(GPU_LIBRARIES:%=-l%) -L$(dir $(SIM)) -lcuda -Xlinker -rpath,'$$ORIGIN' \
	    $(if $(CUTENSOR_ROOT),-I$(CUTENSOR_ROOT)/include -L$(CUTENSOR_ROOT)/lib -Xlinker -rpath=$(CUTENSOR_ROOT)/lib) \
	    $(shell sed -n 's|^/\* Links: \(.*\) \*/$$|\1|p' $<)

test-gpu: test-programs gpu-programs
	@nvidia-smi -L || { echo "make test-gpu needs an NVIDIA GPU and its driver; make test does not"; exit 2; }
	TEST_DRIVER=real $(E2E) --jobs 4 --filter '!(faulting*)/*' $(E2E_FLAGS)
	TEST_DRIVER=real $(E2E) --jobs 1 --filter 'faulting*/*' $(E2E_FLAGS)
	BUILD=$(BUILD) $(PYTHON) tests/gpu/run.py
