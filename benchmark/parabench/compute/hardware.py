"""What the machine offers, found without importing torch, which a warm run never needs."""

import ctypes
import importlib.util
import platform
import re
import runpy
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from parabench.util.threads import cpu_count

_COMPUTE_CAPABILITY = (75, 76)
"""The driver's attributes for its major and minor number."""


class Gpu(NamedTuple):
    name: str
    has_bf16: bool


@cache
def _cpu_info() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text().partition("\n\n")[0] if path.exists() else ""


def cpu_has_bf16() -> bool:
    return bool(re.search(r"\b(avx512_bf16|amx_bf16)\b", _cpu_info()))


def cpu_name() -> str:
    named = re.search(r"model name\s*: (.*)", _cpu_info())
    return f"{named[1] if named else platform.machine()}, {cpu_count()} cores"


def _torch_cuda_major() -> int:
    """0 for a build without CUDA."""
    torch = importlib.util.find_spec("torch")
    version = torch and torch.origin and runpy.run_path(str(Path(torch.origin).with_name("version.py")))["cuda"]
    return int(str(version or 0).partition(".")[0])


@cache
def gpus() -> tuple[Gpu, ...]:
    """The visible CUDA devices, if the installed torch can use them."""
    if not (built_for := _torch_cuda_major()):
        return ()
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return ()
    count, version, found = ctypes.c_int(), ctypes.c_int(), []
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return ()
    driver.cuDriverGetVersion(ctypes.byref(version))
    if version.value // 1000 < built_for:
        return ()
    for ordinal in range(count.value):
        device, major, minor, name = ctypes.c_int(), ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        driver.cuDeviceGetName(name, len(name), device)
        for number, attribute in zip((major, minor), _COMPUTE_CAPABILITY, strict=True):
            driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, device)
        # CUDA 13 dropped the cards before Turing. Devices go by number, so the list ends at such a card.
        if built_for >= 13 and (major.value, minor.value) < (7, 5):
            break
        found.append(Gpu(name.value.decode(), major.value >= 8))
    return tuple(found)
