"""The device, the precision and the model revisions of one run."""

import re
from dataclasses import dataclass, field

from parabench.compute import hardware, hub
from parabench.util.errors import ParabenchError, unknown_name

PRECISIONS = ("auto", "fp32", "bf16")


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
        """`auto` takes a GPU if there is one, and bf16 where the hardware computes in it."""
        if precision not in PRECISIONS:
            raise unknown_name("precision", precision, PRECISIONS)
        if device == "auto":
            device = "cuda" if hardware.gpus() else "cpu"
        name, has_bf16 = hardware.cpu_name(), hardware.cpu_has_bf16()
        if device != "cpu":
            if not re.fullmatch(r"cuda(:\d+)?", device):
                raise unknown_name("device", device, ["auto", "cpu", "cuda", "cuda:N"])
            number, gpus = int(device.partition(":")[2] or 0), hardware.gpus()
            if number >= len(gpus):
                raise ParabenchError(f"There is no device {device}: torch can use {len(gpus)} GPUs here.")
            name, has_bf16 = f"{gpus[number].name}; {name}", gpus[number].has_bf16
        if precision == "auto":
            precision = "bf16" if has_bf16 else "fp32"
        return cls(device, precision, name)

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    def checkpoint(self, name: str) -> hub.Checkpoint:
        """The model called `name`, at one revision for the whole run."""
        if name not in self._checkpoints:
            self._checkpoints[name] = hub.resolve(name, self.revisions.get(name))
            self.revisions[name] = self._checkpoints[name].revision
        return self._checkpoints[name]
