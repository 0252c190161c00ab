"""Stream captures, shared tensors and host functions, through the runtime and PyTorch."""
import unittest

from support import Checked, native, python


class Captures(unittest.TestCase):
    def broken_in_torch(self, script):
        run = Checked(self, python(script, "torch"))
        finding = run.finding("capture-broken")
        run.blames(finding, script, "broke")
        run.cites(finding, "begun", script, "began")
        run.require(len(run.faults()) == 1, "there are other errors or warnings")
        return run, finding

    def test_pin_memory_thread(self):
        run, finding = self.broken_in_torch("fault_capture_pinning.py")
        run.require("thread_local" in finding["help"], "the help does not name the mode")

    def test_item(self):
        self.broken_in_torch("fault_capture_item.py")

    def test_garbage_collected_object(self):
        run, finding = self.broken_in_torch("fault_capture_garbage.py")
        run.cites(finding, "broken", "fault_capture_garbage.py", "collected")
        run.cites(finding, "noticed", "fault_capture_garbage.py", "noticed")

    def test_side_stream_not_joined(self):
        self.broken_in_torch("fault_capture_fork.py")

    def broken_in_runtime(self, name, marker):
        run = Checked(self, native("streams", name))
        finding = run.finding("capture-broken")
        run.cites(finding, "broken", "streams.cu", marker)
        run.cites(finding, "begun", "streams.cu", "began")
        run.cites(finding, "noticed", "streams.cu", "noticed")

    def test_free(self):
        self.broken_in_runtime("free_in_capture", "freed")

    def test_legacy_launch_beside_per_thread_stream(self):
        self.broken_in_runtime("legacy_launch_in_capture", "legacy")

    def test_reduce_overhead_is_quiet(self):
        run = Checked(self, python("torch_reduce_overhead.py", "torch", "triton"))
        run.require(run.process.returncode == 0 and not run.faults(), "the run is not clean")


class SharedTensors(unittest.TestCase):
    def test_loader_is_quiet(self):
        run = Checked(self, python("torch_shared_tensors.py", "torch"))
        run.require(run.process.returncode == 0 and not run.faults(), "the run is not clean")
        logs = "".join(path.read_text() for path in run.logs.glob("*.jsonl"))
        run.require('"type":"export"' in logs and '"type":"import"' in logs, "nothing was seen to be shared")

    def test_producer_ends_first(self):
        run = Checked(self, python("fault_shared_tensor.py", "torch"))
        finding = run.finding("ipc-lifetime")
        run.cites(finding, "exported", "fault_shared_tensor.py", "exported")
        run.cites(finding, "opened", "fault_shared_tensor.py", "opened")


class HostFunctions(unittest.TestCase):
    def refused(self, name, marker):
        run = Checked(self, native("streams", name))
        finding = run.finding("callback-call")
        run.blames(finding, "streams.cu", "called")
        run.cites(finding, "queued", "streams.cu", marker)

    def test_host_function(self):
        self.refused("free_in_host_function", "queued")

    def test_stream_callback(self):
        self.refused("free_in_stream_callback", "added")

    def test_host_nodes_are_unchanged(self):
        Checked(self, native("streams", "host_nodes")).is_quiet_like(native("streams", "host_nodes"))
