"""What a reset or another context takes away, through the runtime, PyTorch and NVIDIA's libraries."""
import unittest

from support import Checked, marked, native, place, python


class Resets(unittest.TestCase):
    def found(self, program, check, severity="error"):
        run = Checked(self, native("resets", program))
        finding = run.finding(check, severity)
        run.require(len(run.faults()) == 1, "there are other findings")
        return run, finding

    def quiet(self, program):
        Checked(self, native("resets", program)).is_quiet_like(native("resets", program))

    def test_weights_after_scratch(self):
        run, finding = self.found("weights_after_scratch", "use-after-destroy")
        run.blames(finding, "resets.cu", "weights-reset")
        run.cites(finding, "used", "resets.cu", "weights-used")
        run.cites(finding, "allocation", "resets.cu", "weights")
        roles = [event["role"] for event in finding["events"]
                 if marked("resets.cu", "scratch")[0] in map(place, event["stack"])]
        run.require(roles == ["created"], "make_scratch made the context, and nothing else here")
        run.require("context #1: created by cudaMalloc" in run.process.stderr, "what did it create?")

    def test_constant_lost(self):
        run, finding = self.found("constant_lost", "lost-in-reset", "warning")
        run.blames(finding, "resets.cu", "constant-reset")
        run.cites(finding, "set", "resets.cu", "upload")
        run.cites(finding, "used", "resets.cu", "filter")
        self.assertEqual(finding["variable"], "gain")

    def test_limit_kept(self):
        self.quiet("limit_kept")

    def test_pinned_lost(self):
        run, finding = self.found("pinned_lost", "lost-in-reset", "warning")
        run.blames(finding, "resetter.cu", "resetter")
        run.cites(finding, "pinned", "resets.cu", "pinned")

    def test_array_lost(self):
        run, finding = self.found("array_lost", "use-after-destroy")
        run.blames(finding, "resets.cu", "array-reset")
        run.cites(finding, "array", "resets.cu", "array")

    def test_set_up_again(self):
        self.quiet("set_up_again")

    def test_cufft_rounds(self):
        self.quiet("plan_rounds")

    def test_cufft_after_dead_functions(self):
        self.quiet("plan_after_dead_functions")

    def test_cufft_captured(self):
        self.quiet("plan_captured")

    def test_cufft_after_reset(self):
        run, finding = self.found("plan_after_reset", "use-after-destroy")
        run.blames(finding, "resets.cu", "plan-reset")
        run.cites(finding, " created", "resets.cu", "old-plan")

    def test_cufft_switched(self):
        run, finding = self.found("plan_switched", "wrong-context")
        run.blames(finding, "resets.cu", "plan-switch")
        run.cites(finding, "used", "resets.cu", "transform")
        run.cites(finding, " created", "resets.cu", "plan")


class Tensors(unittest.TestCase):
    """cuTENSOR and cuTENSORMg. Build with CUTENSOR_ROOT=FOLDER where the toolkit lacks them."""

    def quiet(self, program):
        run = Checked(self, native("tensors", program))
        run.is_quiet_like(native("tensors", program))
        self.assertEqual(run.process.stdout.count("corner -> 128"), 2)

    def test_correct(self):
        self.quiet("correct")

    def test_plan_survives_a_reset(self):
        self.quiet("after_reset")

    def test_plan_works_under_another_context(self):
        self.quiet("switched")

    def test_mg_correct(self):
        self.quiet("mg_correct")

    def test_mg_after_reset(self):
        run = Checked(self, native("tensors", "mg_after_reset"))
        finding = run.finding("use-after-destroy")
        run.blames(finding, "tensors.cu", "reset")
        run.cites(finding, "event", "tensors.cu", "reset-handle")

    def test_mg_takes_the_primary_back(self):
        run = Checked(self, native("tensors", "mg_switched"))
        finding = run.finding("context-clobbered", "warning")
        self.assertIn("libcutensorMg", finding["message"])
        run.cites(finding, "created", "tensors.cu", "switch")


class Alone(unittest.TestCase):
    """A kernel that is given memory from before a reset may fault."""

    def sevens(self, *arguments):
        return Checked(self, [*python("fault_torch_sevens.py", "torch"), *arguments])

    def test_sevens_outlive_a_librarys_reset(self):
        run = self.sevens("library", native("libresetter.so", "")[0])
        finding = run.finding("reset-in-use", "warning")
        run.blames(finding, "resetter.cu", "resetter")
        run.cites(finding, "allocation", "fault_torch_sevens.py", "tensor")
        run.cites(finding, "worked", "fault_torch_sevens.py", "sum")

    def test_sevens_outlive_a_reset_from_python(self):
        run = self.sevens("python")
        run.blames(run.finding("reset-in-use", "warning"), "fault_torch_sevens.py", "reset")

    def test_reset_at_the_end(self):
        run = self.sevens("last")
        run.require(not run.faults() and run.process.returncode == 0, "it is not quiet")
