"""How the text report reads for programs that nvcc built."""
import unittest

from support import Checked, marked, native


class Reports(unittest.TestCase):
    def test_a_healthy_program_gets_one_line(self):
        run = Checked(self, native("reports", "healthy"))
        line = "ctxsan: 0 errors, 0 warnings; the program exited with status 0\n"
        run.require(run.process.stderr == line, "stderr is not the closing line alone")

    def test_a_refused_launch_is_shown_as_it_was_written(self):
        run = Checked(self, native("reports", "too_wide"))
        text = run.process.stderr
        run.require(text.splitlines()[-1].startswith(
            "ctxsan: the program exited with status 1; the last failed call was scale<<<...>>>, "
            "with CUDA_ERROR_INVALID_VALUE (1);"), "the closing line does not name the launch")
        run.require("reports.cu:%d" % marked("reports.cu", "too_wide")[0][1] in text, "its line is not shown")
        for noise in "libcudart_static", "device_stub", "??":
            run.require(noise not in text, f"the report shows {noise}")
