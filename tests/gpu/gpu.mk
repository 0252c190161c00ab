# The tests that need a real GPU.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc))
NVCC_FLAGS ?= -g -O1 -Wno-deprecated-gpu-targets
PYTHON ?= python3
GPU_BIN := $(BUILD)/tests/gpu
HAS_CUDNN := $(wildcard $(addsuffix /cudnn.h,$(CUDA_INCLUDE) /usr/include /usr/include/$(ARCH)-linux-gnu))
GPU_PROGRAMS := $(if $(NVCC),$(GPU_BIN)/runtime $(if $(HAS_CUDNN),$(GPU_BIN)/handles))

.PHONY: gpu-programs test-gpu
gpu-programs: $(GPU_PROGRAMS)

$(GPU_BIN)/libresetter.so: tests/gpu/native/resetter.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -shared -Xcompiler -fPIC -Xlinker --exclude-libs,ALL -o $@ $<

$(GPU_BIN)/runtime: tests/gpu/native/runtime.cu tests/gpu/native/check.h $(GPU_BIN)/libresetter.so $(SIM)
	$(NVCC) $(NVCC_FLAGS) -o $@ $< -L$(@D) -lresetter -L$(dir $(SIM)) -lcuda -Xlinker -rpath,'$$ORIGIN'

$(GPU_BIN)/handles: tests/gpu/native/handles.cu tests/gpu/native/check.h $(SIM)
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -o $@ $< -L$(dir $(SIM)) -lcuda -lcublas -lcudnn

test-gpu: test-programs gpu-programs
	@nvidia-smi -L || { echo "make test-gpu needs an NVIDIA GPU and its driver; make test does not"; exit 2; }
	TEST_DRIVER=real $(E2E) --jobs 4 $(E2E_FLAGS)
	BUILD=$(BUILD) $(PYTHON) tests/gpu/run.py
