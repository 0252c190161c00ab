#include "tests/programs/common/kernels.h"

#include <dlfcn.h>
#include <pthread.h>

const char KERNELS[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,\n"
    "                           .param .b64 function, .param .b64 char_size);\n"
    ".global .b8 text[4] = {98, 97, 100, 0};\n"
    ".visible .const .u32 gain;\n"
    /* Stores one word. */
    ".visible .entry store(.param .u64 to) {\n"
    "  .reg .u64 p; ld.param.u64 p, [to]; st.global.u32 [p], 1; ret; }\n"
    /* Stores four words at once, which needs 16-byte alignment. */
    ".visible .entry store4(.param .u64 to) {\n"
    "  .reg .u64 p; .reg .u32 v; ld.param.u64 p, [to]; mov.u32 v, 1;\n"
    "  st.global.v4.u32 [p], {v, v, v, v}; ret; }\n"
    /* Stores the constant `gain`. */
    ".visible .entry store_gain(.param .u64 to) {\n"
    "  .reg .u64 p; .reg .u32 v; ld.param.u64 p, [to]; ld.const.u32 v, [gain];\n"
    "  st.global.u32 [p], v; ret; }\n"
    /* Asserts that the token is below 1000. */
    ".visible .entry look_up(.param .u64 token) {\n"
    "  .reg .u64 t, s; .reg .pred fine; ld.param.u64 t, [token]; setp.lt.u64 fine, t, 1000;\n"
    "  @fine ret; cvta.global.u64 s, text;\n"
    "  { .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;\n"
    "    st.param.b64 [a], s; st.param.b64 [b], s; st.param.b32 [c], 1; st.param.b64 [d], s;\n"
    "    st.param.b64 [e], 1; call.uni __assertfail, (a, b, c, d, e); }\n"
    "  ret; }\n"
    /* Traps if the flag is still zero. */
    ".visible .entry need_flag(.param .u64 flag) {\n"
    "  .reg .u64 p; .reg .u32 v; .reg .pred unset; ld.param.u64 p, [flag];\n"
    "  ld.global.u32 v, [p]; setp.eq.u32 unset, v, 0; @unset trap; ret; }\n"
    /* Keeps its stream busy for so many nanoseconds. */
    ".visible .entry busy(.param .u64 nanoseconds) {\n"
    "  .reg .u64 end, now; .reg .pred early; ld.param.u64 end, [nanoseconds];\n"
    "  mov.u64 now, %globaltimer; add.u64 end, end, now;\n"
    "again: mov.u64 now, %globaltimer; setp.lt.u64 early, now, end; @early bra again; ret; }\n"
    /* Sets the byte of the SM that it runs on. */
    ".visible .entry mark_sm(.param .u64 map) {\n"
    "  .reg .u64 p, sm; .reg .u32 id; ld.param.u64 p, [map]; mov.u32 id, %smid;\n"
    "  cvt.u64.u32 sm, id; add.u64 p, p, sm; nanosleep.u32 20000; st.global.u8 [p], 1; ret; }\n";

CUfunction store, store4, store_gain, look_up, need_flag, busy, mark_sm;
CUlibrary kernel_library;
CUstream side;
CUdeviceptr buffer, workspace;
CUgraph graph;
unsigned word;

void bind_primary(CUdevice device) {
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&primary, device)); /* @gpu_retained */
    MUST(cuCtxSetCurrent(primary));                   /* @gpu_bound */
}

void load_kernels(void) {
    MUST(cuModuleLoadData(&module, KERNELS));
    MUST(cuModuleGetFunction(&store, module, "store"));
    MUST(cuModuleGetFunction(&store4, module, "store4"));
    MUST(cuModuleGetFunction(&store_gain, module, "store_gain"));
    MUST(cuModuleGetFunction(&look_up, module, "look_up"));
    MUST(cuModuleGetFunction(&need_flag, module, "need_flag"));
    MUST(cuModuleGetFunction(&busy, module, "busy"));
    MUST(cuModuleGetFunction(&mark_sm, module, "mark_sm"));
}

void open_gpu(void) {
    bind_primary(0);
    load_kernels();
    MUST(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    MUST(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    MUST(cuMemAlloc(&buffer, BYTES));
    MUST(cuMemsetD8(buffer, 0, BYTES));
    MUST(cuCtxSynchronize());
}

CUfunction library_function(const char *name) {
    CUkernel kernel;
    CUfunction function;
    if (!kernel_library)
        MUST(cuLibraryLoadData(&kernel_library, KERNELS, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, kernel_library, name));
    MUST(cuKernelGetFunction(&function, kernel));
    return function;
}

CUresult launch_with(CUfunction kernel, CUstream on, unsigned long long value) {
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, on, (void *[]){&value}, NULL);
}

void hold_back(CUstream on) {
    MUST(launch_with(busy, on, 100000000)); /* @held_back */
}

void run_layers(int count) {
    for (int i = 0; i < count; i++)
        MUST(launch_with(store, stream, buffer + 64)); /* @layer */
}

void replay(void) {
    CUgraphExec exec;
    MUST(cuGraphInstantiate(&exec, graph, 0));
    SHOW(cuGraphLaunch(exec, stream)); /* @replayed */
    SHOW(cuStreamSynchronize(stream)); /* @replay_waited */
}

void make_frame(unsigned char value) {
    MUST(cuMemAlloc(&workspace, 4 * MIB)); /* @frame_made */
    MUST(cuMemsetD8(workspace, value, 4 * MIB));
    MUST(cuCtxSynchronize());
}

void *past_the_shim(const char *name) {
    void *(*find)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    if (!find)
        find = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.17");
    return find(dlopen("libcuda.so.1", RTLD_LAZY), name);
}

static void *run_with_primary(void *step) {
    pthread_setname_np(pthread_self(), "other");
    MUST(cuCtxSetCurrent(primary));
    ((void (*)(void))step)();
    return NULL;
}

void on_another_thread(void (*step)(void)) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, run_with_primary, (void *)step));
    MUST(pthread_join(thread, NULL));
}
