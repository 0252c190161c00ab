/* Programs that would be harmed by what the shim does on its own account. Where that takes a race,
 * the stand-in driver lets the other thread in at the worst moment. */
#include "shim/ctxsan.h"
#include "tests/programs/common/kernels.h"

#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void before_call(const char *function, void (*step)(void)) {
    void (*arrange)(const char *, void (*)(void)) = dlsym(RTLD_DEFAULT, "stand_in_before_call");
    MUST(!arrange);
    arrange(function, step);
}

PROGRAM(default_stream_destroyed) {
    open_gpu();
    run_layers(1);
    SHOW(cuStreamDestroy(NULL));
    MUST(cuStreamCreate(&stream, 0));
    run_layers(1);
    SHOW(cuStreamSynchronize(stream));
}

static void launch_in_green(CUdeviceptr last) {
    create_green();
    MUST(cuCtxSetCurrent(view));
    MUST(launch_with(store, NULL, buffer));
    MUST(launch_with(store, NULL, last)); /* @last */
    SHOW(cuCtxSynchronize());
    cuCtxSetCurrent(primary);
    cuGreenCtxDestroy(green);
}

PROGRAM(greens_come_and_go) {
    open_gpu();
    for (int i = 0; i < 8; i++)
        launch_in_green(buffer);
    launch_in_green(8);
}

static pthread_t ender;
static atomic_bool ended;

static void *end_context(void *unused) {
    if (a)
        MUST(cuCtxDestroy(a));
    else if (strcmp(argument(0), "reset") == 0)
        MUST(cuDevicePrimaryCtxReset(0));
    else
        MUST(cuDevicePrimaryCtxRelease(0));
    ended = true;
    return unused;
}

static void try_to_end(void) {
    MUST(pthread_create(&ender, NULL, end_context, NULL));
    usleep(200000);
    printf("ended under the wait: %d\n", (int)ended);
}

/* The argument is destroy, reset or release. */
SCENARIO(ended_while_the_header_waits) {
    strcmp(argument(0), "destroy") == 0 ? create(&a) : bind_primary(0);
    MUST(launch(load_kernel(), NULL));
    MUST(cuCtxSetCurrent(NULL));
    before_call("cuCtxSynchronize_v2", try_to_end);
    SHOW(ctxsan_synchronize());
    MUST(pthread_join(ender, NULL));
}

static CUmemoryPool pool;

static void destroy_pool(void) {
    MUST(cuMemPoolDestroy(pool));
}

static void destroy_pool_elsewhere(void) {
    on_another_thread(destroy_pool);
}

/* The shim restores the thread's capture mode once it has learnt the pool. */
static void after_the_question(void) {
    before_call("cuThreadExchangeStreamCaptureMode", destroy_pool_elsewhere);
}

PROGRAM(pool_destroyed_under_its_first_allocation) {
    open_gpu();
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    MUST(cuDeviceGetDefaultMemPool(&pool, 0)); /* or it would get the other's address */
    MUST(cuMemPoolCreate(&pool, &properties));
    before_call("cuPointerGetAttribute", after_the_question);
    MUST(cuMemAllocFromPoolAsync(&mem, BYTES, pool, stream));
    MUST(cuMemFreeAsync(mem, stream));
    MUST(cuStreamSynchronize(stream));
    dprintf(STDOUT_FILENO, "now the default pool\n");
    MUST(cuMemAllocAsync(&mem, BYTES, stream));
}

static void begin_capture(void) {
    MUST(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static void begin_capture_on_worker(void) {
    on_worker(begin_capture);
}

static void end_capture(void) {
    printf("the capture gave %d\n", (int)cuStreamEndCapture(side, &graph));
}

PROGRAM(capture_begun_while_markers_are_pinned) {
    open_gpu();
    on_worker(set_primary);
    before_call("cuMemHostRegister_v2", begin_capture_on_worker);
    run_layers(1);
    on_worker(end_capture);
    end_worker();
}

/* The second kernel gets the first one's address, and nothing follows its only parameter. */
SCENARIO(function_replaced_unseen) {
    static const char *const images[] = {".entry k(.param .u64 a, .param .u64 b)",
                                         ".entry k(.param .u64 a)"};
    CUresult (*load)(CUmodule *, const void *) = past_the_shim("cuModuleLoadData");
    CUresult (*get)(CUfunction *, CUmodule, const char *) = past_the_shim("cuModuleGetFunction");
    CUresult (*unload)(CUmodule) = past_the_shim("cuModuleUnload");
    create(&a);
    create(&b);
    MUST(cuMemAlloc(&mem, BYTES));
    MUST(cuCtxDestroy(b)); /* from here on, arguments are searched for its memory */
    CUfunction functions[2];
    for (volatile int i = 0; i < 2; i++) {
        uint64_t value = 0;
        MUST(load(&module, images[i]));
        MUST(get(&functions[i], module, "k"));
        void *parameters[] = {&value, i ? (void *)8 : &value};
        MUST(cuLaunchKernel(functions[i], 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
        MUST(cuCtxSynchronize());
        MUST(unload(module));
    }
    printf("same address: %d\n", functions[0] == functions[1]);
    MUST(cuCtxDestroy(a));
}

enum {
    STACK_BYTES = 256 << 10
};

static char *stacks;

static __attribute__((noinline)) void allocate(void) {
    MUST(cuMemAlloc(&mem, BYTES));
    __asm__ volatile("");
}

static void *allocate_at_one_position(void *unused) {
    MUST(cuCtxSetCurrent(primary));
    volatile char *room =
        alloca((size_t)((char *)__builtin_frame_address(0) - (stacks + STACK_BYTES / 2)));
    room[0] = 0;
    allocate();
    __asm__ volatile("");
    return unused;
}

static void run_on_stack(size_t size) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    MUST(pthread_attr_setstack(&attributes, stacks, size));
    MUST(pthread_create(&thread, &attributes, allocate_at_one_position, NULL));
    MUST(pthread_join(thread, NULL));
}

/* The second thread inherits the first one's record, and calls from where it did. */
PROGRAM(shorter_stack_at_the_same_position) {
    bind_primary(0);
    stacks = mmap(NULL, STACK_BYTES + (64 << 10), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run_on_stack(STACK_BYTES + (64 << 10));
    MUST(mprotect(stacks + STACK_BYTES, 64 << 10, PROT_NONE));
    run_on_stack(STACK_BYTES);
}
