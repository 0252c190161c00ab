/* CUDA 13's cuCtxCreate, whichever headers are installed. */
#pragma once

#include <cuda.h>

#if CUDA_VERSION < 13000
#undef cuCtxCreate
#define cuCtxCreate cuCtxCreate_v4
#endif
