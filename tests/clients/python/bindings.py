"""NVIDIA's own Python bindings, which reach the driver through cuGetProcAddress."""

import sys

from cuda.bindings import driver


def ok(answer):
    result, *values = answer
    assert result == driver.CUresult.CUDA_SUCCESS, result
    return values[0] if values else None


def green_context():
    kind = driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM
    whole = ok(driver.cuDeviceGetDevResource(device, kind))
    parts = ok(driver.cuDevSmResourceSplitByCount(1, whole, 0, 16))
    description = ok(driver.cuDevResourceGenerateDesc(parts, 1))
    flags = driver.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM
    return ok(driver.cuGreenCtxCreate(description, device, flags))  # line: green


def correct():
    created = ok(driver.cuCtxCreate(None, 0, device))
    primary = ok(driver.cuDevicePrimaryCtxRetain(device))
    green = green_context()
    for context in [primary, ok(driver.cuCtxFromGreenCtx(green)), created]:
        ok(driver.cuCtxPushCurrent(context))
        ok(driver.cuMemFree(ok(driver.cuMemAlloc(256))))
        assert int(ok(driver.cuCtxPopCurrent())) == int(context)
    ok(driver.cuGreenCtxDestroy(green))
    ok(driver.cuDevicePrimaryCtxRelease(device))
    ok(driver.cuCtxDestroy(created))


def green_destroyed_while_current():
    green = green_context()
    ok(driver.cuCtxPushCurrent(ok(driver.cuCtxFromGreenCtx(green))))  # line: push
    ok(driver.cuGreenCtxDestroy(green))  # line: destroy
    ok(driver.cuCtxPopCurrent())


def no_context():
    context = ok(driver.cuCtxCreate(None, 0, device))
    ok(driver.cuCtxPopCurrent())  # line: pop
    result, _ = driver.cuMemAlloc(256)  # line: allocate
    print(result.name)
    ok(driver.cuCtxDestroy(context))


ok(driver.cuInit(0))
device = ok(driver.cuDeviceGet(0))
globals()[sys.argv[1]]()
