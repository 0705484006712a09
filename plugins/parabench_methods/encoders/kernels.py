"""Linear and convolutional layers on (batch, time, channels), with a faster form for frozen CPU models.

That form calls the oneDNN operators that torch.compile emits, without its minutes of compiling:
weights are packed once, and GELU is applied while the product is still in registers.
"""

import platform

import torch
from torch import nn
from torch.nn.utils import parametrize

_OPERATORS = ("_linear_pointwise", "_reorder_linear_weight", "_convolution_pointwise", "_reorder_convolution_weight")
_TYPICAL_FRAMES = 256
_POSITION_BLOCK = 48
_GELU_AFTER = {"intermediate_dense": "intermediate_act_fn", "fc1": "activation_fn"}


def has_onednn(dtype: torch.dtype, *operators: str) -> bool:
    """Whether this torch has these private `torch.ops.mkldnn` operators, and this processor runs them in `dtype`."""
    if platform.machine() not in ("x86_64", "AMD64") or not torch.backends.mkldnn.is_available():
        return False
    if not all(hasattr(torch.ops.mkldnn, name) for name in operators):
        return False
    return dtype == torch.float32 or getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False)()


def can_pack(weight: torch.Tensor) -> bool:
    is_frozen = not torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")
    return weight.device.type == "cpu" and is_frozen and has_onednn(weight.dtype, *_OPERATORS)


def is_gelu(activation: object) -> bool:
    return type(activation).__name__ == "GELUActivation" or activation is nn.functional.gelu


def _post_op(gelu: bool) -> tuple[str, list, str]:
    return ("gelu", [], "none") if gelu else ("none", [], "")


def linear_gelu(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, *_post_op(True))


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_FRAMES)
        self.bias, self.post_op = linear.bias, _post_op(gelu)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, *self.post_op)


class TimeConv(nn.Module):
    """A Conv1d and what follows it. Channels stay last, which saves a transposing copy per layer."""

    def __init__(self, conv: nn.Conv1d, activation: object, norm: nn.Module | None = None) -> None:
        super().__init__()
        self.conv, self.norm, self.activation = conv, norm, activation
        self.geometry: tuple = ([0, conv.padding[0]], [1, conv.stride[0]], [1, 1], conv.groups)
        self.packed: torch.Tensor | None = None

    def _weight(self) -> torch.Tensor:
        return self.conv.weight[:, :, None].contiguous(memory_format=torch.channels_last)

    def pack(self, frames: int = _TYPICAL_FRAMES) -> None:
        shape = [1, self.conv.in_channels, 1, frames * self.conv.stride[0]]
        self.packed = torch.ops.mkldnn._reorder_convolution_weight(self._weight(), *self.geometry, shape)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        image, fused = frames.contiguous()[:, None].permute(0, 3, 1, 2), False
        if self.packed is None:
            padding, stride, dilation, groups = self.geometry
            image = nn.functional.conv2d(image, self._weight(), self.conv.bias, stride, padding, dilation, groups)
        else:
            fused = self.norm is None and is_gelu(self.activation)
            convolve = torch.ops.mkldnn._convolution_pointwise
            image = convolve(image, self.packed, self.conv.bias, *self.geometry, *_post_op(fused))
        frames = image[:, :, 0].transpose(1, 2)
        return frames if fused else self.activation(self.norm(frames) if self.norm else frames)  # type: ignore[operator]


class PositionConv(TimeConv):
    """wav2vec 2.0's wide, grouped convolution.

    oneDNN lays its weights out by the input's length, and takes longer to redo that than to run the whole
    model. So once packed, it only ever sees blocks of one length.
    """

    def pack(self, frames: int = _POSITION_BLOCK) -> None:
        self.geometry = ([0, 0], *self.geometry[1:])
        super().pack(frames + self.conv.kernel_size[0] - 1)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        length, kernel = frames.shape[1], self.conv.kernel_size[0]
        if self.packed is None:
            return super().forward(frames)[:, :length]
        padded = nn.functional.pad(frames, (0, 0, kernel // 2, kernel + _POSITION_BLOCK))
        blocks = (padded[:, at : at + _POSITION_BLOCK + kernel - 1] for at in range(0, length, _POSITION_BLOCK))
        return torch.cat([*map(super().forward, blocks)], dim=1)[:, :length]


def freeze(model: nn.Module) -> None:
    """Make `model` as fast as it can be for inference. It cannot be trained or saved afterwards."""
    with torch.no_grad():
        model.requires_grad_(False)
        for module in list(model.modules()):
            if parametrize.is_parametrized(module, "weight"):
                parametrize.remove_parametrizations(module, "weight")
        if not can_pack(next(model.parameters())):
            return
        for module in list(model.modules()):
            if isinstance(module, TimeConv):
                module.pack()
            # WavLM's attention reads its projections' weights instead of calling them.
            elif type(module).__name__ != "WavLMAttention":
                _pack_linear_children(module)


def _pack_linear_children(module: nn.Module) -> None:
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Linear):
            gelu = is_gelu(getattr(module, _GELU_AFTER.get(name, ""), None))
            setattr(module, name, PackedLinear(child, gelu))
            if gelu:
                setattr(module, _GELU_AFTER[name], nn.Identity())
