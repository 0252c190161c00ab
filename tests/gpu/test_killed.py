"""A fault has its launch among the suspects, at the user's line, and a healthy program is left alone."""
import tempfile
import unittest

from support import BUILD, Checked, execute, marked, native, place, python


class Plain(unittest.TestCase):
    def test_a_healthy_report_is_one_line(self):
        run = Checked(self, python("torch_matmul.py", "torch"))
        run.require(len(run.process.stderr.splitlines()) == 1, "there is more than the closing line")
        run.require('"type":"cupti"' not in "".join(log.read_text() for log in run.logs.glob("*.jsonl")),
                    "CUPTI was asked")

    def test_a_healthy_process_prints_nothing(self):
        with tempfile.TemporaryDirectory() as logs:
            child = execute(python("torch_matmul.py", "torch"), CTXSAN_DIR=logs,
                            LD_PRELOAD=str(BUILD / "lib/libctxsan.so"))
        self.assertEqual((child.returncode, child.stderr), (0, ""))

    def test_an_unexplained_failure_quotes_the_driver(self):
        run = Checked(self, native("killed", "refused_shape"))
        run.require("block dimensions" in run.process.stderr, "the driver's reason is not shown")
        run.require("killed.cu:%d" % marked("killed.cu", "refused")[0][1] in run.process.stderr, "no line")
        run.require("CUDA_ERROR_INVALID_VALUE" in run.process.stderr.splitlines()[-1], "it reads as clean")


class Alone(unittest.TestCase):
    def test_a_pointer_from_before_a_reset_faults_as_it_does_natively(self):
        command = native("killed", "pointer_from_before_reset")
        self.assertIn("-> 700", execute(command).stdout)
        for _ in range(4):
            run = Checked(self, command)
            run.require("-> 700" in run.process.stdout, "the fault went away")
        finding = run.finding("context-killed")
        run.blames(finding, "killed.cu", "launched")
        run.cites(finding, "reset", "killed.cu", "reset")
        run.cites(finding, "allocation", "killed.cu", "allocated")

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
