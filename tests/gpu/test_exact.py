"""With --faults exact, one launch is the cause, and the core dump gives the kernel's line."""
import unittest
from pathlib import Path

from support import BUILD, HERE, Checked, marked, native, place, python

CASES = HERE.parent / "programs/cases/killed.c"


def case_line(marker):
    lines = CASES.read_text().splitlines()
    return CASES.name, next(n for n, line in enumerate(lines, 1) if f"@{marker} " in line)


class Alone(unittest.TestCase):
    def exact(self, command, exception, needs_dump=True):
        """The run, the finding, its cause and its fault, if there was a dump."""
        run = Checked(self, command, "--faults", "exact")
        for dump in Path(run.logs).glob("*.core"):
            if dump.stat().st_size > 1 << 20:
                dump.unlink()  # not worth keeping with the logs
        finding = run.finding("context-killed")
        cause = finding["events"][finding["cause"]]
        roles = [event["role"] for event in finding["events"]]
        run.require(cause["role"] == "cause" and "suspect" not in roles, f"no one cause in {roles}")
        if not needs_dump and "the driver gives some up" in (finding.get("no_dump") or ""):
            return run, finding, cause, None
        run.require("faulted" in roles, f"no core dump was read: {finding.get('no_dump')}")
        fault = finding["events"][roles.index("faulted")]
        run.require(fault["exception"] == exception, f"the fault is not {exception}")
        return run, finding, cause, fault

    def driver_case(self, name, exception, culprit, role="cause"):
        run, finding, _, _ = self.exact([BUILD / "tests/cases", name], exception)
        places = [place(frame) for event in finding["events"] if event["role"] == role
                  for frame in event["stack"]]
        run.require(case_line(culprit) in places, f"no '{role}' event at @{culprit}")

    def test_bad_address_seen_by_copy(self):
        self.driver_case("bad_address_seen_by_copy", "an illegal address", "scatter_with_bad_index")

    def test_assert_seen_by_watchdog(self):
        self.driver_case("assert_seen_by_watchdog", "a failed assertion", "embed_unknown_token")

    def test_misaligned_on_second_stream(self):
        self.driver_case("misaligned_on_second_stream", "a misaligned address", "fill_sliced_view")

    def test_trap_inside_graph(self):
        self.driver_case("trap_inside_graph", "a trap", "record_wait_for_peer")

    def test_kernel_given_freed_pointer(self):
        self.driver_case("kernel_given_freed_pointer", "an illegal address", "empty_cache", "freed")

    def marked_case(self, source, command, exception, culprit="culprit", faulting=None, needs_dump=True):
        run, finding, _, fault = self.exact(command, exception, needs_dump)
        run.blames(finding, source, culprit)
        if faulting:
            run.require(place(fault["site"]) == marked(source, faulting)[0], f"the fault is not at @{faulting}")

    def test_twins_that_differ_only_in_their_data(self):
        self.marked_case("exact.cu", native("exact", "twins"), "an illegal address", "twin", "read")

    def framework(self, script, exception, *modules, **markers):
        self.marked_case(script, python(script, *modules), exception, **markers)

    def test_embedding(self):
        """The driver often gives up the dump of a fault in many blocks. The launch is known anyway."""
        self.framework("killed_embedding.py", "a failed assertion", "torch", needs_dump=False)

    def test_backward(self):
        self.framework("killed_backward.py", "a failed assertion", "torch")

    def test_triton(self):
        self.framework("killed_triton.py", "an illegal address", "torch", "triton", faulting="faulting")

    def test_cupy(self):
        self.framework("killed_cupy.py", "an illegal address", "cupy")

    def test_graph(self):
        self.framework("killed_graph.py", "a failed assertion", "torch")
