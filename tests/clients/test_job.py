"""Jobs under a real Open MPI and a real MPICH, on stand-in devices. All of it runs on this machine."""

import json
import sys
import unittest

from support import BUILD, CTXSAN, DEPS, HERE, ROOT, Case, line_of

sys.path.append(str(ROOT / "tests/viewer/browser"))
from chromium import BROWSER, Chromium

TRAIN = HERE / "job/train.py"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 8".split()
MPIEXEC = DEPS / "mpich/bin/mpiexec.hydra"
SHIM = BUILD / "lib/libctxsan.so"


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
        exports = [f"LD_PRELOAD={SHIM}", f"CTXSAN_DIR={self.logs}"]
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

    def launch_on_two_nodes(self, *flags, exports, status):
        """Ranks 2 and 3 get only what mpirun forwards: a stand-in for ssh starts their daemon."""
        del self.environment["OMPI_MCA_plm"]
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 4]
        command += ["--host", "localhost:2,127.0.0.2:2", "--mca", "oob_tcp_if_include", "lo"]
        command += ["--mca", "plm_rsh_agent", HERE / "job/fresh-shell.sh"]
        for name in ["LD_LIBRARY_PATH", "SIM_CUDA_DEVICES", *exports]:
            command += ["-x", name]
        run = [CTXSAN, "run", "--dir", self.logs, "-o", "report.json", *flags, "--"]
        self.execute(*run, *command, sys.executable, TRAIN, status=status)
        return json.loads((self.folder / "report.json").read_text())

    def test_run_and_its_options_reach_another_node(self):
        report = self.launch_on_two_nodes("--devices=local-rank", exports=["LD_PRELOAD"], status=1)
        self.assertEqual([process["rank"] for process in report["processes"]], [0, 1, 2, 3])
        (error,) = [f for f in report["findings"] if f["severity"] == "error"]
        self.assertEqual((error["check"], error["ranks"]), ("rule-violation", [1, 3]))

    def test_node_without_the_preload_is_missed(self):
        report = self.launch_on_two_nodes("--require-all-ranks", exports=[], status=3)
        self.assertEqual(report["coverage"]["missing_ranks"], 2)
        self.assertIn("2 of 4 ranks have no log", self.stderr)


@unittest.skipUnless(MPIEXEC.exists(), "no MPICH: `make setup-clients` gets it with micromamba")
class Mpich(Case):
    """Two names for this machine give each pair of ranks a proxy of its own, as on two nodes."""

    LAUNCH = [MPIEXEC, *"-launcher fork -hosts localhost:2,127.0.0.1:2 -n 4".split()]

    def setUp(self):
        super().setUp()
        self.environment.update(SIM_CUDA_DEVICES="2")

    def launch(self, *command, flags=()):
        exports = ["-genv", "LD_PRELOAD", SHIM, "-genv", "CTXSAN_DIR", self.logs]
        self.output = self.execute(*self.LAUNCH, *flags, *exports, *command)

    def assert_is_the_whole_job(self, report):
        self.assertEqual([process["rank"] for process in report["processes"]], [0, 1, 2, 3])
        self.assertEqual(self.sole_finding(report, "stray-context", "warning")["ranks"], [1, 3])

    def test_ranks_with_no_job_id_make_one_run_for_each_launch(self):
        self.launch(sys.executable, TRAIN, "--fixed")
        self.launch("sh", "-c", '"$@"; true', "-", sys.executable, TRAIN)
        report = self.report(status=0)
        self.assert_is_the_whole_job(report)
        self.assertRegex(report["run"], r"^mpi-port\d+$")
        self.assertEqual({process["world_size"] for process in report["processes"]}, {4})

    def test_ranks_that_reach_the_proxy_by_a_port(self):
        self.launch(sys.executable, TRAIN, flags=["-pmi-port"])
        self.assert_is_the_whole_job(self.report(status=0))

    def test_under_run(self):
        self.assert_is_the_whole_job(self.check(*self.LAUNCH, sys.executable, TRAIN, status=0))

    def test_run_as_each_rank(self):
        run = [CTXSAN, "run", "--dir", self.logs, "--require-all-ranks"]
        self.output = self.execute(*self.LAUNCH, *run, sys.executable, TRAIN)
        self.assert_is_the_whole_job(self.report(status=0))
