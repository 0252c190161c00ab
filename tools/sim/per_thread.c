/* The per-thread-stream forms. Each is the plain one, during which a NULL stream means the
 * thread's own. */
#include "tools/sim/work.h"

#define FORM(name, suffix, parameters, arguments) \
    CUresult name##_##suffix parameters {         \
        driver_journal(__func__);                 \
        null_is_per_thread = true;                \
        CUresult result = name arguments;         \
        null_is_per_thread = false;               \
        return result;                            \
    }

/* A form that functions.def does not list. */
#define ADDED_FORM(name, version, parameters, arguments) \
    FORM(name, ptsz, parameters, arguments)              \
    RESOLVES(name, _ptsz, version);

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
ADDED_FORM(cuLaunchCooperativeKernel, 9000,
           (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
            unsigned bz, unsigned shared_bytes, CUstream s, void **arguments),
           (function, gx, gy, gz, bx, by, bz, shared_bytes, s, arguments))
ADDED_FORM(cuStreamGetId, 12000, (CUstream s, unsigned long long *id), (s, id))
ADDED_FORM(cuStreamGetFlags, 7000, (CUstream s, unsigned *flags), (s, flags))
ADDED_FORM(cuEventRecordWithFlags, 11010, (CUevent event, CUstream s, unsigned flags),
           (event, s, flags))
ADDED_FORM(cuLaunchHostFunc, 10000, (CUstream s, CUhostFn function, void *data),
           (s, function, data))
ADDED_FORM(cuStreamAddCallback, 7000,
           (CUstream s, CUstreamCallback callback, void *data, unsigned flags),
           (s, callback, data, flags))
ADDED_FORM(cuMemcpyAsync, 7000, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s),
           (to, from, size, s))
/* clang-format on */
