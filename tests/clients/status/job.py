"""Usage: job.py STEP... Each step is a function of this file. "ready" is printed before a step
that does not return."""

import ctypes
import itertools
import os
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")
address = ctypes.c_void_p()
MIB = 1 << 20
HOUR = 3600 * 10**9


def made(function, *arguments):
    handle = ctypes.c_void_p()
    result = function(ctypes.byref(handle), *arguments)
    if result:
        sys.exit(f"{function.__name__} gave {result}")
    return handle


def ready():
    print("ready", os.getpid(), flush=True)


def mebibytes(count):
    return ctypes.byref(address), ctypes.c_size_t(count * MIB)


def launching(name, value, on=None):
    kernel = made(cuda.cuModuleGetFunction, module, name)
    word = ctypes.pointer(ctypes.c_uint64(value))
    return kernel, 1, 1, 1, 1, 1, 1, 0, on or stream, ctypes.pointer(word), None


def hold():
    cuda.cuMemAlloc_v2(*mebibytes(300))  # line: weights
    cuda.cuMemAlloc_v2(*mebibytes(900))  # line: scratch
    cuda.cuMemFree_v2(address)
    for _ in range(5):
        cuda.cuMemAlloc_v2(*mebibytes(20))  # line: cache


def pooled():
    for round in range(10):
        cuda.cuMemAllocAsync(*mebibytes(8), stream)  # line: pooled
        if round < 9:
            cuda.cuMemFreeAsync(address, stream)


def hog():
    cuda.cuMemAlloc_v2(*mebibytes(3000))  # line: hog


def starve():
    sys.exit(cuda.cuMemAlloc_v2(*mebibytes(100_000)))  # line: starve


def many_lines():
    for number in range(400):
        exec(compile("cuda.cuMemAlloc_v2(*mebibytes(1))", f"made-up-{number}.py", "exec"))


def idle():
    ready()
    time.sleep(3600)


def wait():
    cuda.cuLaunchKernel(*launching(b"busy", HOUR))  # line: launch
    ready()
    cuda.cuStreamSynchronize(stream)  # line: wait


def wait_elsewhere():
    cuda.cuLaunchKernel(*launching(b"busy", HOUR))
    ready()
    cuda.cuCtxSynchronize()  # line: elsewhere


def record_between_launches():
    """The event stands for the first of two launches of busy, and for none of look_up."""
    event = made(cuda.cuEventCreate, 0)
    for round in range(2):
        cuda.cuLaunchKernel(*launching(b"busy", HOUR))  # line: recorded
        if not round:
            cuda.cuEventRecord(event, stream)
        cuda.cuLaunchKernel(*launching(b"look_up", 1))
    return event


def wait_for_event():
    event = record_between_launches()
    ready()
    cuda.cuEventSynchronize(event)


def wait_through_streams():
    event = record_between_launches()
    for _ in range(2):
        side = made(cuda.cuStreamCreate, 1)
        cuda.cuStreamWaitEvent(side, event, 0)
        cuda.cuEventRecord(event, side)
    cuda.cuLaunchKernel(*launching(b"look_up", 1, side))  # line: behind
    cuda.cuEventRecord(event, side)
    cuda.cuStreamWaitEvent(stream, event, 0)
    ready()
    cuda.cuStreamSynchronize(side)


def starve_default_pool():
    pool = made(cuda.cuDeviceGetDefaultMemPool, 0)
    cuda.cuMemAllocFromPoolAsync(*mebibytes(100_000), pool, stream)


def launch_only():
    arguments = launching(b"busy", 1)
    ready()
    cuda.cuLaunchKernel(*arguments)  # line: queue


def alternate():
    short, store = launching(b"busy", 20_000), launching(b"look_up", 1)
    ready()
    for _ in itertools.count():
        cuda.cuLaunchKernel(*short)
        cuda.cuStreamSynchronize(stream)  # line: after-busy
        cuda.cuLaunchKernel(*store)
        cuda.cuCtxSynchronize()  # line: after-look_up


def in_thread(name, work):
    def run():
        ctypes.CDLL(None).prctl(15, name)
        work()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def threads():
    done = threading.Barrier(3)

    def popped():
        cuda.cuCtxPushCurrent_v2(primary)
        cuda.cuCtxPopCurrent_v2(None)
        done.wait()
        time.sleep(3600)

    def own():
        made(cuda.cuCtxCreate_v2, 0, 0)
        cuda.cuMemAlloc_v2(*mebibytes(64))
        cuda.cuCtxPushCurrent_v2(primary)
        cuda.cuCtxPopCurrent_v2(None)
        done.wait()
        time.sleep(3600)

    in_thread(b"ended", lambda: cuda.cuCtxSetCurrent(primary)).join()
    in_thread(b"popped", popped)
    in_thread(b"own\x1b[2J\xff", own)
    done.wait()


def watchdog():
    in_thread(b"waiter", lambda: (cuda.cuCtxSetCurrent(primary), wait()))
    sys.stdin.readline()
    ctypes.CDLL(None).exit(7)


def fork():
    if os.fork():
        os.wait()
        return
    cuda.cuCtxSynchronize()
    cuda.cuMemAlloc_v2(*mebibytes(1))
    with open("/proc/self/maps", encoding="utf-8") as maps:
        print("child maps it:", ".status" in maps.read(), flush=True)
    ctypes.CDLL(None).exit(0)


def pause():
    ready()
    sys.stdin.readline()


cuda.cuInit(0)
primary = made(cuda.cuDevicePrimaryCtxRetain, 0)
cuda.cuCtxSetCurrent(primary)
module = made(cuda.cuModuleLoadData, b"kernels")
stream = made(cuda.cuStreamCreate, 0)
for step in sys.argv[1:]:
    globals()[step]()
