"""What the machine offers, found without importing torch, which a warm run never needs."""

import ctypes
import importlib.util
import platform
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from parabench.threads import cpu_count

_COMPUTE_CAPABILITY_MAJOR = 75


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


@cache
def gpus() -> tuple[Gpu, ...]:
    """The visible CUDA devices, if the installed torch can use them."""
    torch = importlib.util.find_spec("torch")
    if not (torch and torch.origin and any(Path(torch.origin).parent.glob("lib/*torch_cuda*"))):
        return ()
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return ()
    count, found = ctypes.c_int(), []
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return ()
    for ordinal in range(count.value):
        device, major, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceGetAttribute(ctypes.byref(major), _COMPUTE_CAPABILITY_MAJOR, device)
        found.append(Gpu(name.value.decode(), major.value >= 8))
    return tuple(found)
