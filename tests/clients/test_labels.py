"""ctxsan.h as users compile it, and the Python package's functions."""

import json
import os
import re
import shutil
import textwrap

from support import BUILD, CTXSAN, HERE, ROOT, Case, for_each_python

SHIM = BUILD / "lib/libctxsan.so"

USES_HEADER = """
#include <ctxsan.h>
#include <errno.h>
#include <stdio.h>
int main(void) {
    errno = EDOM;
    ctxsan_label_push("text");
    ctxsan_label_pop();
    if (errno != EDOM)
        return 1;
    printf("%d %d", ctxsan_active(), ctxsan_ignore_push("no-such-check"));
    return 0;
}
"""

GOOGLE_TESTS = """
extern "C" int cuInit(int), cuCtxPopCurrent_v2(void *);
TEST(Stack, Sound) { cuInit(0); }
TEST(Stack, PopsTooMuch) { cuCtxPopCurrent_v2(nullptr); }
"""


class Header(Case):
    def test_builds_strictly_with_no_link_flag_and_works_with_and_without_the_shim(self):
        (self.folder / "uses.c").write_text(USES_HEADER)
        builds = ["gcc -std=c89", "gcc -O2 -fno-pie -no-pie", "g++ -x c++ -std=c++11 -O2"]
        builds += ["clang -x c++", "clang -fno-pie -no-pie"] if shutil.which("clang") else []
        strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", f"-I{BUILD}/include"]
        for build in builds:
            with self.subTest(build):
                self.execute(*build.split(), *strict, "uses.c", "-o", "uses")
                self.assertEqual(self.execute("./uses"), "0 0")
                self.assertEqual(self.execute("./uses", LD_PRELOAD=str(SHIM)), "1 -1")
                self.assertEqual(sorted(os.listdir(self.folder)), ["uses", "uses.c"])

    def test_the_documented_googletest_listener(self):
        if not os.path.exists("/usr/include/gtest/gtest.h"):
            self.skipTest("GoogleTest is not installed: `make setup-all` gets it")
        (listener,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/labels.md").read_text(), re.S)
        (self.folder / "tests.cpp").write_text(listener + GOOGLE_TESTS)
        libraries = [BUILD / "sim/libcuda.so.1", "-lgtest", "-pthread"]
        self.execute("g++", f"-I{BUILD}/include", "tests.cpp", *libraries, "-o", "tests")
        self.execute("./tests")
        self.check("./tests", "--gtest_filter=*Sound", status=0)
        output = self.execute(CTXSAN, "run", "--", "./tests", status=1)
        self.assertRegex(output, r"OK \] Stack.Sound(?s:.*)FAILED  \] Stack.PopsTooMuch")
        self.assertRegex(self.stderr, r'unbalanced-pop.*\n.*"Stack.PopsTooMuch"')


class Script:
    def script(self, text, *before, status=0):
        self.environment["PYTHONPATH"] = f"{BUILD}/python:{HERE}/suites"
        (self.folder / "app.py").write_text("import ctxsan, gpu\n" + textwrap.dedent(text))
        return self.execute(*before, self.python, "app.py", status=status)


@for_each_python
class Package(Script):
    def test_labels_and_queries(self):
        text = """
            assert ctxsan.active() and ctxsan.findings() == ctxsan.contexts() == []
            with ctxsan.label("warm-up"):
                kept = gpu.create()

            @ctxsan.label("step \\0 \\udc80", thread=True)
            def step():
                gpu.destroy_twice()

            with ctxsan.label("epoch"):
                step()
            with ctxsan.ignore():
                gpu.destroy_twice()
            (found,) = ctxsan.findings()
            assert (found.check, found.severity) == ("double-destroy", "error")
            assert found.cause.labels == ("epoch", r"step \\x00 \\udc80"), found.cause
            assert found.cause.site.function == "destroy" and "help:" in str(found)
            opened = [(each.kind, each.label) for each in ctxsan.contexts()]
            assert opened == [("primary", "warm-up"), ("created", "warm-up")], opened
            assert ctxsan.contexts()[1].handle == kept.value
            assert len(ctxsan.contexts(ended=True)) == 4
            print("done")
        """
        run = [self.python, "-m", "ctxsan", "run", "-o", "report.json", "--"]
        self.assertEqual(self.script(text, *run, status=1), "done\n", self.stderr)
        report = json.loads((self.folder / "report.json").read_text())
        leaks = [each["label"] for each in report["findings"] if each["check"] == "context-leak"]
        self.assertEqual(leaks, ["warm-up"])

    def test_decorators_hold_while_a_coroutine_or_generator_runs_and_not_between(self):
        text = """
            import asyncio

            @ctxsan.label("coroutine")
            async def coroutine():
                try:
                    await asyncio.sleep(60)
                except asyncio.CancelledError:
                    gpu.create()
                    return 7

            @ctxsan.label("generator")
            def generator():
                yield gpu.create()

            @ctxsan.label("async generator")
            async def async_generator():
                await asyncio.sleep(0)
                yield gpu.create()

            @ctxsan.ignore("double-destroy")
            async def ignored():
                await asyncio.sleep(0)
                gpu.destroy_twice()

            async def main():
                task = asyncio.create_task(coroutine())
                await ignored()
                for _ in generator():
                    gpu.create()
                async for _ in async_generator():
                    gpu.create()
                task.cancel()
                assert await task == 7

            asyncio.run(main())
            labels = [each.label for each in ctxsan.contexts()[1:]]
            assert labels == ["generator", None, "async generator", None, "coroutine"], labels
            assert not ctxsan.findings()
        """
        self.script(text, CTXSAN, "run", "--fail-on=never", "--")


class PackageAlone(Script, Case):
    python = "python3"

    def test_labels_do_nothing_and_queries_say_how_to_start(self):
        self.script("with ctxsan.label('a'), ctxsan.ignore('b'): assert not ctxsan.active()")
        self.script("ctxsan.findings()", status=1)
        self.assertRegex(self.stderr, "NotActiveError: .*not watching.*python -m ctxsan run --")

    def test_a_shim_that_is_loaded_late_says_that_it_sees_nothing(self):
        for mode in ["RTLD_LOCAL", "RTLD_GLOBAL"]:
            late = f"shim = gpu.ctypes.CDLL('{SHIM}', gpu.ctypes.{mode})"
            self.script(f"{late}\nassert not shim.ctxsan_active()\nctxsan.contexts()", status=1)
            self.assertRegex(self.stderr, "^ctxsan: .*loaded after.*can see nothing")
            self.assertRegex(self.stderr, "NotActiveError: .*loaded after")

    def test_bad_arguments_are_named(self):
        run = [CTXSAN, "run", "--"]
        self.script("with ctxsan.ignore('no-contxt'): pass", *run, status=1)
        self.assertIn("ValueError: unknown check in 'no-contxt'", self.stderr)
        self.script("with ctxsan.label(7): pass", *run, status=1)
        self.assertIn("TypeError: a label is a str", self.stderr)

    def test_the_module_hands_the_program_the_same_environment_and_signals_as_the_command(self):
        self.environment = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{BUILD}/python"}
        look = ["run", "--", "sh", "-c", "grep SigIgn /proc/self/status; echo $LC_CTYPE"]
        direct = self.execute(CTXSAN, *look, status=3)
        self.assertEqual(self.execute("python3", "-Bm", "ctxsan", *look, status=3), direct)

    def test_the_shim_takes_a_suppression_of_one_python_line(self):
        (self.folder / "known.supp").write_text("double-destroy:app.py:2\n")
        run = [CTXSAN, "run", "--suppressions=known.supp", "--on-error=abort", "--"]
        text = "gpu.destroy_twice()\nprint('passed', flush=True)\ngpu.destroy_twice()"
        self.assertEqual(self.script(text, *run, status=134), "passed\n")
