"""What all work in torch shares: its number type, its settings on an accelerator, and a check against the CPU."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

import parabench as pb

TRIAL_SAMPLES = 2 * pb.SAMPLE_RATE
"""How much audio is computed on both the accelerator and the CPU."""
_TOLERANCES = {torch.float32: 0.01, torch.bfloat16: 0.25}
"""Of the relative error. Rounding stays far below these, and a faulty kernel lands near 1."""


def dtype_of(runtime: pb.Runtime) -> torch.dtype:
    """What torch computes in."""
    return torch.bfloat16 if runtime.in_bf16 else torch.float32


@contextmanager
def on_device(runtime: pb.Runtime) -> Iterator[None]:
    """Make the runtime's accelerator the current one, and keep fp32 exact on it. Both are undone afterwards."""
    with ExitStack() as stack:
        if runtime.on_gpu:
            device = torch.device(runtime.device)
            _require_accelerator(device)
            stack.enter_context(torch.accelerator.device_index(device.index))
            # With TF32, an NVIDIA card rounds the inputs of fp32 products to ten bits.
            backends: Any = torch.backends
            for kernels in (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul):
                stack.callback(setattr, kernels, "fp32_precision", kernels.fp32_precision)
                kernels.fp32_precision = "ieee"
        yield


def _require_accelerator(device: torch.device) -> None:
    """The device was chosen without importing torch, which has the last word."""
    found = torch.accelerator.current_accelerator(check_available=True)
    if found is None or found.type != device.type:
        raise pb.ParabenchError(f"torch {torch.__version__} cannot use the device {device}. Use --device cpu.")


def require_agreement(work: str, runtime: pb.Runtime, found: np.ndarray, on_cpu: np.ndarray) -> None:
    """Stop unless the accelerator's values for `work`, such as "a clip's features", are the CPU's in fp32."""
    error = np.linalg.norm(found - on_cpu) / (np.linalg.norm(on_cpu) + 1e-12)
    tolerance = _TOLERANCES[dtype_of(runtime)]
    if error <= tolerance:  # NaN fails this too.
        return
    remedy = "--device cpu" if runtime.precision == "fp32" else "--precision fp32 or --device cpu"
    raise pb.ParabenchError(
        f"The device {runtime.device} and the CPU disagree on {work} by {error:.1%}, and rounding in "
        f"{runtime.precision} explains at most {tolerance:.0%}. Its driver or torch may be faulty. Try {remedy}."
    )
