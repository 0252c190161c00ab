"""Each installed form, away from the checkout, finds the demo's planted faults."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from support import BUILD, DEPS, HERE, ROOT, Case

OLDEST_GLIBC = "2.28"
SERVER = ROOT / "tools/demo/server.c"
TOOLS = DEPS / "packaging/bin"
GLIBC_PARTS = re.compile(r"lib(c|m|dl|rt|pthread)\.so|ld-linux")


def version(text):
    return tuple(map(int, text.split(".")))


class Installed(Case):
    def setUp(self):
        super().setUp()
        for name in ["MAKEFLAGS", "MAKELEVEL", "MFLAGS"]:
            self.environment.pop(name, None)

    def make(self, *arguments, status=0):
        # Spelt as the user does, or make would not match the objects with their headers.
        build = BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD
        make = ["make", "-sC", ROOT, f"-j{os.cpu_count()}", f"BUILD={build}"]
        return self.execute(*make, *arguments, status=status, timeout=900)

    def files_under(self, folder):
        return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir())

    def assert_planted_faults(self, report):
        found = {f["check"]: f for f in json.loads(report)["findings"] if f["severity"] == "error"}
        self.assertEqual(sorted(found), ["context-leak", "destroy-while-current"])
        frames = [event["stack"][0] for event in found["destroy-while-current"]["events"]]
        (destroy,) = [frame for frame in frames if frame["function"] == "close_client"]
        self.assertIn("cuCtxDestroy", SERVER.read_text().splitlines()[destroy["line"] - 1])

    def assert_carries_licences(self, prefix):
        documents = prefix / "share/doc/ctxsan"
        notice = (documents / "THIRD-PARTY").read_text()
        folders = dict(re.findall(r"^  (\S+) +(licenses/\S+)$", notice, re.MULTILINE))
        bundled = self.files_under(prefix / "lib/ctxsan")
        self.assertCountEqual(folders, [*bundled, "uthash.h", "demangle.h"])
        for part, folder in folders.items():
            self.assertTrue(self.files_under(documents / folder), part)
        for name in ["LGPL-2.1", "LGPL-3", "GPL-3"]:
            self.assertIn("GENERAL PUBLIC LICENSE", (documents / "licenses" / name).read_text())

    def assert_works(self, command, prefix):
        shim = Path(self.execute(command, "--print-preload").rstrip("\n"))
        self.assertEqual(shim.resolve(), (prefix / "lib/libctxsan.so").resolve())
        self.assertIn("ctxsan_label_push", (prefix / "include/ctxsan.h").read_text())
        self.execute(command, "run", "--cupti=off", "--", BUILD / "demo/server", status=1)
        self.assert_planted_faults(self.execute(command, "report", "--format=json", status=1))


class MakeInstall(Installed):
    def test_install_and_uninstall(self):
        stage = self.folder / "a stage"
        settings = [f"DESTDIR={stage}", "PREFIX=/opt/tools"]
        self.make("install", *settings)
        prefix = stage / "opt/tools"
        self.assertEqual(
            self.files_under(prefix),
            ["bin/ctxsan", "include/ctxsan.h", "lib/libctxsan.so", "share/man/man1/ctxsan.1"],
        )
        self.assert_works(prefix / "bin/ctxsan", prefix)

        (prefix / "bin/neighbour").touch()
        self.make("uninstall", *settings)
        self.assertEqual(self.files_under(stage), ["opt/tools/bin/neighbour"])

    def test_plain_make_names_what_is_missing(self):
        self.make("CPPFLAGS=-nostdinc", status=2)
        self.assertRegex(self.stderr, "missing: .*uthash-dev.*libdw-dev.*make setup")


class Tarball(Installed):
    def unpack(self, *settings):
        self.make("dist", *settings)
        self.assertNotIn("no licence", self.stderr)
        (tarball,) = (BUILD / "dist").glob("*.tar.gz")
        tree = self.folder / "unpacked"
        tree.mkdir()
        self.execute("tar", "-C", tree, "--strip-components=1", "-xf", tarball)
        self.assert_carries_licences(tree)
        return tree

    def unpack_for_oldest_glibc(self):
        if not shutil.which("micromamba"):
            self.skipTest("no micromamba, which gets the old glibc")
        return self.unpack(f"GLIBC={OLDEST_GLIBC}")

    def test_runs_anywhere_on_its_own_libraries(self):
        tree = self.unpack()
        (self.folder / "link").symlink_to(tree / "bin/ctxsan")
        self.assert_works(self.folder / "link", tree)

        listing = self.execute("ldd", tree / "bin/ctxsan", tree / "lib/libctxsan.so")
        libraries = dict(re.findall(r"(\S+) => (\S+)", listing))
        self.assertIn("libdw.so.1", libraries)
        for name, path in libraries.items():
            self.assertTrue(GLIBC_PARTS.match(name) or path.startswith(str(tree)), path)

    def test_asks_for_no_symbol_newer_than_the_documented_glibc(self):
        tree = self.unpack_for_oldest_glibc()
        self.assertIn(f"GLIBC={OLDEST_GLIBC}", (ROOT / "docs/install.md").read_text())
        binaries = [tree / "bin/ctxsan", *tree.glob("lib/**/*.so*")]
        symbols = self.execute("readelf", "--dyn-syms", "--wide", *binaries)
        newest = max(version(text)[:2] for text in re.findall(r"@GLIBC_([\d.]+)", symbols))
        self.assertEqual(newest, version((tree / "share/doc/ctxsan/oldest-glibc").read_text()))
        self.assertLessEqual(newest, version(OLDEST_GLIBC))

    def test_runs_unprivileged_in_a_system_that_has_only_the_oldest_glibc(self):
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
            self.skipTest("cannot make a mount namespace: that takes root")
        tree = self.unpack_for_oldest_glibc()
        sysroot = DEPS / f"glibc-{OLDEST_GLIBC}/{platform.machine()}-conda-linux-gnu/sysroot"

        root, old = self.folder / "root", BUILD / "dist/old-programs"
        flags = f"--sysroot={sysroot} -B{sysroot}/usr/lib64"
        self.make(f"BUILD={old}", f"CPPFLAGS={flags}", f"LDFLAGS={flags}", f"{old}/demo/server")
        shutil.copytree(sysroot / "lib64", root / "lib64", symlinks=True)
        shutil.copytree(tree, root / "ctxsan")
        shutil.copy(old / "sim/libcuda.so.1", root / "lib64")
        shutil.copy(old / "demo/server", root)
        (root / "asks.c").write_text("#include <ctxsan.h>\nint main() { return !ctxsan_active(); }")
        self.execute("cc", *flags.split(), f"-I{tree}/include", "-fPIE", "-pie", root / "asks.c", "-o", root / "asks")
        (root / "lib").symlink_to("lib64")
        (root / "proc").mkdir()
        (root / "logs").mkdir()
        (root / "logs").chmod(0o777)

        enter = ["unshare", "--fork", "--pid", f"--mount-proc={root}/proc"]
        enter += ["chroot", "--userspec=65534:65534", root]
        self.environment.pop("LD_LIBRARY_PATH")
        self.assertIn(f"version {OLDEST_GLIBC}", self.execute(*enter, "/lib64/libc.so.6"))
        self.execute(*enter, "/asks", status=1)
        self.execute(*enter, "/ctxsan/bin/ctxsan", "run", "--dir=/logs", "--", "/asks", status=3)
        ctxsan = [*enter, "/ctxsan/bin/ctxsan"]
        self.execute(*ctxsan, "run", "--dir=/logs", "--", "/server", status=1)
        self.assert_planted_faults(self.execute(*ctxsan, "report", "--format=json", "/logs", status=1))


class Wheel(Installed):
    built = None

    def wheel(self):
        if not Wheel.built:
            self.make("wheel")
            (Wheel.built,) = (BUILD / "dist").glob("*.whl")
        return Wheel.built

    def package_under(self, folder):
        (marker,) = {path.resolve() for path in folder.rglob("ctxsan/py.typed")}
        return marker.parent

    def assert_pip_installs(self, requirement):
        venv = self.folder / "an [odd] venv"
        self.execute(sys.executable, "-m", "venv", venv)
        before = self.files_under(venv)
        pip = [venv / "bin/python", "-m", "pip", "--quiet"]
        self.execute(*pip, "install", requirement, timeout=900)
        package = self.package_under(venv)
        self.assert_works(venv / "bin/ctxsan", package)
        self.assert_carries_licences(package)
        self.assertTrue((venv / "share/man/man1/ctxsan.1").exists())
        include = self.execute(venv / "bin/python", "-c", "import ctxsan; print(ctxsan.get_include())")
        self.assertEqual(Path(include.rstrip("\n")).resolve(), package / "include")
        (self.folder / "pytest.py").write_text("import ctxsan\nprint(ctxsan.active())")
        for flags, active in [((), "False\n"), (("--ctxsan",), "True\n")]:  # by 0-ctxsan.pth alone
            self.assertEqual(self.execute(venv / "bin/python", "-m", "pytest", *flags), active)
        (self.folder / "pytest.py").unlink()
        self.execute(*pip, "uninstall", "--yes", "ctxsan")
        self.assertEqual(self.files_under(venv), before)

    def test_from_the_file(self):
        self.assert_pip_installs(self.wheel())

    def test_from_a_git_url_with_no_toolkit(self):
        if not (ROOT / ".git").exists():
            self.skipTest("the sources are not a git checkout")
        self.environment["CUDA_HOME"] = str(self.folder / "no-toolkit")
        self.assert_pip_installs(f"git+{ROOT.as_uri()}#subdirectory=tools/wheel")

    def test_auditwheel_agrees_with_its_tag_and_twine_with_its_metadata(self):
        shown = " ".join(self.execute(TOOLS / "auditwheel", "show", self.wheel()).split())
        allowed = re.search(r'consistent with the following platform tag: "manylinux_(\d+)_(\d+)', shown)
        claimed = re.search(r"manylinux_(\d+)_(\d+)", self.wheel().name)
        self.assertTrue(allowed, shown)
        self.assertLessEqual(version(".".join(allowed.groups())), version(".".join(claimed.groups())))
        self.execute(TOOLS / "twine", "check", "--strict", self.wheel())
        with zipfile.ZipFile(self.wheel()) as wheel:
            (metadata,) = [name for name in wheel.namelist() if name.endswith("/METADATA")]
            self.assertNotIn(b"Requires-Dist", wheel.read(metadata))

    def test_pip_target_serves_the_command_and_pytest(self):
        target = self.folder / "a target"  # a path that LD_PRELOAD cannot hold
        self.execute(TOOLS / "pip", "install", "--no-index", "--target", target, self.wheel())
        self.assert_works(target / "bin/ctxsan", target / "ctxsan")
        shutil.copy(HERE / "suites/gpu.py", self.folder)
        (self.folder / "test_it.py").write_text("import gpu\ndef test_leak(): gpu.create()\n")
        pytest = [DEPS / "pytest/bin/pytest", "--ctxsan", "test_it.py"]
        output = self.execute(*pytest, status=1, PYTHONPATH=str(target), TMPDIR=str(self.folder))
        self.assertIn("FAILED test_it.py::test_leak - ctxsan: error[context-leak]", output)

    def test_uv_tool_install_and_uvx(self):
        for name in ["TOOL", "TOOL_BIN", "CACHE"]:
            self.environment[f"UV_{name}_DIR"] = str(self.folder / name.lower())
        self.environment.update(UV_OFFLINE="1", UV_PYTHON=sys.executable)
        self.execute(TOOLS / "uv", "tool", "install", self.wheel())
        self.assert_works(self.folder / "tool_bin/ctxsan", self.package_under(self.folder / "tool"))
        uvx = [TOOLS / "uvx", "--isolated", "--from", self.wheel(), "ctxsan"]
        self.execute(*uvx, "run", "-o", "uvx.json", "--", BUILD / "demo/server", status=1)
        self.assert_planted_faults((self.folder / "uvx.json").read_text())
