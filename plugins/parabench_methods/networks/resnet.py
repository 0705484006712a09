"""ResNets (He et al., 2016) for one-channel images, with the tensor names of timm's checkpoints."""

import math
from typing import Any

import torch
from torch import nn
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file

import parabench as pb
from parabench_methods.networks.winograd import Conv3x3

LAYOUTS = {
    "resnet18": (False, (2, 2, 2, 2)),
    "resnet34": (False, (3, 4, 6, 3)),
    "resnet50": (True, (3, 4, 6, 3)),
    "resnet101": (True, (3, 4, 23, 3)),
    "resnet152": (True, (3, 8, 36, 3)),
}
"""Whether the blocks are bottlenecks, and how many each stage has."""

_AVX2_FLOATS = 8


class _NarrowShortcut(nn.Conv2d):
    """A strided 1 × 1 convolution that skips the pixels itself.

    On AVX2, oneDNN's gradient of one corrupts memory if the channels do not fill a register.
    """

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return nn.functional.conv2d(maps[..., :: self.stride[0], :: self.stride[1]], self.weight)


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    if (inputs, kernel, stride) == (outputs, 3, 1):
        return Conv3x3(inputs)
    if kernel == 1 and stride > 1 and inputs % _AVX2_FLOATS:
        return _NarrowShortcut(inputs, outputs, kernel, stride, bias=False)
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        shapes = [(inputs, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            shapes = [(inputs, width, 1, 1), (width, width, 3, stride), (width, self.outputs, 1, 1)]
        self.pairs = [(_conv(*shape), nn.BatchNorm2d(shape[1])) for shape in shapes]
        for number, (conv, norm) in enumerate(self.pairs, 1):
            self.add_module(f"conv{number}", conv)
            self.add_module(f"bn{number}", norm)
        # From random weights each block starts as the identity, which deep networks need to learn quickly.
        nn.init.zeros_(self.pairs[-1][1].weight)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != self.outputs:
            self.downsample = nn.Sequential(_conv(inputs, self.outputs, 1, stride), nn.BatchNorm2d(self.outputs))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        shortcut = self.downsample(maps)
        for conv, norm in self.pairs[:-1]:
            maps = norm(conv(maps)).relu_()
        conv, norm = self.pairs[-1]
        return norm(conv(maps)).add_(shortcut).relu_()


class ResNet(nn.Module):
    """(batch, 1, height, width) images to (batch, `dimensions`) features."""

    def __init__(self, architecture: str, width: int = 64) -> None:
        super().__init__()
        bottleneck, depths = LAYOUTS[architecture]
        self.conv1, self.bn1 = _conv(1, width, 7, 2), nn.BatchNorm2d(width)
        self.dimensions, self.stages = width, []
        for stage, depth in enumerate(depths):
            blocks = nn.Sequential()
            for number in range(depth):
                block = Block(self.dimensions, width << stage, 2 if stage and not number else 1, bottleneck)
                blocks.append(block)
                self.dimensions = block.outputs
            self.add_module(f"layer{stage + 1}", blocks)
            self.stages.append(blocks)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        # Pooling commutes with the ReLU, and leaves it a quarter of the work.
        maps = nn.functional.max_pool2d(self.bn1(self.conv1(images)), 3, 2, 1).relu()
        for stage in self.stages:
            maps = stage(maps)
        return maps.float().mean((2, 3))

    def load_timm(self, checkpoint: pb.Checkpoint) -> None:
        """Take a colour network's weights. It then sees an image as that one sees the same in grey."""
        file = checkpoint.file("model.safetensors")
        if file is None:
            raise pb.ParabenchError(f"The model {checkpoint.source} has no model.safetensors.")
        try:
            tensors = load_file(file)
        except SafetensorError as error:
            raise pb.ParabenchError(f"The weights in {file} are damaged: {error}") from None
        if "conv1.weight" in tensors:
            tensors["conv1.weight"] = tensors["conv1.weight"].float().sum(1, keepdim=True)
        wanted = {name: own.shape for name, own in self.state_dict().items() if own.is_floating_point()}
        if lacking := [name for name, shape in wanted.items() if name not in tensors or tensors[name].shape != shape]:
            raise pb.ParabenchError(
                f"The model {checkpoint.source} lacks these tensors, or has them in another shape:{pb.listing(lacking)}"
            )
        self.load_state_dict({name: tensors[name] for name in wanted}, strict=False)
        self._rescale_filters()

    @torch.no_grad()
    def _rescale_filters(self) -> None:
        """Bring each layer's filters to a length of about 1. The norm after it undoes that exactly.

        Only learning changes: SGD turns a filter ten times as long, as in timm's `a1` weights, a
        hundred times more slowly, and the usual learning rates would hardly move it.
        """
        layers: list[Any] = [module for module in self.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)]
        for conv, norm in zip(layers[::2], layers[1::2], strict=True):
            # A power of two, so that nothing is rounded.
            scale = 2.0 ** -math.frexp(conv.weight.square().sum((1, 2, 3)).mean().sqrt().item())[1]
            conv.weight *= scale
            norm.running_mean *= scale
            norm.running_var *= scale**2
            norm.eps *= scale**2
