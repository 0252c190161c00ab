#!/usr/bin/env python3
"""Times the same work natively and under each tool, in turns, and prints the median of the paired
ratios with its 95% interval. docs/performance.md describes the method."""
import argparse
import importlib.util
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", "build")).resolve()
CALLS = [str(BUILD / "tests/bench/calls")]
RUNTIME = [str(BUILD / "tests/bench/runtime")]
STEPS = [sys.executable, str(HERE / "torch_step.py"), str(BUILD / "tests/bench/libsampler.so")]
START_UP = [sys.executable, "-c", "import torch; torch.zeros(1).cuda()"]
FRESH = ["push-pop", "push-pop threads", "set", "set threads", "get", "event"]
AGED = [*FRESH, "push-pop alternating", "set alternating"]
OURS = ["native", "ctxsan", "--faults off"]
FAULT_FINDERS = ["--faults exact", "CUDA_LAUNCH_BLOCKING=1", "compute-sanitizer"]
CORES = sorted(os.sched_getaffinity(0))


def environment(variables):
    """A tool's variables shift the heap, by the same amount in every run, which can change the speed
    by itself. Padding of a random length turns that bias into noise."""
    return {**os.environ, **variables, "BENCH_PADDING": "x" * random.randrange(8192)}


class Worker:
    """A process that answers each request with a line "= NUMBER", after any lines of sampler.c."""

    def __init__(self, tool, command):
        prefix, variables = tool
        self.samples = Counter()
        self.offsets = []  # of the samples in the shim
        self.process = subprocess.Popen(prefix + command, env=environment(variables), text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, request):
        print(request, file=self.process.stdin, flush=True)

    def receive(self):
        for line in self.process.stdout:
            if line.startswith("= "):
                return float(line[2:])
            if line.startswith("+ "):
                self.offsets.append(line[2:])
            if line.startswith("@ "):
                _, count, library = line.strip().split(maxsplit=2)
                self.samples[library] += int(count)
        sys.exit(f"{self.process.args} failed")

    def ask(self, request, cores=CORES):
        for thread in os.listdir(f"/proc/{self.process.pid}/task"):
            try:
                os.sched_setaffinity(int(thread), cores)
            except ProcessLookupError:
                pass
        self.send(request)
        return self.receive()


def start_all(tools, command):
    return {name: Worker(tool, command) for name, tool in tools.items()}


def ask_all(workers, request):
    for worker in workers.values():
        worker.send(request)
    return {name: worker.receive() for name, worker in workers.items()}


def close_all(workers):
    for worker in workers.values():
        worker.process.stdin.close()
    for worker in workers.values():
        worker.process.wait()


def shuffled(names):
    return random.sample(list(names), len(names))


def take_turns(workers, works, rounds, label, width=1):
    """One session's rounds. Within a round every tool gets the same cores."""
    session = defaultdict(list)
    for _ in range(rounds):
        for work in works:
            cores = CORES if "threads" in work else random.sample(CORES, min(width, len(CORES)))
            session[work + label].append({n: workers[n].ask(work, cores) for n in shuffled(workers)})
    return session


def time_calls(workers, rounds):
    session = take_turns(workers, FRESH, rounds, "")
    ask_all(workers, "age")
    return {**session, **take_turns(workers, AGED, rounds, ", after a destroy")}


def time_launches(workers, rounds):
    return take_turns(workers, ["launch"], 3 * rounds, "")


def time_aged_launches(workers, rounds):
    ask_all(workers, "age")
    # In this order, since alternating leaves no context idle.
    session = take_turns(workers, ["launch"], 3 * rounds, ", after a destroy")
    return {**session, **take_turns(workers, ["launch alternating"], 2 * rounds, ", after a destroy")}


def time_runtime(workers, rounds):
    return take_turns(workers, ["event record", "pool allocate + free", "async copy"], rounds, ", 30 frames deep")


def time_steps(workers, rounds):
    return take_turns(workers, ["PyTorch step"], 3 * rounds, "", width=2)


def with_workers(command, time_session):
    """Starting takes longer than timing, so several sessions start together and then run in turn."""

    def time_sessions(line_ups, rounds):
        teams = [start_all(tools, command) for tools in line_ups]
        everyone = dict(enumerate(worker for team in teams for worker in team.values()))
        ask_all(everyone, "launch")
        sessions = [time_session(team, rounds) for team in teams]
        close_all(everyone)
        return sessions

    return time_sessions


def time_start_up(tool):
    prefix, variables = tool
    start = time.perf_counter_ns()
    subprocess.run(prefix + START_UP, env=environment(variables), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter_ns() - start


def time_start_ups(line_ups, _rounds):
    return [{"PyTorch start-up": [{name: time_start_up(tools[name]) for name in shuffled(tools)}]}
            for tools in line_ups]


def ratio(sessions, name):
    """Rounds of one set of processes resemble each other, so the bootstrap draws whole sessions."""
    groups = [[times[name] / times["native"] for times in rounds] for rounds in sessions if name in rounds[0]]
    middle = lambda chosen: statistics.median(value for group in chosen for value in group)
    if len(groups) < 3:
        return f"{middle(groups):.3f}" if groups else "-"
    draws = sorted(middle(random.choices(groups, k=len(groups))) for _ in range(1000))
    return f"{middle(groups):.3f} ({draws[25]:.3f}-{draws[974]:.3f})"


def print_table(results, names):
    print(f"{'work':<40}{'native ns':>12}" + "".join(f"{name:>26}" for name in names))
    for work, sessions in results.items():
        native = statistics.median(times["native"] for rounds in sessions for times in rounds)
        print(f"{work:<40}{native:>12.1f}" + "".join(f"{ratio(sessions, name):>26}" for name in names), flush=True)


def measure_memory(tools):
    workers = start_all(tools, CALLS)
    ask_all(workers, "launch")
    for request, when in (("resident", "at the start"), ("flood", "after 10M launches"),
                          ("wear", "after 10M other calls and 100,000 threads")):
        kib = ask_all(workers, request)
        added = ", ".join(f"{name} {kib[name] - kib['native']:.0f} KiB" for name in list(tools)[1:])
        print(f"resident memory added {when}: {added}", flush=True)
    close_all(workers)


def functions_at(offsets):
    lines = subprocess.run(["addr2line", "--functions", "--exe", BUILD / "lib/libctxsan.so"], text=True,
                           input="".join(offsets), stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return Counter(lines[::2])


def profile(tools, work, command):
    workers = start_all({name: tools[name] for name in OURS}, command)
    ask_all(workers, "launch")
    for name, worker in workers.items():
        worker.ask("profile")
        total = sum(worker.samples.values())
        shares = ", ".join(f"{library} {count / total:.2%}" for library, count in worker.samples.most_common()
                           if library.startswith(("libcuda.", "libcupti.", "libctxsan.")))
        print(f"{work}, {name}, {total} samples: {shares}", flush=True)
        for function, count in functions_at(worker.offsets).most_common(12):
            print(f"    {count / total:.3%} {function}", flush=True)
    close_all(workers)


def find_tools(logs, other_shim):
    shim = {"LD_PRELOAD": str(BUILD / "lib/libctxsan.so"), "CTXSAN_DIR": logs, "CTXSAN_VERBOSITY": "quiet"}
    tools = dict(zip(OURS, [([], {}), ([], shim), ([], {**shim, "CTXSAN_FAULTS": "off"})]))
    if other_shim:
        tools["other shim"] = ([], {**shim, "LD_PRELOAD": os.path.abspath(other_shim)})
    if not shutil.which("nvidia-smi") or subprocess.run(["nvidia-smi", "-L"]).returncode:
        print("No GPU: timing the stand-in driver, whose calls cost less than real ones.")
        os.environ["LD_LIBRARY_PATH"] = str(BUILD / "sim")
        return tools, False
    tools["CUPTI callback"] = ([], {"CUDA_INJECTION64_PATH": str(BUILD / "tests/bench/libempty_callback.so")})
    tools["--faults exact"] = ([], {**shim, "CTXSAN_FAULTS": "exact"})
    tools["CUDA_LAUNCH_BLOCKING=1"] = ([], {"CUDA_LAUNCH_BLOCKING": "1"})
    if shutil.which("compute-sanitizer"):
        tools["compute-sanitizer"] = (["compute-sanitizer"], {})
    return tools, True


def prepare_torch():
    """Without cached bytecode, compiling PyTorch's sources would dilute the start-up's ratio."""
    if not importlib.util.find_spec("torch"):
        return False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(BUILD / "tests/bench/bytecode"))
    subprocess.run(START_UP, check=True)
    return True


def compare(part, tools, options):
    regulars = {name: tools[name] for name in [*part.regulars, "other shim"] if name in tools}
    tools = {name: tool for name, tool in tools.items()
             if name not in FAULT_FINDERS[:2] or part.finds_faults} if options.rivals else regulars
    line_ups = [tools if index < options.rivals else regulars for index in range(options.sessions * part.sessions)]
    results = defaultdict(list)
    try:
        for first in range(0, len(line_ups), part.together):
            for session in part.time_sessions(line_ups[first:first + part.together], options.rounds):
                for work, rounds in session.items():
                    results[work].append(rounds)
    finally:  # an interrupted part still shows its finished sessions
        print_table(results, list(tools)[1:])


# `regulars` join every session. `sessions` multiplies --sessions, where processes differ from each
# other by more than ctxsan adds. `together` is how many sessions start at once.
Part = namedtuple("Part", "time_sessions regulars sessions together needs_torch finds_faults", defaults=[False])
TOGETHER = min(5, max(1, len(CORES) // len(OURS)))
TIMED = {
    "calls": Part(with_workers(CALLS, time_calls), OURS[:2], 1, 1, False),
    "launch": Part(with_workers(CALLS, time_launches), OURS, 4, TOGETHER, False, True),
    "aged-launch": Part(with_workers(CALLS, time_aged_launches), OURS, 2, 1, False),
    "runtime": Part(with_workers(RUNTIME, time_runtime), OURS[:2], 2, TOGETHER, False),
    "step": Part(with_workers(STEPS, time_steps), OURS, 3, TOGETHER, True, True),
    "start-up": Part(time_start_ups, OURS[:2], 3, 1, True),
}
PARTS = [*TIMED, "memory", "profile"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--sessions", type=int, default=10, help="fresh sets of processes; noisy parts take more")
    parser.add_argument("--rounds", type=int, default=5, help="turns within each")
    parser.add_argument("--rivals", type=int, default=3, help="sessions that the other tools join")
    parser.add_argument("--other-shim", metavar="FILE", help="another build, to time beside this one")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    for name in set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {name}")
    with tempfile.TemporaryDirectory() as logs:
        tools, gpu = find_tools(logs, options.other_shim)
        torch = gpu and {"step", "start-up", "profile"} & set(options.parts) and prepare_torch()
        for name in options.parts:
            if name == "memory":
                measure_memory({name: tools[name] for name in OURS[:2]})
            elif name == "profile":
                profile(tools, "launch", CALLS)
                if torch:
                    profile(tools, "PyTorch step", STEPS)
            elif name == "runtime" and not (gpu and os.path.exists(RUNTIME[0])):
                print(f"{name}: skipped, as it needs a GPU and the CUDA runtime")
            elif TIMED[name].needs_torch and not torch:
                print(f"{name}: skipped, as it needs a GPU and PyTorch")
            else:
                compare(TIMED[name], tools, options)


if __name__ == "__main__":
    main()
