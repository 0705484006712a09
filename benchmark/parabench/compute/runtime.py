"""The device, the precision and the model revisions of one run."""

import re
from dataclasses import dataclass, field

from parabench.compute import hardware, hub
from parabench.util.errors import ParabenchError, unknown_name
from parabench.util.terminal import say

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_DEVICES = ("auto", "cpu", "cuda", "cuda:N", "mps", "xpu", "xpu:N")


@dataclass
class Runtime:
    device: str = "cpu"
    precision: str = "fp32"
    hardware: str = ""
    revisions: dict[str, str] = field(default_factory=dict)
    """The revision of each model used so far. One that is set beforehand is pinned."""
    _checkpoints: dict[str, hub.Checkpoint] = field(default_factory=dict, repr=False)

    @classmethod
    def detect(cls, device: str = "auto", precision: str = "auto") -> Runtime:
        """`auto` takes an NVIDIA GPU if one is usable, and bf16 where the hardware computes in it."""
        if precision not in PRECISIONS:
            raise unknown_name("precision", precision, PRECISIONS)
        if device == "auto":
            device = "cpu" if precision == "int8" else _best_device()
        name, has_bf16 = hardware.cpu_name(), hardware.cpu_has_bf16()
        if device != "cpu":
            gpu = _gpu_at(device)
            name, has_bf16 = f"{gpu.name}; {name}", gpu.has_bf16
        if precision == "auto":
            precision = "bf16" if has_bf16 else "fp32"
        if precision == "int8" and (device != "cpu" or not hardware.cpu_has_int8()):
            raise ParabenchError("int8 needs --device cpu, and Linux on a processor with VNNI. Give --precision fp32.")
        return cls(device, precision, name)

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def in_bf16(self) -> bool:
        """Under int8, whatever has no 8-bit form runs as it would under `auto`."""
        return self.precision == "bf16" or (self.precision == "int8" and hardware.cpu_has_bf16())

    def checkpoint(self, name: str) -> hub.Checkpoint:
        """The model called `name`, at one revision for the whole run."""
        if name not in self._checkpoints:
            self._checkpoints[name] = hub.resolve(name, self.revisions.get(name))
            self.revisions[name] = self._checkpoints[name].revision
        return self._checkpoints[name]


def _best_device() -> str:
    gpus = hardware.nvidia_gpus()
    for number, gpu in enumerate(gpus):
        if not gpu.problem:
            return f"cuda:{number}" if number else "cuda"
    if gpus:
        say(f"Warning: {_unusable(gpus[0])} This run takes the CPU; --device cpu does so quietly.", "yellow")
    return "cpu"


def _gpu_at(device: str) -> hardware.Gpu:
    if not re.fullmatch(r"mps|(cuda|xpu)(:[0-9]+)?", device):
        raise unknown_name("device", device, _DEVICES)
    kind, _, index = device.partition(":")
    if other := hardware.other_gpu(kind):
        return other
    if kind != "cuda":
        needs = "a Mac with Apple silicon" if kind == "mps" else "a torch that was built for Intel GPUs"
        raise ParabenchError(f"There is no device {device}: it needs {needs}.")
    number, gpus = int(index or 0), hardware.nvidia_gpus()
    if number >= len(gpus):
        raise ParabenchError(f"There is no device {device}: {len(gpus)} NVIDIA GPUs are visible here.")
    if gpus[number].problem:
        raise ParabenchError(_unusable(gpus[number]))
    return gpus[number]


def _unusable(gpu: hardware.Gpu) -> str:
    return f"The {gpu.name} cannot be used: {gpu.problem}."
