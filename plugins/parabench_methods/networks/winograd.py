"""3 × 3 convolution by Winograd's F(4 × 4, 3 × 3) (Lavin & Gray, 2016), in a quarter of the multiplications.

oneDNN's convolutions already run near the processor's peak, so only fewer products make a step faster.
benchmark/speed/bench_resnet.py measures it.
"""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
lazy import numba

lazy from parabench_methods.networks import tile_kernels

_POINTS = (0, 0.7, -0.7, 1.5, -1.5)
"""With infinity, where the polynomials are evaluated. In bf16 these round half as much as the usual 0, ±1, ±2."""
_STEP = 4
_FEWEST_CHANNELS = 128
"""With fewer, moving the tiles through memory takes as long as is saved."""
_FEWEST_PIXELS = 512
"""In a batch. With fewer, transforming the filters takes longer than is saved."""


class _Transform(NamedTuple):
    matrix: np.ndarray
    margin: int


def _evaluation(terms: int) -> np.ndarray:
    """From a polynomial's coefficients to its values, padded to 6 × 6."""
    values = np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])
    return np.pad(values, [(0, 0), (0, len(values) - terms)])


_INPUT = _Transform(np.linalg.inv(_evaluation(6)).T, margin=1)
_FILTER = _Transform(_evaluation(3), margin=0)
_OUTPUT = _Transform(_evaluation(_STEP), margin=0)


class Conv3x3(nn.Conv2d):
    """Takes Winograd's way in training, where that is faster. Predictions always come from torch's convolution."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, padding=1, bias=False)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        count, channels, height, width = maps.shape
        is_large = min(height, width) >= 7 and count * height * width >= _FEWEST_PIXELS
        is_wide = channels >= _FEWEST_CHANNELS and channels % 64 == 0  # The kernels take 64 at once.
        if self.training and maps.is_cpu and is_wide and is_large and _pays(maps.dtype):
            return convolve(maps, self.weight)
        return super().forward(maps)


@cache
def _pays(dtype: torch.dtype) -> bool:
    processor = torch.cpu.get_capabilities()
    # With AMX, products are cheaper than the transforms. Off Linux, numba's threads and torch's can clash.
    has_matrix_unit = dtype == torch.bfloat16 and processor.get("amx_bf16")
    return sys.platform == "linux" and bool(processor.get("avx2")) and not has_matrix_unit


def convolve(maps: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """As `conv2d(maps, weight, padding=1)` on a CPU, in the precision of `maps`. Channels come in multiples of 64."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # numba's start resets the OpenMP that they share.
        torch.set_num_threads(threads)
    return _Convolution.apply(maps, weight)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        inputs, filters = _to_tiles(maps, _INPUT, maps.dtype), _to_tiles(weight, _FILTER, maps.dtype)
        context.save_for_backward(inputs, filters)
        return _from_tiles(inputs @ filters.mT, _OUTPUT, maps.shape, maps.dtype)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        inputs, filters = context.saved_tensors
        outputs = _to_tiles(gradient, _OUTPUT, inputs.dtype)
        of_maps = _from_tiles(outputs @ filters, _INPUT, gradient.shape, inputs.dtype)
        of_weight = _from_tiles(outputs.mT @ inputs, _FILTER, (*filters.shape[1:], 3, 3), torch.float32)
        return of_maps, of_weight


def _to_tiles(maps: torch.Tensor, transform: _Transform, dtype: torch.dtype) -> torch.Tensor:
    """(36, tiles, channels)."""
    count, channels, height, width = maps.shape
    tiles = torch.empty(36, count, *_grid(height, width), channels, dtype=dtype)
    images, matrix = maps.permute(0, 2, 3, 1).contiguous(), transform.matrix.astype(np.float32, order="C")
    tile_kernels.to_tiles(_bits(images), matrix, transform.margin, _bits(tiles))
    return tiles.flatten(1, 3)


def _from_tiles(tiles: torch.Tensor, transform: _Transform, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    """The transpose of `_to_tiles`. The tiles decide the number of channels, and `shape` the rest."""
    count, _, height, width = shape
    maps = torch.empty(count, tiles.shape[2], height, width, dtype=dtype, memory_format=torch.channels_last)
    tiles, matrix = tiles.unflatten(1, (count, *_grid(height, width))), transform.matrix.T.astype(np.float32, order="C")
    tile_kernels.from_tiles(_bits(tiles), matrix, transform.margin, _bits(maps.permute(0, 2, 3, 1)))
    return maps


def _grid(height: int, width: int) -> tuple[int, int]:
    return -(-height // _STEP), -(-width // _STEP)


def _bits(tensor: torch.Tensor) -> np.ndarray:
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()
