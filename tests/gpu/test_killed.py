"""A fault under a framework has its launch among the suspects, at the user's line."""
import unittest

from support import Checked, marked, place, python


class Alone(unittest.TestCase):
    def suspects(self, script, *modules):
        run = Checked(self, python(script, *modules))
        finding = run.finding("context-killed")
        run.require(len(run.faults()) == 1, "there are other errors or warnings")
        culprits = [event for event in finding["events"] if event.get("suspect")
                    and place(event["site"]) == marked(script, "culprit")[0]]
        run.require(any(event.get("kernel") for event in culprits), "no kernel of @culprit is a suspect")
        return run, finding

    def test_embedding(self):
        self.suspects("killed_embedding.py", "torch")

    def test_backward(self):
        self.suspects("killed_backward.py", "torch")

    def test_triton(self):
        self.suspects("killed_triton.py", "torch", "triton")

    def test_cupy(self):
        self.suspects("killed_cupy.py", "cupy")

    def test_graph(self):
        run, finding = self.suspects("killed_graph.py", "torch")
        run.cites(finding, "graph launched", "killed_graph.py", "replayed")
