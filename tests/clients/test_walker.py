"""The Python frame walker and the symbol look-up by themselves, without the rest of the shim."""

import shutil

from support import BUILD, HERE, Case, conda_python, for_each_python, line_of

CASES = HERE / "walker/cases.py"
PROBE = BUILD / "clients/libprobe.so"


@for_each_python
class Walker:
    def case(self, name, *arguments):
        return self.execute(self.python, CASES, PROBE, name, *arguments)

    def test_version(self):
        ours, theirs, supported, _ = self.case("identity").split()
        self.assertEqual((ours, supported), (theirs, "True"))

    def test_another_releases_libpython_is_not_taken_for_the_running_one(self):
        for library in self.libpythons("3.1[02]"):
            with self.subTest(library.name):
                self.assertEqual(self.case("second_interpreter", library), "")

    def test_shutdown_shows_late_destructors_and_then_nothing(self):
        late = f"__del__\t{CASES}\t{line_of(CASES, 'late')}"
        self.assertEqual(self.case("shutdown"), f"[{late}\n]\n[]\n")

    def test_shutdown_around_walking_daemon_threads(self):
        self.environment["MALLOC_PERTURB_"] = "165"  # so that reading a freed state crashes
        for _ in range(3):
            self.assertEqual(self.case("daemons"), "")

    def test_frames_match_the_interpreters_own(self):
        names = "constructs line_tables every_position names awkward_names depth imports threads"
        for name in names.split():
            with self.subTest(name):
                self.assertEqual(self.case(name), "")

    def test_positions_tell_callers_apart(self):
        for name in ["positions", "foreign_thread"]:
            with self.subTest(name):
                self.assertEqual(self.case(name), "")


class Unsupported(Case):
    def identity(self, python):
        if not shutil.which(python):
            self.skipTest(f"no {python}: `make setup-all` gets it")
        ours, theirs, supported, frames = self.execute(python, CASES, PROBE, "identity").split()
        self.assertEqual((supported, frames), ("False", "0"))
        return ours, theirs

    def test_old_version(self):
        self.assertEqual(*self.identity(conda_python("3.8")))

    def test_debug_build(self):
        self.assertEqual(*self.identity("python3-dbg"))

    def test_pypy(self):
        self.assertEqual(self.identity("pypy3")[0], "PyPy")


class Embedded(Case):
    def test_interpreter_that_comes_and_goes(self):
        for library in self.libpythons():
            with self.subTest(library.name):
                stages = self.execute(BUILD / "clients/embedder", library).splitlines()
                self.assertEqual(
                    stages[:-1],
                    ["before: none 0", "loaded: none 0", "started: found 0", "finalized: found 0"],
                )
                self.assertIn(stages[-1], ["unloaded: none 0", "kept: found 0"])


class Symbols(Case):
    def test_lookups_agree_with_dlsym(self):
        wanted = {
            "probe_walk": "unloadable",
            "probe_print_at_exit": "unloadable",
            "probe_wal": "absent",
            "python_walk": "absent",  # hidden
            "": "absent",
            "snprintf": "permanent",  # also named, as undefined, by the library
            "pthread_cond_wait": "permanent",  # has an older, hidden version on x86-64
        }
        for library in [PROBE, PROBE.with_name("libprobe-sysv.so")]:
            with self.subTest(library.name):
                verdicts = self.execute(BUILD / "clients/lookups", library, *wanted).split()
                self.assertEqual(dict(zip(wanted, verdicts)), wanted)
