"""The runtime, cuBLAS and cuDNN, and other tools beside ctxsan."""
import unittest

from support import Checked, execute, native, tool


class Correct(unittest.TestCase):
    def quiet(self, program, name, *flags):
        run = Checked(self, native(program, name), *flags)
        run.is_quiet_like(native(program, name))
        run.has_real_cupti_ids()
        self.assertEqual({context["kind"] for context in run.contexts}, {"primary"})
        return run

    def test_threads_and_reset(self):
        self.assertEqual(len(self.quiet("runtime", "threads_and_reset").contexts), 2)

    def test_cupti_ids_equal_the_drivers(self):
        run = self.quiet("runtime", "threads_and_reset", "--cupti", "eager")
        self.assertEqual({context["cupti"]["source"] for context in run.contexts}, {"cupti"})

    def test_first_calls(self):
        self.quiet("runtime", "first_calls")

    def test_capture(self):
        self.quiet("runtime", "capture")

    def test_cublas_rounds(self):
        self.assertEqual(len(self.quiet("handles", "cublas_rounds").contexts), 3)


class Faulty(unittest.TestCase):
    def test_copy_after_reset(self):
        run = Checked(self, native("runtime", "copy_after_reset"))
        finding = run.finding("use-after-destroy")
        run.blames(finding, "resetter.cu", "resetter")
        run.cites(finding, "used", "runtime.cu", "copy")
        run.cites(finding, "allocation", "runtime.cu", "allocation")
        self.assertEqual(len(run.faults()), 1)

    def cupti_ids(self, run, finding, kinds):
        ids = {resource["kind"]: resource["cupti_id"] for resource in finding["resources"]}
        run.require(all(ids.get(kind) is not None for kind in kinds), f"CUPTI IDs: {ids}")

    def test_stream_after_reset(self):
        run = Checked(self, native("runtime", "stream_after_reset"))
        finding = run.finding("use-after-destroy")
        run.cites(finding, "stream", "runtime.cu", "stream")
        self.cupti_ids(run, finding, ["stream"])

    def test_graph_after_reset(self):
        run = Checked(self, native("runtime", "graph_after_reset"), "--cupti", "eager")
        finding = run.finding("use-after-destroy")
        run.blames(finding, "runtime.cu", "graph-reset")
        self.cupti_ids(run, finding, ["graph exec", "graph node"])

    def test_clobbered(self):
        run = Checked(self, native("runtime", "clobbered"))
        run.blames(run.finding("context-clobbered", "warning"), "resetter.cu", "set-device")

    def test_forked(self):
        run = Checked(self, native("runtime", "forked"))
        finding = run.finding("use-after-fork")
        run.blames(finding, "runtime.cu", "initialised")
        run.cites(finding, "child", "runtime.cu", "child")

    def handle(self, program, check, library, cause, handle):
        run = Checked(self, native("handles", program))
        finding = run.finding(check)
        run.blames(finding, "handles.cu", cause)
        run.cites(finding, " created", "handles.cu", handle)
        self.assertIn(library, finding["message"])

    def test_cublas_destroyed(self):
        self.handle("cublas_destroyed", "use-after-destroy", "libcublas", "cublas-destroy", "cublas-handle")

    def test_cublas_switched(self):
        self.handle("cublas_switched", "wrong-context", "libcublas", "switch", "switched-handle")

    def test_cudnn_destroyed(self):
        self.handle("cudnn_destroyed", "use-after-destroy", "libcudnn", "cudnn-destroy", "cudnn-handle")


class Neighbours(unittest.TestCase):
    def planted(self, *launcher):
        run = Checked(self, [*launcher, *native("runtime", "planted")])
        run.blames(run.finding("context-leak"), "runtime.cu", "planted-leak")
        run.blames(run.finding("context-clobbered", "warning"), "resetter.cu", "set-device")
        return run

    def test_compute_sanitizer(self):
        run = self.planted(tool("compute-sanitizer"), "--report-api-errors", "no")
        run.require("ERROR SUMMARY" in run.process.stdout, "compute-sanitizer did not finish")

    def test_ncu(self):
        run = self.planted(tool("ncu"), "--clock-control", "none", "--metrics", "gpu__time_duration.sum")
        run.require("gpu__time_duration" in run.process.stdout, "ncu measured nothing")


class Alone(unittest.TestCase):
    """These need the GPU to themselves."""

    def test_memory_estimate(self):
        command = native("runtime", "memory_of_a_context")
        measured = int(execute(command).stdout)
        estimate = Checked(self, command).contexts[1]["estimated_memory"]
        self.assertAlmostEqual(estimate / measured, 1, delta=0.25)
