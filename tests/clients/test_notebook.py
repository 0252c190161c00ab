"""A real Jupyter kernel under the shim."""

import json
import shutil
import unittest

from support import BUILD, DEPS, HERE, Case

PYTHON = DEPS / "pytest/bin/python"


@unittest.skipUnless(PYTHON.exists(), "no ipykernel: `make setup-clients` gets it")
class Notebook(Case):
    def test_findings_appear_under_their_cells(self):
        shutil.copy(HERE / "suites/gpu.py", self.folder)
        self.environment.update(HOME=str(self.folder), JUPYTER_DATA_DIR=str(self.folder / "data"))
        self.execute(PYTHON, "-m", "ctxsan", "install-kernel", PYTHONPATH=str(BUILD / "python"))
        cells = [
            "import ctxsan, gpu, time; gpu.work(); gpu.create(); print(ctxsan.active())",
            "gpu.destroy_twice()",
            "print('interrupt me', flush=True); time.sleep(50)",
            "print(ctxsan.findings()[0].label, ctxsan.contexts()[1].label)",
            "gpu.launch(5000)",
            "gpu.call('cuCtxSynchronize')",
            "gpu.work()",
        ]
        outputs = json.loads(self.execute(PYTHON, HERE / "suites/notebook.py", *cells))
        self.assertEqual(outputs[0], "True\n")
        self.assertRegex(outputs[1], r"(?s)^error\[double-destroy\].*cell 2.*help:")
        self.assertEqual(outputs[2], "interrupt me\nKeyboardInterrupt")
        self.assertEqual(outputs[3:5], ["cell 2 cell 1\n", ""])
        self.assertRegex(outputs[5], r"(?s)error\[context-killed\].*cell 5")
        self.assertRegex(outputs[6], r"again, caused in cell 5: error\[context-killed\]")
        self.assertRegex(self.stderr, r"(?s)error\[context-leak\].*cell 1")

    def test_without_ipykernel_it_says_what_to_install(self):
        package = {"PYTHONPATH": str(BUILD / "python")}
        self.execute(PYTHON, "-S", "-m", "ctxsan", "install-kernel", status=2, **package)
        self.assertIn("pip install ipykernel", self.stderr)
