/* Partitions that were meant to be disjoint. */
#include "tests/programs/common/kernels.h"

#define MAX_SMS 512

static CUgreenCtx prefill, decode;

static void split_device(CUdevResource *groups, unsigned count) {
    CUdevResource all;
    MUST(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(cuDevSmResourceSplitByCount(groups, &count, &all, NULL, 0, 16));
}

static CUgreenCtx green_of(CUdevResource *group) {
    CUdevResourceDesc description;
    CUgreenCtx green;
    MUST(cuDevResourceGenerateDesc(&description, group, 1));
    MUST(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    return green;
}

static void find_sms(CUgreenCtx green, CUdeviceptr map, unsigned char used[MAX_SMS]) {
    CUstream own;
    MUST(cuGreenCtxStreamCreate(&own, green, CU_STREAM_NON_BLOCKING, 0));
    MUST(cuLaunchKernel(mark_sm, 4096, 1, 1, 32, 1, 1, 0, own, (void *[]){&map}, NULL));
    MUST(cuStreamSynchronize(own));
    MUST(cuMemcpyDtoH(used, map, MAX_SMS));
    MUST(cuStreamDestroy(own));
}

static void compare_and_destroy_partitions(void) {
    unsigned char by_prefill[MAX_SMS], by_decode[MAX_SMS];
    int prefill_sms = 0, decode_sms = 0, shared_sms = 0;
    find_sms(prefill, buffer, by_prefill);
    find_sms(decode, buffer + MAX_SMS, by_decode);
    for (int sm = 0; sm < MAX_SMS; sm++) {
        prefill_sms += by_prefill[sm];
        decode_sms += by_decode[sm];
        shared_sms += by_prefill[sm] && by_decode[sm];
    }
    SHOW(prefill_sms);
    SHOW(decode_sms);
    SHOW(shared_sms);
    MUST(cuGreenCtxDestroy(decode));
    MUST(cuGreenCtxDestroy(prefill));
}

static void make_decode_partition(void) {
    CUdevResource group;
    split_device(&group, 1); /* @make_decode_partition */
    decode = green_of(&group);
}

/* Each of two green contexts split the whole device for itself, so both got the same SMs. */
PROGRAM(greens_split_twice) {
    CUdevResource group;
    open_gpu();
    split_device(&group, 1);
    prefill = green_of(&group);
    make_decode_partition();
    compare_and_destroy_partitions();
}

/* Both green contexts come from one split. */
PROGRAM(ok_greens_from_one_split) {
    CUdevResource groups[2];
    open_gpu();
    split_device(groups, 2);
    prefill = green_of(&groups[0]);
    decode = green_of(&groups[1]);
    compare_and_destroy_partitions();
}

static void run_on(CUgreenCtx green) {
    unsigned char used[MAX_SMS];
    find_sms(green, buffer, used);
}

/* The second partition is cut from what the first left over. */
PROGRAM(greens_from_a_remainder) {
    CUdevResource all, group, rest;
    unsigned count = 1;
    open_gpu();
    MUST(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(cuDevSmResourceSplitByCount(&group, &count, &all, &rest, 0, 16));
    prefill = green_of(&group);
    CUgreenCtx others = green_of(&rest);
    MUST(cuGreenCtxGetDevResource(others, &rest, CU_DEV_RESOURCE_TYPE_SM));
    MUST(cuDevSmResourceSplitByCount(&group, &count, &rest, NULL, 0, 16));
    decode = green_of(&group);
    compare_and_destroy_partitions();
    MUST(cuGreenCtxDestroy(others));
}

static CUdevResource copy_of_a_split(void) {
    CUdevResource group;
    split_device(&group, 1); /* @copied_split */
    return group;
}

PROGRAM(greens_from_copied_groups) {
    CUdevResource groups[2];
    open_gpu();
    groups[0] = copy_of_a_split();
    prefill = green_of(&groups[0]);
    groups[1] = copy_of_a_split();
    decode = green_of(&groups[1]);
    compare_and_destroy_partitions();
}

PROGRAM(greens_split_twice_in_turn) {
    open_gpu();
    for (int i = 0; i < 2; i++) {
        make_decode_partition();
        run_on(decode);
        MUST(cuGreenCtxDestroy(decode));
    }
}
