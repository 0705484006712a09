"""What the machine offers, found without importing torch, which a warm run never needs."""

import ctypes
import importlib.util
import platform
import re
import runpy
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from parabench.util.threads import cpu_count

_COMPUTE_CAPABILITY = (75, 76)
"""The driver's attributes for its major and minor number."""
_NO_GPU = (34, 100)
"""What cuInit answers where the library is a mere stub, and where no card is visible."""


class Gpu(NamedTuple):
    name: str
    has_bf16: bool = False
    problem: str = ""
    """Why the installed torch cannot use it."""


@cache
def _cpu_info() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text().partition("\n\n")[0] if path.exists() else ""


def cpu_has_bf16() -> bool:
    return bool(re.search(r"\b(avx512_bf16|amx_bf16)\b", _cpu_info()))


def cpu_has_int8() -> bool:
    """Without VNNI, sums of 8-bit products overflow."""
    return bool(re.search(r"\b(avx512_vnni|avx_vnni)\b", _cpu_info()))


def cpu_name() -> str:
    named = re.search(r"model name\s*: (.*)", _cpu_info())
    return f"{named[1] if named else platform.machine()}, {cpu_count()} cores"


@cache
def torch_build() -> dict[str, Any]:
    """`torch.version`, whose `cuda`, `hip` and `xpu` are None unless this torch was built for them."""
    torch = importlib.util.find_spec("torch")
    return runpy.run_path(str(Path(torch.origin).with_name("version.py"))) if torch and torch.origin else {}


def other_gpu(kind: str) -> Gpu | None:
    """A GPU of another maker, if this torch was built for one. torch looks for it once there is work for it."""
    if kind == "mps" and (sys.platform, platform.machine()) == ("darwin", "arm64"):
        return Gpu("Apple GPU")
    if kind == "xpu" and torch_build().get("xpu"):
        return Gpu("Intel GPU")
    if kind == "cuda" and torch_build().get("hip"):
        return Gpu("AMD GPU")
    return None


@cache
def nvidia_gpus() -> tuple[Gpu, ...]:
    """The visible cards in CUDA's order, usable or not."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return ()
    count = ctypes.c_int()
    if error := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        problem = f"its driver fails with CUDA error {error}. See what nvidia-smi says"
        return () if error in _NO_GPU else (Gpu("NVIDIA GPU", problem=problem),)
    return tuple(_nvidia_gpu(driver, ordinal) for ordinal in range(count.value))


def _nvidia_gpu(driver: Any, ordinal: int) -> Gpu:
    version, device, major, minor = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    driver.cuDriverGetVersion(ctypes.byref(version))
    driver.cuDeviceGet(ctypes.byref(device), ordinal)
    driver.cuDeviceGetName(name, len(name), device)
    for number, attribute in zip((major, minor), _COMPUTE_CAPABILITY, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, device)
    return Gpu(name.value.decode(), major.value >= 8, _problem(version.value // 1000, (major.value, minor.value)))


def _problem(driver_cuda: int, capability: tuple[int, int]) -> str:
    torch_cuda = int(str(torch_build().get("cuda") or 0).partition(".")[0])
    if not torch_cuda:
        return "this torch was built without CUDA. Install a build with it"
    if torch_cuda >= 13 and capability < (7, 5):
        return f"this torch was built for CUDA {torch_cuda}, which dropped cards before Turing. Install one for CUDA 12"
    if driver_cuda < torch_cuda:
        return (
            f"its driver knows CUDA {driver_cuda}, and this torch needs CUDA {torch_cuda}. "
            f"Update the driver, or install a torch built for CUDA {driver_cuda}"
        )
    return ""
