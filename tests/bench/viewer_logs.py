"""Usage: viewer_logs.py FOLDER RECORDS [RANKS]. Writes the logs of a made-up job.

Each rank has about RECORDS records. It serves clients on eight threads, each client with a context
of its own and one in a hundred leaked, and opens a stray context on GPU 0 of its eight-GPU host.
By count the records are 53% trace, 27% contexts with their binds, work and ends, 13% retains and
releases and 7% repeats; by size, contexts dominate. Native frames point into the ctxsan on PATH.
"""

import json
import os
import random
import shutil
import subprocess
import sys

PACKAGES = "/srv/venv/lib/python3.12/site-packages"
BINARY = os.path.realpath(shutil.which("ctxsan"))
CALL_SITES = 200
RECORDS_PER_CLIENT = 15


def code_addresses():
    symbols = subprocess.run(["nm", "-S", BINARY], capture_output=True, text=True).stdout
    rows = [row for row in map(str.split, symbols.splitlines()) if len(row) == 4]
    return [int(row[0], 16) + int(row[1], 16) // 2 for row in rows if row[2] in "tT"] or [0x1000]


class Log:
    def __init__(self, file, addresses, trace=True):
        self.file, self.addresses, self.trace = file, addresses, trace
        self.time = self.contexts = 0

    def write(self, type_, **fields):
        self.file.write(json.dumps({"type": type_, **fields}, separators=(",", ":")) + "\n")

    def tick(self):
        self.time += 50_000
        return self.time

    def event(self, call, thread, stack):
        actor = {"thread": 5000 + thread, "thread_name": f"worker-{thread}"}
        pthread = hex(0x7F3A00000000 + thread * 0x801000)
        return {"call": call, **actor, "pthread": pthread, "time": self.tick(), "stack": stack}

    def stack(self, number, package, function, file, line):
        chosen = random.Random(number).choices(self.addresses, k=24)
        frames = [
            {"function": "call", "file": f"{PACKAGES}/{package}/gpu.py", "line": 70},
            {"function": function, "file": f"/srv/app/{file}", "line": line},
            *({"module": 1, "offset": hex(address)} for address in chosen),
        ]
        self.write("stack", id=number, library=package, frames=frames)

    def context(self, event, kind, device):
        number = self.contexts = self.contexts + 1
        ids = {"driver_id": number, "cupti_context": number, "cupti_device": device}
        self.write("context", **event, id=number, handle=hex(0x55D000 + number % 64 * 256),
                   kind=kind, device=device, adopted=False, duration=40_000, **ids)
        return number

    def primary(self, thread, stack, device, holder):
        event = self.event("cuDevicePrimaryCtxRetain", thread, stack)
        number = self.context(event, "primary", device)
        self.write("retain", **event, device=device, context=number, holder=holder, reference=number)
        return number

    def client(self, number, gpu):
        thread, site = number % 8, 4 + number // 100 % CALL_SITES
        if number < 100 * CALL_SITES and number % 100 == 0:
            self.stack(site, "engine", f"open_{site}", "server.py", 10 * site)
        context = self.context(self.event("cuCtxCreate", thread, site), "created", gpu)
        bind = {**self.event("cuCtxPushCurrent", thread, site), "time": None}
        self.write("bound", **bind, context=context)
        self.write("worked", context=context, time=self.tick())
        for op, current in [("push", context), ("pop", None)] * 4 * self.trace:
            self.write("trace", thread=5000 + thread, time=self.tick(), op=op, context=current,
                       depth=int(op == "push"))
        share = {"device": gpu, "context": 1, "holder": "engine", "reference": 3 + thread}
        self.write("retain", **self.event("cuDevicePrimaryCtxRetain", thread, 3), **share)
        self.write("release", **self.event("cuDevicePrimaryCtxRelease", thread, 3), **share)
        self.write("repeat", finding=1, count=number + 1)
        if number % 100 != 99:
            end = self.event("cuCtxDestroy", thread, 3)
            self.write("end", **end, context=context, duration=20_000, refused=False)

    def process(self, rank, ranks, clients):
        host, gpu = divmod(rank, 8)
        self.write("header", format="ctxsan-log", version=1, tool="0.1.0", run="job",
                   host=f"node{host}", pid=5000 + gpu, ppid=1, command=["python", "server.py"],
                   cwd="/srv/app", start_sec=1760000000, start_nsec=rank, trace=self.trace,
                   rank=rank if ranks > 1 else None, local_rank=gpu if ranks > 1 else None)
        status = os.stat(BINARY)
        self.write("module", id=1, path=BINARY, build_id=None, size=status.st_size,
                   mtime=int(status.st_mtime), interpreter=True)
        self.write("cupti", path="libcupti.so.13", version=130001, clock_offset=0)
        for device in sorted({0, gpu}):
            self.write("device", device=device, uuid=f"GPU-{host:08x}-{device:04x}",
                       name="NVIDIA H200", sm_count=132, threads_per_sm=2048)
        for thread in range(8 * self.trace):
            self.write("thread", thread=5000 + thread, thread_name=f"worker-{thread}")
        self.stack(1, "engine", "start", "server.py", 5)
        self.stack(2, "monitor", "watch", "watchdog.py", 9)
        self.stack(3, "engine", "finish", "server.py", 20)
        self.write("worked", context=self.primary(0, 1, gpu, "engine"), time=self.tick())
        if gpu:
            self.primary(7, 2, 0, "monitor")
        self.write("finding", id=1, time=self.tick(), check="no-context", severity="error",
                   message="cuMemAlloc failed on a thread with no context", help="bind one first",
                   contexts=[], events=[{"role": "used", **self.event("cuMemAlloc", 1, 3)}], cause=0)
        for number in range(clients):
            self.client(number, gpu)
        self.write("exit", time=self.tick(), status=0)


def write_job(folder, records, ranks=1, trace=True):
    addresses = code_addresses()
    os.makedirs(folder, exist_ok=True)
    clients = -(-records // (RECORDS_PER_CLIENT if trace else RECORDS_PER_CLIENT - 8))
    for rank in range(ranks):
        with open(f"{folder}/ctxsan-{rank}.jsonl", "w", encoding="utf-8") as file:
            Log(file, addresses, trace).process(rank, ranks, clients)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    write_job(sys.argv[1], *map(int, sys.argv[2:]))
