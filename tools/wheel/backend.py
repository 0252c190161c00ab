"""Packs the Python package with the tree of `make dist` inside it, as a wheel.

It is a PEP 517 backend, and also runs as `backend.py TREE FOLDER`.
"""

from __future__ import annotations

import base64
import hashlib
import os
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OLDEST_TAGGED_GLIBC = (2, 17)  # pip knows no older tag on aarch64

METADATA = """\
Metadata-Version: 2.1
Name: ctxsan
Version: {version}
Summary: Finds who created, switched or ended a CUDA context, in unmodified programs
Requires-Python: >=3.9
Description-Content-Type: text/markdown
Classifier: Environment :: GPU :: NVIDIA CUDA
Classifier: Framework :: Pytest
Classifier: Operating System :: POSIX :: Linux
Classifier: Topic :: Software Development :: Debuggers
Classifier: Typing :: Typed

{description}"""

WHEEL = """\
Wheel-Version: 1.0
Generator: ctxsan
Root-Is-Purelib: false
Tag: {tag}
"""


class UnsupportedOperation(Exception):
    """PEP 517's way for a backend to say that it builds no source distribution."""


def wheel_tag(tree: Path, architecture: str) -> str:
    glibc = (tree / "share/doc/ctxsan/oldest-glibc").read_text()
    major, minor = max(tuple(map(int, glibc.split("."))), OLDEST_TAGGED_GLIBC)
    return f"py3-none-manylinux_{major}_{minor}_{architecture}"


def contents(tree: Path, stem: str) -> dict[str, Path]:
    """Each name in the wheel, with its file. Installers put "scripts" and "data" under PREFIX."""
    sources = sorted(HERE.glob("ctxsan/**/*.py"))
    sources += [HERE / name for name in ("ctxsan/py.typed", "0-ctxsan.pth", "_ctxsan_start.py")]
    names = {str(path.relative_to(HERE)): path for path in sources}
    for path in sorted(filter(Path.is_file, tree.rglob("*"))):
        relative = str(path.relative_to(tree))
        if not relative.startswith("share/man/"):
            names[f"ctxsan/{relative}"] = path
        if relative.startswith(("share/man/", "include/")):
            names[f"{stem}.data/data/{relative}"] = path
    names[f"{stem}.data/scripts/ctxsan"] = tree.parent / "launcher"
    names[f"{stem}.dist-info/entry_points.txt"] = HERE / "entry_points.txt"
    return names


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def pack(tree: Path, folder: Path) -> str:
    """Writes the wheel into `folder`, and returns its file name."""
    _, version, _, architecture = tree.name.split("-")
    stem, tag = f"ctxsan-{version}", wheel_tag(tree, architecture)

    files = {name: path.read_bytes() for name, path in contents(tree, stem).items()}
    metadata = METADATA.format(version=version, description=(HERE / "description.md").read_text())
    files[f"{stem}.dist-info/METADATA"] = metadata.encode()
    files[f"{stem}.dist-info/WHEEL"] = WHEEL.format(tag=tag).encode()
    record = f"{stem}.dist-info/RECORD"
    lines = [record_line(name, content) for name, content in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()

    wheel_name = f"{stem}-{tag}.whl"
    with zipfile.ZipFile(folder / wheel_name, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            is_program = name.endswith(("/scripts/ctxsan", "/bin/ctxsan"))
            entry.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


def cuda_include_setting() -> list[str]:
    """Points make at the headers that pip installed for this build, unless the user chose some."""
    folders = [Path(entry, "nvidia/cu13/include") for entry in sys.path]
    found = [folder for folder in folders if (folder / "cuda.h").exists()]
    return [f"CUDA_INCLUDE={found[0]}"] if found and "CUDA_INCLUDE" not in os.environ else []


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, object] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as build:
        make = ["make", "--silent", f"--jobs={os.cpu_count() or 1}", f"BUILD={build}", "dist-tree"]
        try:
            subprocess.run(make + cuda_include_setting(), cwd=ROOT, check=True)
        except FileNotFoundError:
            sys.exit("ctxsan is built with make, which is not installed")
        except subprocess.CalledProcessError:
            sys.exit("make could not build ctxsan; docs/install.md lists what it needs")
        (tree,) = Path(build, "dist").glob("ctxsan-*")
        return pack(tree, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: dict[str, object] | None = None) -> str:
    raise UnsupportedOperation("ctxsan has no source distribution: install it from its git URL")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: backend.py TREE FOLDER")
    output = Path(sys.argv[2])
    print("Wrote", output / pack(Path(sys.argv[1]), output))
