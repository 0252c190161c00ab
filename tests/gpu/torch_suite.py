"""Writes a suite of 200 small PyTorch tests, one of which may hold a fault, and installs the wheel."""
import subprocess
import sys
import textwrap
import venv

COUNT = 200
PLANTED_AT = 37

HEAD = """\
import ctypes
import pytest
import torch
from torch import nn

KEPT = []


@pytest.fixture(scope="module")
def model():
    return nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
"""

SOUND = [
    """
    x = torch.full((1000,), 7.0, device="cuda")
    assert (x + 1).sum().item() == 8000
    """,
    """
    x = torch.randn(128, 128)
    torch.testing.assert_close((x.cuda() @ x.cuda()).cpu(), x @ x, atol=1e-2, rtol=1e-2)
    """,
    """
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(5):
        optimiser.zero_grad()
        loss = model(torch.randn(32, 256, device="cuda")).square().mean()
        loss.backward()
        optimiser.step()
    assert loss.isfinite().item()
    """,
    """
    rows = nn.Embedding(100, 16).cuda()(torch.arange(100, device="cuda"))
    assert rows.shape == (100, 16)  # and nothing waits for the kernel
    """,
]

# Each passes by itself, unless the GPU is quick to complain.
FAULTS = {
    "bad_index": """
    nn.Embedding(100, 16).cuda()(torch.tensor([5000], device="cuda"))  # planted
    """,
    "leak": """
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0  # planted
    assert cuda.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
    """,
    "reset": """
    runtime = ctypes.CDLL(f"libcudart.so.{torch.version.cuda.split('.')[0]}")
    assert runtime.cudaDeviceReset() == 0  # planted
    """,
    "open_capture": """
    x = torch.ones(8, device="cuda")
    torch.cuda.synchronize()
    KEPT.append(torch.cuda.CUDAGraph())
    with torch.cuda.stream(torch.cuda.Stream()):
        KEPT[0].capture_begin()  # planted
        KEPT.append(x + 1)
    """,
}


def write(folder, fault=None):
    """Returns the number of the planted line, if there is one."""
    text = HEAD
    for number in range(COUNT):
        body = FAULTS[fault] if fault and number == PLANTED_AT else SOUND[number % len(SOUND)]
        text += f"\n\ndef test_{number}(model):" + textwrap.indent(textwrap.dedent(body), "    ")
    (folder / "test_torch.py").write_text(text)
    return next((n for n, line in enumerate(text.splitlines(), 1) if line.endswith("# planted")), None)


def install(wheel, folder, target=False):
    """Installs into a new environment that also has this one's packages. Returns its python."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    outer = [entry for entry in sys.path if entry.endswith("-packages")]
    (packages / "0-outer.pth").write_text(f"import site; [*map(site.addsitedir, {outer!r})]\n")
    command = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    if target:  # on the path, but no .pth file is read there
        command += ["--target", folder / "target"]
        (packages / "target.pth").write_text(f"{folder / 'target'}\n")
    done = subprocess.run([*command, "--ignore-installed", wheel], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"pip could not install {wheel}:\n{done.stderr}")
    return str(folder / "bin/python")
