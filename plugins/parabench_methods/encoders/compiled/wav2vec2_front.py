"""wav2vec 2.0's convolutions, in pieces that are small enough to stay in the processor's cache."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parabench_methods.encoders.compiled.graph import Graph, Layers, constant, gelu, integers, parameter
from parabench_methods.encoders.compiled.library import ops

_PIECE_FRAMES = 48
_EPSILON = 1e-5
_LAYER = "feature_extractor.conv_layers.{}"


class Convolutions:
    """From samples to the frames of the last convolutional layer."""

    def __init__(self, layers: Layers, config: dict[str, Any], bf16: bool) -> None:
        weights, first = layers.weights, _LAYER.format(0)
        self._geometry = list(zip(config["conv_kernel"], config["conv_stride"], strict=True))
        self._filters = weights[f"{first}.conv.weight"][:, 0].T
        self._norm_scale = weights[f"{first}.layer_norm.weight"]
        self._normalises_over_time = config["feat_extract_norm"] == "group"

        # bf16 would make 8-bit audio of a clip, and drown its faint high notes. So the first layer takes its samples
        # and filters in two parts each, and sums the three products that matter.
        self._in_parts = bf16
        terms = len(self._filters) * (3 if bf16 else 1)
        patches, filters = parameter(-1, terms), parameter(terms, self._filters.shape[1])
        frames = ops.matmul(patches, filters, False, False)
        if self._normalises_over_time:
            frames = frames + constant(weights[f"{first}.layer_norm.bias"])
        else:
            frames = frames + constant(weights[f"{first}.conv.bias"]) if config["conv_bias"] else frames
            frames = layers.norm(frames, f"{first}.layer_norm", _EPSILON)
        frames = gelu(frames)
        for number, (_, stride) in enumerate(self._geometry[1:], 1):
            name = _LAYER.format(number)
            frames = layers.convolution(frames, f"{name}.conv", stride, bias=config["conv_bias"])
            if not self._normalises_over_time:
                frames = layers.norm(frames, f"{name}.layer_norm", _EPSILON)
            frames = gelu(frames)
        if config.get("feat_proj_layer_norm", True):
            frames = layers.norm(frames, "feature_projection.layer_norm")
        self._graph = Graph([patches, filters], [frames], bf16, kernels_kept=_PIECE_FRAMES * len(self._geometry))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        (kernel, stride), *later = self._geometry
        patches, filters = sliding_window_view(samples, kernel)[::stride], self._filters
        if self._normalises_over_time:
            patches, filters = self._fold_norm(patches)
        if self._in_parts:
            coarse, rest = _in_two_parts(filters)
            filters = np.vstack([coarse, coarse, rest])
        count = len(patches)
        for kernel, stride in later:
            count = (count - kernel) // stride + 1
        pieces = []
        for start in range(0, count, _PIECE_FRAMES):
            end = min(start + _PIECE_FRAMES, count)
            for kernel, stride in reversed(later):
                start, end = start * stride, (end - 1) * stride + kernel
            piece = patches[start:end].astype(np.float32, "C")
            if self._in_parts:
                coarse, rest = _in_two_parts(piece)
                piece = np.hstack([coarse, rest, coarse])
            pieces.append(self._graph(piece, filters)[0].copy())
        return np.concatenate(pieces)

    def _fold_norm(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's mean and variance over the clip follow from those of the few samples under the kernel.

        So the norm becomes the clip's own filters, and no piece has to wait for the others.
        """
        centred = np.array(patches.T, float, order="C")
        centred -= centred.mean(1, keepdims=True)
        covariance = np.einsum("it,jt->ij", centred, centred) / len(patches)
        variance = np.einsum("ic,ij,jc->c", self._filters, covariance, self._filters)
        return centred.T, (self._filters * self._norm_scale / np.sqrt(variance + _EPSILON)).astype(np.float32)


def _in_two_parts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What bf16 holds of each float32, and the rest."""
    coarse = (values.view(np.uint32) & 0xFFFF0000).view(np.float32)
    return coarse, values - coarse


class BlockInput:
    """From the last convolutional layer to layer 0: a projection, plus a wide convolution that tells the position."""

    def __init__(self, layers: Layers, config: dict[str, Any], bf16: bool) -> None:
        features = parameter(-1, config["conv_dim"][-1])
        self._project = Graph([features], [layers.linear(features, "feature_projection.projection")], bf16)

        weights, name = layers.weights, "encoder.pos_conv_embed.conv"
        direction = weights[f"{name}.weight_v"]
        lengths = np.sqrt(np.square(direction).sum((0, 1), dtype=float))
        filters = direction * (weights[f"{name}.weight_g"] / lengths).astype(np.float32)
        grouped = constant(filters.reshape(config["num_conv_pos_embedding_groups"], -1, *filters.shape[1:]))
        self._kernel = filters.shape[2]
        # One length only: for each new one, oneDNN takes longer to lay the weights out than to run the model.
        frames = parameter(_PIECE_FRAMES + self._kernel - 1, config["hidden_size"])
        maps = ops.group_convolution(ops.transpose(frames, integers(0, 2, 1)), grouped, [1], [0], [0], [1])
        maps = gelu(maps + constant(weights[f"{name}.bias"][None, :, None]))
        self._position = Graph([frames], [ops.transpose(maps, integers(0, 2, 1))], bf16)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        [frames] = self._project(features)
        padded = np.pad(frames, [(self._kernel // 2, self._kernel + _PIECE_FRAMES), (0, 0)])
        for start in range(0, len(frames), _PIECE_FRAMES):
            [position] = self._position(padded[start : start + _PIECE_FRAMES + self._kernel - 1])
            frames[start : start + _PIECE_FRAMES] += position[: len(frames) - start]
        return frames
