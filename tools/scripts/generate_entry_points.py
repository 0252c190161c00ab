#!/usr/bin/env python3
"""Writes shim/driver/entry_points.def, the table of the driver API, from CUDA's headers.

    generate_entry_points.py INCLUDE_DIR... > shim/driver/entry_points.def
    generate_entry_points.py --check shim/driver/entry_points.def INCLUDE_DIR...

Name the headers of every CUDA release that the table must serve, oldest first. --check fails if
the table lacks a function of those headers, or describes one differently.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HEADERS = ["cuda", "cudaProfiler", "cudaGL", "cudaEGL", "cudaVDPAU"]
GRAPHICS_HEADERS = ["GL/gl.h", "EGL/egl.h", "EGL/eglext.h"]

# The runtime checks the tables behind it.
LEFT_ALONE = {"cuGetExportTable"}

# These change which contexts exist or are current, and have wrappers of their own.
CUSTOM = re.compile(
    r"cu(Init|GetProcAddress|Ctx(Create|Destroy|(Push|Pop|Set|Get)Current|Attach|Detach"
    r"|FromGreenCtx)|DevicePrimaryCtx(Retain|Release|Reset)|GreenCtx(Create|Destroy)"
    r"|(GL|VDPAU)CtxCreate)$"
)

FLAGS = {
    "QUERY": r"Get|Query|Enumerate|^cuOccupancy|IsCapturing|CanAccess|TotalMem|ComputeCapability|IsLoaded",
    "WORK": r"^cu(Launch|Memcpy|Memset|GraphLaunch|GraphInstantiate|ModuleLoad|Array(3D)?Create"
    r"|Mem(Alloc(Pitch|Host|Managed)?|HostAlloc|HostRegister)$|Stream(Create|Synchronize|WaitEvent)"
    r"|Event(Create|Record)|CtxSynchronize)",
    "RUNS": r"^cu(Launch(?!HostFunc)|Memcpy|Memset|GraphLaunch)",
    "CLEANUP": r"Destroy|Free(Host|Async)?$|Unload|Release|Unregister|Unmap|Close|Detach|PopCurrent",
    "FREES": r"^cu((Stream|Event|Graph|GraphExec|(Mipmapped)?Array|(Tex|Surf)Object)Destroy|GraphDestroyNode|ModuleUnload"
    r"|Mem(Free(Host|Async)?|HostUnregister))$",
    "UNLOADS": r"^cuLibraryUnload$",
    "PEER": r"^cuMemcpy(3D)?Peer|MultiDevice$",
    "PAGEABLE": r"^cuMem(cpy(Async|WithAttributesAsync|[23]D(Unaligned|Peer)?(Async)?)?|Advise|PrefetchAsync)$"
    r"|^cuStreamAttachMemAsync|^cuGraph.*MemcpyNode(SetParams)?$",
    "RETRIED": r"^cuMem(Alloc(FromPool)?Async|FreeAsync|Pool)",
    "LAUNCHES": r"^cu(Launch(?!HostFunc)|GraphLaunch)",
    "ORDERS": r"^cu(EventRecord|StreamWaitEvent|(Green)?Ctx(Record|Wait)Event)",
    "WAITS": r"^cu((Ctx|Stream|Event)Synchronize|(Stream|Event)Query)$",
    "BLOCKS": r"^cu((Ctx|Stream|Event)Synchronize|Memcpy(?!.*Async).*|MemFree(Host)?|MemHostUnregister|ArrayDestroy)$",
    "BUILDS": r"^cuGraph(Add(Kernel|ChildGraph)?Node|Clone|Instantiate.*|ExecUpdate|(Exec)?(Kernel|ChildGraph)?NodeSetParams|(Exec)?Destroy|DestroyNode)$",
    "CAPTURES": r"^cu(Stream(Begin|End)Capture|StreamBeginRecapture|StreamUpdateCapture|ThreadExchangeStreamCaptureMode)",
    "SHARES": r"^cuIpc",
    "CALLS_BACK": r"^cu(LaunchHostFunc|StreamAddCallback|UserObjectCreate"
    r"|Graph(Add(Host)?Node|(Exec)?(Host)?NodeSetParams|(Host)?NodeGetParams))$",
    "SETS_UP": r"^cu((DevicePrimary)?CtxSetFlags|DevSmResourceSplit|DevResourceGenerateDesc)",
    "CONFIGURES": r"^cu((Func|Kernel)SetAttribute|(Module|Library)GetGlobal)$",
    "WRITES": r"^cuMem(cpy(Async|[HD]toD(Async)?)?|setD\d+(Async)?)$",
    "STALLS": r"^cu(Memcpy([DA]toH|[23]D)?Async|Mem(Alloc(Host)?|HostAlloc|Unmap)|(Module|Library)Unload)$",
    "HOLDS": r"^cu(Mem(Alloc|Free|HostAlloc|Host(Unr|R)egister|Create|Release|Map$|Unmap|RetainAllocationHandle|Pool(Create|Destroy|TrimTo))|(Mipmapped)?Array(3D)?(Create|Destroy)"
    r"|(Device|Mem)SetMemPool|MemImportFromShareableHandle)",
}

HANDLES_TABLE = Path(__file__).resolve().parents[2] / "lib/common/handles.def"
HANDLES = {name: kind for kind, name in re.findall(r'^HANDLE\((\w+), ".*", "(\w+)"\)', HANDLES_TABLE.read_text(), re.M)}

INPUTS = HANDLES | {
    "const CUlaunchConfig*": "LAUNCH_CONFIG",
    "const CUDA_KERNEL_NODE_PARAMS*": "KERNEL_PARAMS",
    "const CUDA_KERNEL_NODE_PARAMS_v1*": "KERNEL_PARAMS",
    "const CUDA_MEMCPY2D*": "COPY_2D",
    "const CUDA_MEMCPY3D*": "COPY_3D",
    "const CUDA_MEMCPY3D_PEER*": "COPY_PEER",
    "const CUDA_RESOURCE_DESC*": "RESOURCE_DESC",
    "const CUDA_MEMSET_NODE_PARAMS*": "MEMSET_PARAMS",
    "CUgraphNodeParams*": "NODE_PARAMS",
}

# A pointer to one of these may be an input, or point to what no call here makes.
NOT_ALWAYS_OUTPUTS = {"CONTEXT", "GREEN", "NODE", "MEMORY"}

OUTPUTS = {f"{name}*": f"NEW_{kind}" for name, kind in HANDLES.items() if kind not in NOT_ALWAYS_OUTPUTS} | {
    "CUDA_KERNEL_NODE_PARAMS*": "NEW_OTHER",  # its first member is a function
    "CUDA_KERNEL_NODE_PARAMS_v1*": "NEW_OTHER",
}

# Roles that a parameter's type does not settle, by function and position.
SPECIAL: dict[str, dict[int, str]] = {
    "cuMemAlloc": {0: "NEW_MEMORY", 1: "SIZE"},
    "cuMemAllocManaged": {0: "NEW_MEMORY", 1: "SIZE"},
    "cuMemAllocPitch": {0: "NEW_MEMORY", 1: "SIZE_OUT", 3: "SIZE"},
    "cuModuleGetGlobal": {0: "NEW_MEMORY", 1: "SIZE_OUT", 3: "NAME"},
    "cuLibraryGetGlobal": {0: "NEW_MEMORY", 1: "SIZE_OUT", 3: "NAME"},
    "cuModuleGetFunction": {2: "NAME"},
    "cuLibraryGetKernel": {0: "NEW_KERNEL", 2: "NAME"},
    "cuMipmappedArrayGetLevel": {0: "NEW_ARRAY"},
    "cuGraphicsResourceGetMappedEglFrame": {0: "FRAME_OUT"},
    "cuMemAllocHost": {0: "NEW_PINNED", 1: "SIZE"},
    "cuMemHostAlloc": {0: "NEW_PINNED", 1: "SIZE"},
    "cuMemHostRegister": {0: "REGISTERED", 1: "SIZE"},
    "cuMemHostUnregister": {0: "MEMORY"},
    "cuMemFreeHost": {0: "MEMORY"},
    "cuMemAllocAsync": {0: "NEW_OTHER", 1: "SIZE"},
    "cuMemAllocFromPoolAsync": {0: "NEW_OTHER", 1: "SIZE"},
    "cuMemAddressReserve": {0: "NEW_OTHER", 1: "SIZE"},
    "cuMemPoolImportPointer": {0: "NEW_OTHER"},
    "cuIpcOpenMemHandle": {0: "NEW_OTHER"},
    "cuExternalMemoryGetMappedBuffer": {0: "NEW_OTHER"},
    "cuGraphicsResourceGetMappedPointer": {0: "NEW_OTHER", 1: "SIZE_OUT"},
    "cuModuleEnumerateFunctions": {0: "NEW_FUNCTION", 1: "COUNT"},
    "cuLibraryEnumerateKernels": {1: "COUNT"},
    "cuGraphNodeGetParams": {1: "NODE_PARAMS_OUT"},
    "cuLaunchKernel": {7: "SHARED_BYTES"},
    "cuLaunchCooperativeKernel": {7: "SHARED_BYTES"},
    "cuLaunchCooperativeKernelMultiDevice": {0: "LAUNCH_LIST", 1: "COUNT"},
    "cuMemcpy3DBatchAsync": {0: "COUNT", 1: "COPY_LIST"},
    "cuMemMapArrayAsync": {0: "MAP_LIST", 1: "COUNT"},
    "cuGraphGetNodes": {1: "NEW_NODE", 2: "COUNT_OUT"},
    "cuGraphGetRootNodes": {1: "NEW_NODE", 2: "COUNT_OUT"},
}

# Their addresses are hints, reservations or imports, never an allocation that a context owns.
UNOWNED_ADDRESSES = re.compile(r"cu(Mem(Address(Reserve|Free)|Map|Unmap|[GS]etAccess)|IpcCloseMemHandle)$")

# Structures passed by value: L fits a register, B is a 64-byte block.
BY_VALUE = {"CUmemLocation": "L", "CUipcEventHandle": "B", "CUipcMemHandle": "B", "CUeglFrame": "B"}


@dataclass
class Function:
    symbol: str
    types: list[str]
    shape: str
    since: int = 0

    @property
    def name(self) -> str:
        return re.sub(r"(_v\d+)?(_pt[sd][sz])?$", "", self.symbol)

    @property
    def per_thread(self) -> bool:
        return self.symbol.endswith(("_ptsz", "_ptds"))

    @property
    def revision(self) -> int:
        found = re.search(r"_v(\d+)", self.symbol)
        return int(found[1]) if found else 1


def preprocess(include: Path, *defines: str) -> str:
    """The driver's headers as one text. Empty files stand in for the graphics headers."""
    source = "".join(f'#include "{h}.h"\n' for h in HEADERS if (include / f"{h}.h").exists())
    with tempfile.TemporaryDirectory() as empty:
        for header in GRAPHICS_HEADERS:
            Path(empty, header).parent.mkdir(exist_ok=True)
            Path(empty, header).touch()
        command = [os.environ.get("CC", "cc"), "-E", "-P", f"-I{include}", f"-I{empty}"]
        command += [*defines, "-x", "c", "-"]
        return subprocess.run(
            command, input=source, text=True, stdout=subprocess.PIPE, check=True
        ).stdout


def parameter_type(parameter: str) -> str:
    without_name = re.sub(r"\w+\s*$", "", parameter.strip())
    return re.sub(r"\s*\*\s*", "*", " ".join(without_name.split()))


def shape_of(types: list[str], structures: set[str]) -> str:
    """The wrapper's signature: WORDS<n> when every parameter travels as an integer."""
    letters = ""
    for name in (t.removeprefix("const ") for t in types):
        if name == "double" or (name in structures and name not in BY_VALUE):
            sys.exit(f"{name} is passed by value: add it to BY_VALUE and shim/wrap/signatures.h")
        letters += "F" if name == "float" else BY_VALUE.get(name, "W").replace("L", "W")
    return letters if letters.strip("W") else f"WORDS{len(letters)}"


def read_functions(include: Path) -> dict[str, Function]:
    text = preprocess(include) + preprocess(include, "-D__CUDA_API_VERSION_INTERNAL")
    structures = set(re.findall(r"typedef\s+(?:struct|union)[^;{]*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}\s*(\w+)", text))
    structures |= {new for old, new in re.findall(r"typedef (\w+) (\w+);", text) if old in structures}
    functions = {}
    for prefix, symbol, listed in re.findall(r"([^;{}]*)\bCUresult\s+(cu\w+)\s*\(([^()]*)\)\s*;", text):
        if "static" in prefix.split() or symbol in LEFT_ALONE:
            continue
        types = [] if listed.strip() in ("", "void") else [parameter_type(p) for p in listed.split(",")]
        functions[symbol] = Function(symbol, types, shape_of(types, structures))
    return functions


def add_versions(functions: dict[str, Function], includes: list[Path]) -> None:
    """Pairs each function's revisions with the versions at which cuGetProcAddress gives them."""
    versions: dict[tuple[str, bool], set[int]] = {}
    for header in (h for include in includes for h in include.glob("cuda*Typedefs.h")):
        for name, version, suffix in re.findall(r"\*PFN_(\w+?)_v(\d{4,})(_pt..)?\)", header.read_text()):
            versions.setdefault((name, bool(suffix)), set()).add(int(version))
    for key, known in versions.items():
        family = [f for f in functions.values() if (f.name, f.per_thread) == key]
        if len(family) == len(known):
            for function, version in zip(sorted(family, key=lambda f: f.revision), sorted(known)):
                function.since = version


def roles_of(function: Function) -> dict[int, str]:
    # The first revisions of the memory calls take 32-bit addresses, which no 64-bit program has.
    narrow = any("CUdeviceptr_v1" in t for t in function.types) or function.symbol == "cuMemAllocHost"
    if narrow:
        return {}
    if UNOWNED_ADDRESSES.match(function.name):
        return SPECIAL.get(function.name, {})
    roles = {}
    for index, name in enumerate(function.types):
        if name in INPUTS:
            roles[index] = INPUTS[name]
        elif name in OUTPUTS and not function.name.startswith("cuEGLStream"):  # inputs there
            # A getter hands out something that was made elsewhere, perhaps out of our sight.
            made = "Get" not in function.name or function.name.endswith(("GetFunction", "LibraryGetModule"))
            roles[index] = OUTPUTS[name] if made else "NEW_OTHER"
        elif name == "CUgraphNode*" and index == 0:
            roles[index] = "NEW_NODE"
    return dict(sorted((roles | SPECIAL.get(function.name, {})).items()))


def row(function: Function) -> str:
    flags = [flag for flag, pattern in FLAGS.items() if re.search(pattern, function.name)]
    flags += ["PER_THREAD"] if function.per_thread else []
    fields = [function.symbol, function.name, str(function.since)]
    if CUSTOM.match(function.name):
        return f"CUSTOM({', '.join(fields)}, {' | '.join('CALL_' + f for f in flags) or 0})"
    roles = roles_of(function)
    if any(r.startswith("NEW_") or r in ("REGISTERED", "NODE_PARAMS_OUT", "FRAME_OUT") for r in roles.values()):
        flags.append("MAKES")
    fields += [" | ".join("CALL_" + f for f in flags) or "0", function.shape]
    fields += [f"ARG({index}, {role})" for index, role in roles.items()] or ["NO_ARGS"]
    return f"ENTRY({', '.join(fields)})"


def without_version(line: str) -> str:
    """Fewer headers may leave a version unknown that the table knows."""
    return re.sub(r", \d+,", ",", line, count=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", type=Path, metavar="TABLE")
    parser.add_argument("includes", type=Path, nargs="+", metavar="INCLUDE_DIR")
    options = parser.parse_args()
    functions: dict[str, Function] = {}
    for include in options.includes:
        if not (include / "cuda.h").exists():
            parser.error(f"{include} has no cuda.h")
        functions |= read_functions(include)
    add_versions(functions, options.includes)
    rows = [row(functions[symbol]) for symbol in sorted(functions)]
    if options.check:
        table = set(map(without_version, options.check.read_text().splitlines()))
        missing = [line for line in rows if without_version(line) not in table]
        for line in missing:
            print(f"{options.check} lacks {line}", file=sys.stderr)
        print(f"{len(rows) - len(missing)} of the headers' {len(rows)} functions are in the table")
        return bool(missing)
    print("/* The driver API, sorted by symbol. Written by tools/scripts/generate_entry_points.py.")
    print(" * ENTRY(symbol, name, first version or 0, flags, signature, roles of parameters...)")
    print(" * CUSTOM(symbol, name, first version, flags) has a wrapper of its own. */")
    print("\n".join(rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
