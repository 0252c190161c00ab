"""Run by each interpreter as `cases.py PROBE CASE`: holds the walker against sys._getframe."""

import asyncio
import ctypes
import dis
import gc
import importlib
import inspect
import os
import platform
import sys
import tempfile
import threading
import time

probe = ctypes.CDLL(sys.argv[1])  # its calls release the GIL
probe_with_gil = ctypes.PyDLL(sys.argv[1]) if hasattr(ctypes, "PyDLL") else None
probe.probe_version.restype = ctypes.c_char_p
probe.probe_supported.restype = ctypes.c_bool
probe.probe_position.restype = ctypes.c_size_t
SIZE = 1 << 16


def walk(library, most):
    buffer = ctypes.create_string_buffer(SIZE)
    library.probe_walk(buffer, ctypes.c_size_t(SIZE), most + 1)
    return buffer.value.split(b"\n")[1:-1]


def frames(frame):
    while frame:
        if frame.f_lineno is not None:
            text = f"{frame.f_code.co_name}\t{frame.f_code.co_filename}\t{frame.f_lineno}"
            yield text.encode("utf-8", "surrogateescape")
        frame = frame.f_back


def compare(library=probe, most=256):
    walked, wanted = walk(library, most), list(frames(sys._getframe()))[:most]
    assert walked == wanted, f"walked {walked}, wanted {wanted}"
    return walked


def constructs():
    def generator():
        yield compare()
        yield from (compare() for _ in range(2))

    async def coroutine():
        await asyncio.sleep(0)
        compare()

    class Thing:
        compare()

        def __init__(self):
            compare()

        @property
        def attribute(self):
            return compare()

    def handlers(captured):
        try:
            raise KeyError(compare())
        except KeyError:
            (lambda: captured and compare())()
        finally:
            compare(probe_with_gil)

    for _ in range(300):  # often enough for the interpreter to specialise the bytecode
        list(generator())
        assert Thing().attribute
        handlers(True)
        sorted([2, 1], key=lambda _: compare())
    asyncio.run(coroutine())


def line_tables():
    gaps = [1, 2, 3, 31, 32, 127, 128, 129, 255, 256, 2047, 2048, 70000]
    for gap in gaps:
        blank = "\n" * gap
        long_line = "; ".join(["x = len"] * gap if gap < 3000 else ["pass"])
        source = f"compare(){blank}{long_line}; compare()\nlen({blank}compare(){blank}); compare()\n"
        source += f"sorted([1], key={blank}lambda _: compare())"  # the call jumps back in lines
        exec(compile(source, f"gap-{gap}.py", "exec"))


def every_position():
    def check(code):
        starts = dict(dis.findlinestarts(code))
        if hasattr(code, "co_lines"):  # which also has the ranges with no line
            starts = {start: line for start, end, line in code.co_lines() if end > start}
        for position in range(0, len(code.co_code), 2):
            if position in starts:
                wanted = -1 if starts[position] is None else starts[position]
            found = probe.probe_line(ctypes.py_object(code), position)
            assert found == wanted, f"{code} at {position}: line {found}, wanted {wanted}"
        for inner in filter(inspect.iscode, code.co_consts):
            check(inner)

    for module in (asyncio.base_events, dis, inspect, os, platform, tempfile, threading):
        check(compile(inspect.getsource(module), module.__name__, "exec"))
    for gap in range(1, 35):  # the densest runs of jumps, forwards and back
        blank = "\n" * gap
        check(compile(f"pass{blank}" * 40 + f"f({blank}" * 40 + ")" * 40, f"gap-{gap}", "exec"))


def names():
    class Subclass(str):
        """Its instances keep their characters apart from their header."""

    def function():
        return compare()

    for text in ["größe", "контекст", "上下文", "𠮷🙂", "a\udcff\udc80b", "x" * 500]:
        for kind in (str, Subclass):
            function.__code__ = function.__code__.replace(
                co_name=kind(text), co_filename=kind(f"/{text}/{text}.py")
            )
            assert function()[1].startswith(text.encode("utf-8", "surrogateescape"))


def awkward_names():
    def function():
        return walk(probe, 1)[0].split(b"\t")

    function.__code__ = function.__code__.replace(co_name="a\ud800b", co_filename="上" * 5000)
    name, file, _ = function()
    assert name.decode() == "a\ufffdb"
    assert len(file) > 2000 and set(file.decode()) == {"上"}

    for length in [511, 512, 1 << 20]:
        function.__code__ = function.__code__.replace(co_name="x" * length, co_filename="y" * 2048)
        assert function()[:2] == [b"x" * 511, b"y" * 2047]


def depth():
    def descend(levels, most):
        return descend(levels - 1, most) if levels else compare(most=most)

    assert len(descend(500, 256)) == 256
    assert len(descend(5, 2)) == 2


def imports():
    with tempfile.TemporaryDirectory() as folder:
        for name, source in [("outer", "import inner"), ("inner", "import __main__ as m; seen = m.compare()")]:
            with open(os.path.join(folder, name + ".py"), "w") as file:
                file.write(source)
        sys.path.insert(0, folder)
        seen = importlib.import_module("outer").inner.seen
    assert sum(line.startswith(b"<module>") for line in seen) == 3
    assert any(b"<frozen importlib._bootstrap>" in line for line in seen)


def threads():
    def work():
        for _ in range(500):
            compare()
            gc.collect(0)
        finished.append(True)

    finished = []
    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert len(finished) == len(workers)


def positions():
    def helper():
        return probe.probe_position()

    here = {helper() for _ in range(200)}
    there = {helper() for _ in range(200)}
    # Specialising a call may move a frame's instruction once.
    assert len(here) <= 3 and len(there) <= 3 and not here & there and 0 not in here


def foreign_thread():
    libc, thread, result = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.c_size_t(1)
    assert libc.pthread_create(ctypes.byref(thread), None, probe.probe_position, None) == 0
    assert libc.pthread_join(thread, ctypes.byref(result)) == 0
    assert result.value == 0


class Late:
    def __del__(self, print_frames=probe.probe_print):
        print_frames()  # line: late


def shutdown():
    sys.late = Late()
    probe.probe_print_at_exit()


def daemons():
    for _ in range(2):
        threading.Thread(target=probe.probe_walk_for_ever, daemon=True).start()
    time.sleep(0.02)


def identity():
    supported = probe.probe_supported()
    print(probe.probe_version().decode(), platform.python_version(), supported, len(walk(probe, 9)))


def second_interpreter():
    ctypes.CDLL(sys.argv[3])
    assert probe.probe_version().decode() == platform.python_version()
    compare()


globals()[sys.argv[2]]()
