/* cuTENSOR's and cuTENSORMg's handles and plans, and their contexts. Each program multiplies two
 * matrices of ones. A comment with @ marks a line to be reported. */
/* Links: -l:libcutensorMg.so.2 -l:libcutensor.so.2 */
#include "check.h"

#include <cuda.h>
#include <cutensor.h>
#include <cutensorMg.h>
#include <vector>

static const int64_t SIDE = 128, EXTENT[] = {SIDE, SIDE};
static const int32_t LEFT[] = {'m', 'k'}, RIGHT[] = {'k', 'n'}, RESULT[] = {'m', 'n'};
static const float ONE = 1, ZERO = 0;

/* Made anew for each contraction, so that only the library's handles are old. */
struct operands {
    float *ones, *product;
    void *workspace;

    explicit operands(size_t workspace_bytes) {
        std::vector<float> host(SIDE * SIDE, 1);
        size_t bytes = host.size() * sizeof(float);
        MUST(cudaMalloc(&ones, bytes));
        MUST(cudaMalloc(&product, bytes));
        MUST(cudaMalloc(&workspace, workspace_bytes + 256));
        MUST(cudaMemcpy(ones, host.data(), bytes, cudaMemcpyHostToDevice));
        MUST(cudaMemset(product, 0, bytes));
        MUST(cudaDeviceSynchronize());
    }

    ~operands() {
        float corner = 0;
        cudaDeviceSynchronize();
        cudaMemcpy(&corner, product, sizeof corner, cudaMemcpyDeviceToHost);
        SHOW(corner);
        cudaFree(ones);
        cudaFree(product);
        cudaFree(workspace);
    }
};

struct single {
    static const uint64_t WORKSPACE = 1 << 22;
    cutensorHandle_t handle;
    cutensorPlan_t plan;

    single() {
        cutensorTensorDescriptor_t matrix;
        cutensorOperationDescriptor_t operation;
        cutensorPlanPreference_t preference;
        MUST(cutensorCreate(&handle));
        MUST(cutensorCreateTensorDescriptor(handle, &matrix, 2, EXTENT, NULL, CUDA_R_32F, 256));
        MUST(cutensorCreateContraction(handle, &operation, matrix, LEFT, CUTENSOR_OP_IDENTITY,
                                       matrix, RIGHT, CUTENSOR_OP_IDENTITY, matrix, RESULT,
                                       CUTENSOR_OP_IDENTITY, matrix, RESULT,
                                       CUTENSOR_COMPUTE_DESC_32F));
        MUST(cutensorCreatePlanPreference(handle, &preference, CUTENSOR_ALGO_DEFAULT,
                                          CUTENSOR_JIT_MODE_NONE));
        MUST(cutensorCreatePlan(handle, &plan, operation, preference, WORKSPACE));
    }

    int contract() {
        operands with(WORKSPACE);
        return cutensorContract(handle, plan, &ONE, with.ones, with.ones, &ZERO, with.product,
                                with.product, with.workspace, WORKSPACE, 0);
    }

    void destroy() {
        MUST(cutensorDestroyPlan(plan));
        MUST(cutensorDestroy(handle));
    }
};

struct multiple {
    cutensorMgHandle_t handle;
    cutensorMgContractionPlan_t plan;
    int64_t device_bytes, host_bytes;

    multiple() {
        const int32_t device = 0;
        cutensorMgTensorDescriptor_t matrix;
        cutensorMgContractionDescriptor_t operation;
        cutensorMgContractionFind_t find;
        MUST(cutensorMgCreate(&handle, 1, &device));
        MUST(cutensorMgCreateTensorDescriptor(handle, &matrix, 2, EXTENT, NULL, NULL, NULL, NULL, 1,
                                              &device, CUDA_R_32F));
        MUST(cutensorMgCreateContractionDescriptor(handle, &operation, matrix, LEFT, matrix, RIGHT,
                                                   matrix, RESULT, matrix, RESULT,
                                                   CUTENSOR_COMPUTE_32F));
        MUST(cutensorMgCreateContractionFind(handle, &find, CUTENSORMG_ALGO_DEFAULT));
        MUST(cutensorMgContractionGetWorkspace(handle, operation, find, CUTENSOR_WORKSPACE_DEFAULT,
                                               &device_bytes, &host_bytes));
        MUST(cutensorMgCreateContractionPlan(handle, &plan, operation, find, &device_bytes,
                                             host_bytes));
    }

    int contract() {
        operands with(device_bytes);
        const void *ones = with.ones, *addend = with.product;
        void *product = with.product, *host;
        cudaStream_t stream = 0;
        MUST(cudaMallocHost(&host, host_bytes + 1));
        int status = cutensorMgContraction(handle, plan, &ONE, &ones, &ones, &ZERO, &addend,
                                           &product, &with.workspace, host, &stream);
        cudaFreeHost(host);
        return status;
    }

    void destroy() {
        MUST(cutensorMgDestroyContractionPlan(plan));
        MUST(cutensorMgDestroy(handle));
    }
};

template <class library> static void correct(void) {
    for (int round = 0; round < 2; round++) {
        library tensors;
        SHOW(tensors.contract());
        tensors.destroy();
        MUST(cudaDeviceReset());
    }
}

template <class library> static void after_reset(void) {
    library tensors; /* @reset-handle */
    SHOW(tensors.contract());
    MUST(cudaDeviceReset()); /* @reset */
    SHOW(tensors.contract());
}

template <class library> static void switched(void) {
    CUcontext other;
    library tensors;
    SHOW(tensors.contract());
    MUST(cuCtxCreate(&other, NULL, 0, 0)); /* @switch */
    SHOW(tensors.contract());
    MUST(cuCtxDestroy(other));
}

int main(int, char **argv) {
    static const program programs[] = {
        {"correct", correct<single>},         {"mg_correct", correct<multiple>},
        {"after_reset", after_reset<single>}, {"mg_after_reset", after_reset<multiple>},
        {"switched", switched<single>},       {"mg_switched", switched<multiple>}};
    return run_named(programs, argv[1]);
}
