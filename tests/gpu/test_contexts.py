"""Who holds the primary context, its flags, and a context beside it, under the runtime and frameworks."""
import unittest

from support import BUILD, Checked, native, python


def findings(run, check):
    return [finding for finding in run.report["findings"] if finding["check"] == check]


class Flags(unittest.TestCase):
    def test_lost_over_a_reset(self):
        run = Checked(self, native("setup", "flags_lost"))
        run.require(run.process.stdout == "schedule 4\nschedule 0\n", "the driver kept the flags")
        finding = run.finding("late-flags", "warning")
        run.blames(finding, "setup.cu", "reset")
        run.cites(finding, "flags set", "setup.cu", "flags")

    def quiet(self, name):
        run = Checked(self, native("setup", name))
        run.is_quiet_like(native("setup", name))
        run.require(not findings(run, "late-flags"), "there is a late-flags note")
        return run

    def test_set_after_each_reset(self):
        self.quiet("flags_set_after_each_reset")

    def test_set_while_active(self):
        run = self.quiet("flags_set_while_active")
        notes = run.report["findings"]
        run.require(all(note.get("routine") for note in notes), f"not all are the runtime's own: {notes}")


class Holders(unittest.TestCase):
    def test_numba_close_names_the_owner(self):
        run = Checked(self, python("fault_numba_owner.py", "numba", "cuda.core"))
        told = findings(run, "over-release")
        run.require(told, "there is no over-release")
        for finding in told:
            run.require("cuda.core" in finding["message"], f"no owner in: {finding['message']}")
            run.cites(finding, "retained", "fault_numba_owner.py", "opens")
            run.cites(finding, "released", "fault_numba_owner.py", "close")

    def test_second_context_beside_torch(self):
        run = Checked(self, python("fault_second_context.py", "torch", "cuda.bindings"))
        run.require(run.process.returncode == 0 and not run.faults(), "the run failed")
        told = findings(run, "second-context")
        run.require(len(told) == 1, f"{len(told)} second-context notes")
        run.blames(told[0], "fault_second_context.py", "created")
        run.cites(told[0], "primary", "fault_second_context.py", "primary")
        run.require("MiB" in " ".join(told[0]["remarks"]), f"no memory in {told[0]['remarks']}")


class Alone(unittest.TestCase):
    def test_second_context_by_accident(self):
        """The program reads the GPU's free memory, so the end-to-end suite leaves it to the stand-in."""
        run = Checked(self, [BUILD / "tests/cases", "second_context_by_accident"])
        run.is_quiet_like([BUILD / "tests/cases", "second_context_by_accident"])
        run.require("100 * MIB -> 1" in run.process.stdout, "the second context took under 100 MiB")
        (told,) = findings(run, "second-context")
        self.assertEqual(told["events"][told["cause"]]["site"]["function"], "open_decoder")
