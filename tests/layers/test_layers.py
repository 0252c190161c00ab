"""The order of the folders in docs/architecture.md, held by the #include lines and the objects' symbols."""
import graphlib
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"]).resolve()

SHARED = ["lib/common", "lib/leaks"]
SHIM = SHARED + ["lib/log", "lib/model", "lib/findings", "lib/checks", "lib/track",
                 "shim/host", "shim/unwind", "shim/driver", "shim/session", "shim/wrap"]
COMMAND = SHARED + [f"tools/ctxsan/{name}" for name in
                    ("util", "symbols", "report", "read", "analyse", "formats", "commands")]
FORBIDDEN = {("tools/ctxsan/formats", "tools/ctxsan/read"), ("tools/ctxsan/formats", "tools/ctxsan/analyse")}
PUBLIC_HEADER = "shim/ctxsan.h"


def folder(path):
    return str(Path(path).parent)


def includes(root):
    """(file, header) for all that ships."""
    for top in ("lib", "shim", "tools"):
        for path in (root / top).rglob("*.[ch]"):
            for header in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
                yield str(path.relative_to(root)), header


def references(root, objects, order):
    """(file, file that defines a symbol which it uses) within one program."""
    sources = {str(objects / path.relative_to(root).with_suffix(".o")): str(path.relative_to(root))
               for name in order for path in (root / name).glob("*.[cS]")}
    built = [name for name in sources if Path(name).exists()]
    listing = subprocess.run(["nm", "-APg", *built], capture_output=True, text=True, check=True).stdout
    rows = [(sources[name], *rest.split()[:2]) for name, rest in (line.split(": ") for line in listing.splitlines())]
    homes = {symbol: source for source, symbol, kind in rows if kind not in "Uw"}
    return {(source, homes[symbol]) for source, symbol, kind in rows if kind == "U" and symbol in homes}


def may_use(user, used):
    if used.startswith("tests/") or user == PUBLIC_HEADER:
        return False
    if used == PUBLIC_HEADER or not user.startswith(("lib/", "shim/", "tools/ctxsan/")):
        return True
    pair = folder(user), folder(used)
    return pair not in FORBIDDEN and any(
        set(pair) <= set(order) and order.index(pair[0]) >= order.index(pair[1]) for order in (SHIM, COMMAND))


def cycle_among(edges):
    sorter = graphlib.TopologicalSorter()
    for user, used in edges:
        sorter.add(user, used)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return ["cycle: " + " <- ".join(error.args[1])]
    return []


def violations(root, objects):
    included = set(includes(root))
    called = references(root, objects, SHIM) | references(root, objects, COMMAND)
    found = [f"{user} uses {used}" for user, used in included | called if not may_use(user, used)]
    found += [f"{user} calls another check, {used}" for user, used in called
              if folder(user) == folder(used) == "lib/checks"]
    found += [f"{user} names a check, {used}" for user, used in called
              if folder(used) == "lib/checks" and folder(user).startswith("shim/")]
    return sorted(found) + cycle_among(called) + cycle_among(included)


class Layers(unittest.TestCase):
    def test_every_file_uses_only_what_lies_below_it(self):
        self.assertEqual(violations(ROOT, BUILD / "obj"), [])

    def test_the_shipped_shim_checks_no_invariants(self):
        def checks(path):
            return b"model_check_invariants" in subprocess.check_output(["nm", BUILD / path])
        self.assertTrue(checks("obj/lib/model/invariants.o"))
        self.assertFalse(checks("lib/libctxsan.so"))


class Planted(unittest.TestCase):
    def found(self, **files):
        """What is wrong with a tree of two sound files and these, named with __ for a slash."""
        root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, root)
        for name, text in {"lib__common__low": "int low;", "lib__track__high": "int high;", **files}.items():
            source = root / (name.replace("__", "/") + ".c")
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(text + "\n")
            subprocess.run(["cc", "-c", f"-I{root}", source, "-o", source.with_suffix(".o")], check=True)
        return violations(root, root)

    def test_a_use_of_a_lower_folder_passes(self):
        self.assertEqual(self.found(lib__model__a="extern int low; int *a = &low;"), [])

    def test_a_symbol_from_above_is_found(self):
        self.assertEqual(self.found(lib__model__a="extern int high; int *a = &high;"),
                         ["lib/model/a.c uses lib/track/high.c"])

    def test_an_include_from_above_is_found(self):
        self.assertEqual(self.found(tools__ctxsan__read__a='#include "lib/track/high.c"'),
                         ["tools/ctxsan/read/a.c uses lib/track/high.c"])

    def test_a_cycle_within_a_folder_is_found(self):
        found = self.found(lib__model__a="extern void *b; void *a = &b;", lib__model__b="extern void *a; void *b = &a;")
        self.assertRegex(" ".join(found), r"^cycle: .*lib/model/a.c")
