/* The per-thread-stream forms. Nothing is ever queued, so they act as the plain ones; they are
 * not aliases, because the real ones have addresses of their own. */
#include "tools/sim/driver.h"

#define FORM(name, suffix, parameters, arguments) \
    CUresult name##_##suffix parameters {         \
        driver_journal(__func__);                 \
        return name arguments;                    \
    }

/* clang-format off */
FORM(cuStreamSynchronize, ptsz, (CUstream s), (s))
FORM(cuStreamQuery, ptsz, (CUstream s), (s))
FORM(cuStreamGetCtx, ptsz, (CUstream s, CUcontext *context), (s, context))
FORM(cuStreamWaitEvent, ptsz, (CUstream s, CUevent event, unsigned flags), (s, event, flags))
FORM(cuStreamBeginCapture_v2, ptsz, (CUstream s, CUstreamCaptureMode mode), (s, mode))
FORM(cuStreamEndCapture, ptsz, (CUstream s, CUgraph *graph), (s, graph))
FORM(cuStreamIsCapturing, ptsz, (CUstream s, CUstreamCaptureStatus *status), (s, status))
FORM(cuEventRecord, ptsz, (CUevent event, CUstream s), (event, s))
FORM(cuGraphLaunch, ptsz, (CUgraphExec exec, CUstream s), (exec, s))
FORM(cuMemAllocAsync, ptsz, (CUdeviceptr *address, size_t size, CUstream s), (address, size, s))
FORM(cuMemFreeAsync, ptsz, (CUdeviceptr address, CUstream s), (address, s))
FORM(cuMemsetD8_v2, ptds, (CUdeviceptr to, unsigned char value, size_t size), (to, value, size))
FORM(cuMemcpyHtoD_v2, ptds, (CUdeviceptr to, const void *from, size_t size), (to, from, size))
FORM(cuMemcpyDtoH_v2, ptds, (void *to, CUdeviceptr from, size_t size), (to, from, size))
FORM(cuMemcpyDtoD_v2, ptds, (CUdeviceptr to, CUdeviceptr from, size_t size), (to, from, size))
FORM(cuMemsetD8Async, ptsz, (CUdeviceptr to, unsigned char value, size_t size, CUstream s),
     (to, value, size, s))
FORM(cuMemcpyHtoDAsync_v2, ptsz, (CUdeviceptr to, const void *from, size_t size, CUstream s),
     (to, from, size, s))
FORM(cuMemcpyDtoHAsync_v2, ptsz, (void *to, CUdeviceptr from, size_t size, CUstream s),
     (to, from, size, s))
FORM(cuMemcpyDtoDAsync_v2, ptsz, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s),
     (to, from, size, s))
FORM(cuLaunchKernelEx, ptsz,
     (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
     (config, function, arguments, extra))
FORM(cuLaunchKernel, ptsz,
     (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
      unsigned bz, unsigned shared_bytes, CUstream s, void **arguments, void **extra),
     (function, gx, gy, gz, bx, by, bz, shared_bytes, s, arguments, extra))
/* clang-format on */
