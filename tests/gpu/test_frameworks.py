"""Python frameworks: quiet when they are used rightly, and not when they are not."""
import json
import sys
import tempfile
import unittest

from support import Checked, marked, place, python

CORRECT = {
    "torch_train": ["torch"],
    "torch_loader": ["torch"],
    "torch_threads": ["torch"],
    "torch_graphs": ["torch"],
    "torch_compile": ["torch", "triton"],
    "torch_nccl": ["torch"],
    "torch_green": ["torch"],
    "torch_profiler": ["torch"],
    "triton_kernel": ["torch", "triton"],
    "jax_jit": ["jax"],
    "cupy_threads": ["cupy"],
    "numba_arrays": ["numba"],
    "core_kernel": ["cuda.core"],
}


class Quiet(unittest.TestCase):
    def check(self, name):
        command = python(f"{name}.py", *CORRECT[name])
        run = Checked(self, command)
        run.is_quiet_like(command)
        opened = [place(context["opened_at"]) for context in run.contexts]
        run.require(opened == marked(f"{name}.py", "opens"), f"contexts were opened at {opened}")
        if "torch" in CORRECT[name]:
            run.has_real_cupti_ids()


for program in CORRECT:
    setattr(Quiet, f"test_{program}", lambda self, name=program: self.check(name))


class Faulty(unittest.TestCase):
    def test_numba_close(self):
        run = Checked(self, python("fault_numba_close.py", "numba"))
        run.cites(run.finding("over-release"), "released earlier", "fault_numba_close.py", "close")

    def test_fork_after_import(self):
        run = Checked(self, python("fault_fork.py", "torch", "cuda.bindings"))
        finding = run.finding("use-after-fork")
        run.blames(finding, "eager_module.py", "eager")
        run.cites(finding, "initialised", "fault_fork.py", "import")
        run.cites(finding, "child", "fault_fork.py", "worker")

    def test_reset_under_torch(self):
        run = Checked(self, python("fault_torch_reset.py", "torch", "cuda.bindings"))
        finding = run.finding("use-after-destroy")
        run.blames(finding, "fault_torch_reset.py", "reset")
        run.cites(finding, "used", "fault_torch_reset.py", "copy")

    def test_torchrun(self):
        script = python("job_ranks.py", "torch", "cuda.bindings")[1]
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        run = Checked(self, [*launcher, "--master-addr=127.0.0.1", script])
        finding = run.finding("context-leak")
        run.blames(finding, "job_ranks.py", "leak")
        self.assertEqual(finding["ranks"], [0, 1])
        self.assertEqual(len(run.faults()), 1)


class Trace(unittest.TestCase):
    def test_lines_up_with_the_profiler(self):
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            run = Checked(self, [*python("torch_profiler.py", "torch"), file.name], "--trace")
            with open(file.name) as written:
                theirs = json.load(written)
        ours = json.loads(run.written("trace"))
        self.assertEqual(ours["baseTimeNanoseconds"], theirs["baseTimeNanoseconds"])
        kernels = [event for event in theirs["traceEvents"] if event.get("cat") == "kernel"]
        life = next(e for e in ours["traceEvents"] if e.get("cat") == "context" and e["ph"] == "b")
        self.assertEqual({kernel["args"]["context"] for kernel in kernels}, {life["args"]["context"]})
        # Both tools stamp the first launch: the profiler's call must enclose our "first work".
        log = [json.loads(line) for line in next(run.logs.glob("*.jsonl")).open()]
        times = {record["type"]: record.get("time") for record in reversed(log)}
        worked = life["ts"] + (times["worked"] - times["context"]) / 1000
        launch = min((e for e in theirs["traceEvents"] if e["name"] == "cudaLaunchKernel"), key=lambda e: e["ts"])
        print(f"first work is {worked - launch['ts']:.0f} us into a launch of {launch['dur']:.0f} us")
        self.assertTrue(launch["ts"] - 100 <= worked <= launch["ts"] + launch["dur"] + 100)
        self.assertLess(life["ts"], min(kernel["ts"] for kernel in kernels))
