"""A faster form of the linear layers of a frozen model on a CPU.

It calls the oneDNN operators that torch.compile emits, without its minutes of compiling: weights are packed
once, and GELU is applied while the product is still in registers. A torch that lacks them runs the plain layers.
"""

import platform

import torch
from torch import nn
from torch.nn.utils import parametrize

from parabench_methods.encoders.base import Encoder

_TYPICAL_FRAMES = 256
_GELU_AFTER = {"intermediate_dense": "intermediate_act_fn", "fc1": "activation_fn"}


def has_onednn(dtype: torch.dtype, *operators: str) -> bool:
    """Whether this torch has these private `torch.ops.mkldnn` operators, and this processor runs them in `dtype`."""
    if platform.machine() not in ("x86_64", "AMD64") or not torch.backends.mkldnn.is_available():
        return False
    if not all(hasattr(torch.ops.mkldnn, name) for name in operators):
        return False
    return dtype == torch.float32 or getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False)()


def can_pack(weight: torch.Tensor) -> bool:
    return weight.device.type == "cpu" and has_onednn(weight.dtype, "_linear_pointwise", "_reorder_linear_weight")


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_FRAMES)
        self.bias = linear.bias
        self.post_op = ("gelu", (), "none") if gelu else ("none", (), "")

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, *self.post_op)


@torch.no_grad()
def freeze(encoder: Encoder) -> None:
    """Make `encoder` as fast as it can be for inference. It cannot be trained or saved afterwards."""
    encoder.requires_grad_(False)
    for module in list(encoder.modules()):
        if parametrize.is_parametrized(module, "weight"):
            parametrize.remove_parametrizations(module, "weight")
        # WavLM's attention reads its projections' weights instead of calling them.
        if encoder.can_be_packed and type(module).__name__ != "WavLMAttention":
            _pack_linear_children(module)


def _pack_linear_children(module: nn.Module) -> None:
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Linear) and can_pack(child.weight):
            gelu = type(getattr(module, _GELU_AFTER.get(name, ""), None)).__name__ == "GELUActivation"
            setattr(module, name, PackedLinear(child, gelu))
            if gelu:
                setattr(module, _GELU_AFTER[name], nn.Identity())
