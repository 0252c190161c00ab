"""What the generated suites do to the driver. A call that fails raises, as a framework's would."""

import ctypes
import functools

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    result = getattr(cuda, name)(*arguments)
    if result:
        raise RuntimeError(f"{name} gave {result}")


def made_by(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


@functools.cache
def start():
    """Once a process: the primary context, and memory that later tests rely on."""
    call("cuInit", 0)
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
    return made_by("cuMemAlloc_v2", ctypes.c_size_t(4096)), made_by("cuModuleLoadData", b"x")


def launch(index, module=None, kernel=b"look_up"):
    """The stand-in's look_up faults from index 1000 on, and says so at the next wait."""
    function = made_by("cuModuleGetFunction", module or start()[1], kernel)
    argument = ctypes.c_uint64(index)
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(argument), ctypes.addressof(argument))
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)


def work():
    launch(1)
    call("cuMemsetD8_v2", start()[0], 0, ctypes.c_size_t(16))
    call("cuCtxSynchronize")


def create():
    start()
    context = made_by("cuCtxCreate_v2", 0, 0)
    made_by("cuCtxPopCurrent_v2")
    return context


def destroy(context):
    return cuda.cuCtxDestroy_v2(context)


def destroy_twice():
    context = create()
    destroy(context)
    destroy(context)


def reset():
    start()
    call("cuDevicePrimaryCtxReset_v2", 0)


def begin_capture():
    start()
    stream = made_by("cuStreamCreate", 1)
    call("cuStreamBeginCapture_v2", stream, 0)
    return stream
