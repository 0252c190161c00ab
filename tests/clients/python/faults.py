"""Faults made through ctypes. Usage: faults.py CASE"""

import atexit
import ctypes
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")


def create():
    context = ctypes.c_void_p()
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0  # line: create
    return context


def leak():
    create()  # line: leak


def größe_上下文_𠮷():
    create()  # line: non-ascii


def huge_name():
    """Code generators have been known to pass the source as the file's name."""
    exec(compile("create()", "x" * (1 << 20), "exec"))


def threads():
    def decode():
        cuda.cuCtxSetCurrent(context)  # line: bind
        bound.set()
        destroyed.wait()

    context, bound, destroyed = create(), threading.Event(), threading.Event()
    decoder = threading.Thread(target=decode)
    decoder.start()
    bound.wait()
    cuda.cuCtxDestroy_v2(context)  # line: destroy
    destroyed.set()
    decoder.join()


def two_binders():
    """Both binds have the same native stack; only the Python line tells them apart."""

    def decode():
        cuda.cuCtxSetCurrent(context)
        cuda.cuCtxSetCurrent(None)
        cuda.cuCtxSetCurrent(context)  # line: second bind
        bound.set()
        time.sleep(600)

    context, bound = create(), threading.Event()
    threading.Thread(target=decode, daemon=True).start()
    bound.wait()
    cuda.cuCtxDestroy_v2(context)


class Owner:
    def __init__(self):
        self.context, self.destroy = create(), cuda.cuCtxDestroy_v2

    def close(self):
        self.destroy(self.context)  # line: close

    def __del__(self):
        self.destroy(self.context)  # line: finalizer


def shutdown():
    sys.owner = Owner()
    atexit.register(sys.owner.close)


def after_shutdown():
    """The C library destroys the context again, when the interpreter is gone."""
    context = create()
    cuda.cuCtxDestroy_v2(context)  # line: early destroy
    getattr(ctypes.CDLL(None), "__cxa_atexit")(cuda.cuCtxDestroy_v2, context, None)


def daemons():
    """No fault: the interpreter shuts down around threads that keep binding."""

    def spin():
        while True:
            cuda.cuCtxPushCurrent_v2(primary)
            cuda.cuCtxPopCurrent_v2(None)

    primary = ctypes.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(primary), 0) == 0
    for _ in range(2):
        threading.Thread(target=spin, daemon=True).start()
    time.sleep(0.05)


assert cuda.cuInit(0) == 0  # line: init
globals()[sys.argv[1]]()  # line: main
