/* cuda.h as a program sees it, with CUDA 13's spellings on older toolkits too. */
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#if CUDA_VERSION < 13000
#undef cuCtxCreate
#define cuCtxCreate(context, parameters, flags, device) cuCtxCreate_v2(context, flags, device)
#endif

CUresult cuGraphAddNode_v2(CUgraphNode *, CUgraph, const CUgraphNode *, const CUgraphEdgeData *,
                           size_t, CUgraphNodeParams *);
CUresult cuCtxRecordEvent(CUcontext, CUevent);
CUresult cuCtxWaitEvent(CUcontext, CUevent);
CUresult cuGreenCtxStreamCreate(CUstream *, CUgreenCtx, unsigned, int);

/* The CUDA runtime calls the unsuffixed forms, which cuda.h maps to _v2. */
CUresult legacy_reset(CUdevice) __asm__("cuDevicePrimaryCtxReset");
CUresult legacy_release(CUdevice) __asm__("cuDevicePrimaryCtxRelease");
CUresult legacy_set_flags(CUdevice, unsigned) __asm__("cuDevicePrimaryCtxSetFlags");

#define EMPTY_KERNEL ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nop(){ret;}\n"
