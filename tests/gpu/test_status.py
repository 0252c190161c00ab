"""Memory accounting and waits, held against what the real device and the frameworks say."""
import json
import unittest

from support import CTXSAN, Checked, marked, place, python

MIB, GIB = 1 << 20, 1 << 30


def looked(run, name):
    """The one process in the status that the program took of itself."""
    run.require(run.process.returncode == 0, "the program failed")
    print((run.logs / f"{name}.text").read_text())
    (process,) = [p for p in json.loads((run.logs / f"{name}.json").read_text())["processes"] if p["contexts"]]
    return process


class Alone(unittest.TestCase):
    def test_three_libraries_in_one_process(self):
        run = Checked(self, [*python("status_holders.py", "torch", "cupy", "pynvml"), CTXSAN])
        (gpu,) = [each for each in looked(run, "holders")["memory"] if each["place"] == "gpu"]
        truth = json.loads(run.process.stdout.splitlines()[-1])
        shares = {library["name"].split(".")[0]: library["bytes"] for library in gpu["libraries"]}
        print(f"accounted {gpu['bytes']}, {gpu['bytes'] / truth['lost']:.1%} of what the device lost;", truth, shares)
        self.assertGreaterEqual(gpu["bytes"], 20 * GIB)
        self.assertAlmostEqual(gpu["bytes"], truth["lost"], delta=truth["lost"] * 0.05)
        self.assertAlmostEqual(shares["torch"], truth["torch"], delta=4 * MIB)
        self.assertAlmostEqual(shares["cupy"], truth["cupy"], delta=4 * MIB)
        # The device also loses what the driver needs for NCCL's kernels.
        self.assertTrue(0 < shares["libnccl"] <= truth["nccl"], shares)
        lines = {place(holder["site"]): holder["bytes"] for holder in reversed(gpu["holders"])}
        self.assertAlmostEqual(lines[marked("status_holders.py", "weights")[0]], 9 * GIB, delta=32 * MIB)
        self.assertEqual(lines[marked("status_holders.py", "index")[0]], 6 * GIB)

    def test_out_of_memory_names_the_holder(self):
        run = Checked(self, python("status_starved.py", "torch", "cupy"))
        print(run.process.stderr[-3000:])
        notes = [f for f in run.report["findings"] if f["check"] == "out-of-memory"]
        run.require(len(notes) == 1, f"{len(notes)} notes of out-of-memory, not 1")
        run.blames(notes[0], "status_starved.py", "model")
        self.assertEqual(place(notes[0]["events"][1]["site"]), marked("status_starved.py", "table")[0])
        self.assertEqual(notes[0]["memory"]["asked"], 8 * GIB)
        self.assertLess(notes[0]["memory"]["free"], 4 * GIB)
        run.require("cupy holds" in run.process.stderr, "the report does not name CuPy")

    def test_a_wait_has_its_kernel_and_both_lines(self):
        run = Checked(self, [*python("status_waiting.py", "torch"), CTXSAN])
        for name in ("item", "cpu"):
            with self.subTest(name):
                (thread,) = [t for t in looked(run, name)["published"]["threads"] if t["wait"]]
                wait = thread["wait"]
                self.assertEqual(thread["context"], run.contexts[0]["id"])
                self.assertEqual(place(wait["site"]), marked("status_waiting.py", name)[0])
                self.assertGreater(wait["duration"], 0.3e9)
                slow = [place(each["site"]) for each in wait["launches"] if "spin_kernel" in (each["kernel"] or "")]
                self.assertEqual(slow, marked("status_waiting.py", "slow"))
