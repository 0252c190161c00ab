"""Eight ranks under a real mpirun, on eight stand-in devices."""

import sys

from support import BUILD, CTXSAN, HERE, ROOT, Case, line_of

sys.path.append(str(ROOT / "tests/viewer/browser"))
from chromium import BROWSER, Chromium

TRAIN = HERE / "job/train.py"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 8".split()


class Job(Case):
    def setUp(self):
        super().setUp()
        self.require("mpirun")
        if "Open MPI" not in self.execute("mpirun", "--version"):
            self.skipTest("mpirun is not Open MPI's")
        # All ranks are local, so the launcher needs no ssh.
        self.environment.update(SIM_CUDA_DEVICES="8", OMPI_MCA_plm="isolated")

    def launch(self, *arguments, status, **variables):
        return self.check(*MPIRUN, sys.executable, TRAIN, *arguments, status=status, **variables)

    def assert_blames_the_watchdog(self, finding):
        self.assertEqual(finding["ranks"], [1, 2, 3, 4, 5, 6, 7])
        self.assert_cites(finding, "cuDevicePrimaryCtxRetain", TRAIN, "watchdog")

    def test_stray_context_is_reported_once_for_seven_ranks(self):
        report = self.launch(status=0)
        self.assertEqual(sorted(process["rank"] for process in report["processes"]), [*range(8)])
        self.assert_blames_the_watchdog(self.sole_finding(report, "stray-context", "warning"))

    def test_ranks_that_preload_by_themselves_make_one_run(self):
        exports = [f"LD_PRELOAD={BUILD}/lib/libctxsan.so", f"CTXSAN_DIR={self.logs}"]
        flags = [word for export in exports for word in ("-x", export)]
        self.output = self.execute(*MPIRUN, *flags, sys.executable, TRAIN)
        report = self.report(status=0)
        self.assert_blames_the_watchdog(self.sole_finding(report, "stray-context", "warning"))

    def test_html_report_leads_to_the_guilty_line(self):
        if not BROWSER:
            self.skipTest("chromium is not installed: `make setup-all` gets it")
        self.launch(status=0)
        self.execute(CTXSAN, "report", "--format=html", "-o", "report.html", self.logs)
        page = Chromium()
        self.addCleanup(page.close)
        page.open(self.folder / "report.html")
        self.assertIn("1 warning", page.texts("h1")[0])

        page.click(".item.warning")
        self.assertIn("ranks 1-7", page.texts("#detail")[0])
        self.assertIn(f"train.py:{line_of(TRAIN, 'watchdog')}", page.texts(".cause .lead")[0])
        self.assertIn("line: watchdog", page.texts(".cause .here")[0])
        self.assertTrue(0 < page.box(".cause .here")["bottom"] < page.evaluate("innerHeight"))
        self.assertEqual(page.problems(), [])

    def test_local_rank_rule_makes_it_an_error(self):
        report = self.launch(status=1, CTXSAN_DEVICES="local-rank")
        (error,) = [f for f in report["findings"] if f["severity"] == "error"]
        self.assertEqual(error["check"], "rule-violation")
        self.assert_blames_the_watchdog(error)

    def test_mended_job_keeps_the_rule(self):
        self.assert_quiet(self.launch("--fixed", status=0, CTXSAN_DEVICES="local-rank"))
