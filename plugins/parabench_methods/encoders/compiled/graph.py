"""The layers that a speech encoder is made of, as OpenVINO nodes on (1, time, channels), and how a graph is run."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from parabench_methods.encoders.compiled.library import openvino, ops
from parabench_methods.encoders.compiled.weights import Weights
from parabench_methods.encoders.layout import thread_count

type Node = Any
type Quantised = tuple[Node, Node]
"""Frames in 8 bits, and each frame's scale."""

_GELU_FLOOR = 0.17
"""No output of GELU lies further below zero."""


class Graph:
    """A compiled graph, which each thread runs by itself on one core."""

    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node], bf16: bool, kernels_kept: int = 16) -> None:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "NUM_STREAMS": thread_count(),
            "INFERENCE_NUM_THREADS": thread_count(),
            "ENABLE_CPU_PINNING": False,
            # Each length has its own kernels, a megabyte or more. Clips come sorted, so old ones are of no more use.
            "CPU_RUNTIME_CACHE_CAPACITY": kernels_kept,
        }
        self._compiled = _core().compile_model(openvino.Model([*outputs], [*inputs]), "CPU", settings)
        self._own = threading.local()

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs last until this thread's next call."""
        if not hasattr(self._own, "request"):
            self._own.request = self._compiled.create_infer_request()
        outputs = self._own.request.infer([values[None] for values in inputs], share_outputs=True)
        return [frames[0] for frames in outputs.to_tuple()]


@cache
def _core() -> Any:
    return openvino.Core()


def parameter(*shape: int) -> Node:
    """An input of the graph. -1 stands for any length."""
    return ops.parameter([1, *shape], np.float32)


def constant(values: Any, dtype: type = np.float32) -> Node:
    return ops.constant(np.asarray(values, dtype, order="C"))


def integers(*values: int) -> Node:
    return constant(values, np.int64)


def gelu(frames: Node) -> Node:
    return ops.gelu(frames, "erf")


def _product(frames: Node | Quantised, weight: np.ndarray) -> Node:
    if not isinstance(frames, tuple):
        return ops.matmul(frames, constant(weight), False, True)
    steps = np.maximum(np.maximum(weight.max(1), -weight.min(1)), 1e-12)[:, None] / 127
    rounded = ops.convert(constant(np.rint(weight / steps), np.int8), "f32") * constant(steps)
    return ops.matmul(frames[0], rounded, False, True) * frames[1]


class Layers:
    """Builds layers from the tensors under a name. With `int8`, the blocks' linear layers multiply in 8 bits."""

    def __init__(self, weights: Weights, heads: int, epsilon: float, int8: bool) -> None:
        self.weights, self.heads, self.epsilon, self.int8 = weights, heads, epsilon, int8

    def norm(self, frames: Node, name: str, epsilon: float | None = None) -> Node:
        standard = ops.mvn(frames, integers(-1), True, epsilon or self.epsilon, "inside_sqrt")
        return standard * constant(self.weights[f"{name}.weight"]) + constant(self.weights[f"{name}.bias"])

    def convolution(self, frames: Node, name: str, stride: int, padding: int = 0, bias: bool = True) -> Node:
        """As a linear layer on the frames under the kernel. OpenVINO's own would copy them to put channels first."""
        weight = self.weights[f"{name}.weight"].transpose(0, 2, 1)
        kernel = weight.shape[1]
        if padding:
            frames = ops.pad(frames, integers(0, padding, 0), integers(0, padding, 0), "constant")
        time = constant(1, np.int64)
        starts = ops.range(0, ops.gather(ops.shape_of(frames), time, 0) - constant(kernel - 1, np.int64), stride, "i64")
        under_kernel = ops.gather(frames, ops.unsqueeze(starts, time) + integers(*range(kernel)), time)
        patches = ops.reshape(under_kernel, integers(0, 0, weight[0].size), True)
        return self._biased(_product(patches, weight.reshape(len(weight), -1)), name, bias)

    def linear(self, frames: Node | Quantised, name: str, bias: bool = True) -> Node:
        return self._biased(_product(frames, self.weights[f"{name}.weight"]), name, bias)

    def _biased(self, frames: Node, name: str, bias: bool) -> Node:
        return frames + constant(self.weights[f"{name}.bias"]) if bias else frames

    def attention(self, frames: Node, name: str, mask: Node = None, key_bias: bool = True) -> Node:
        """`mask` is (1, 1, 1, time), and is added to the logits."""

        def split_heads(projected: Node) -> Node:
            return ops.transpose(ops.reshape(projected, integers(0, 0, self.heads, -1), True), integers(0, 2, 1, 3))

        inputs = self._quantised(frames)
        query = split_heads(self.linear(inputs, f"{name}.q_proj"))
        key = split_heads(self.linear(inputs, f"{name}.k_proj", key_bias))
        value = split_heads(self.linear(inputs, f"{name}.v_proj"))
        attended = ops.transpose(ops.scaled_dot_product_attention(query, key, value, mask), integers(0, 2, 1, 3))
        joined = ops.reshape(attended, integers(0, 0, -1), True)
        return self.linear(self._quantised(joined), f"{name}.out_proj")

    def feed_forward(self, frames: Node, first: str, second: str) -> Node:
        wide = gelu(self.linear(self._quantised(frames), first))
        return self.linear(self._quantised(wide, floor=_GELU_FLOOR), second)

    def _quantised(self, frames: Node, floor: float | None = None) -> Node | Quantised:
        """Each frame has a scale of its own, so nothing is calibrated and no clip affects another."""
        if not self.int8:
            return frames
        below = constant(floor) if floor else ops.negative(ops.reduce_min(frames, integers(-1), True))
        scales = ops.maximum(ops.maximum(ops.reduce_max(frames, integers(-1), True), below), constant(1e-6))
        low, high = constant(-128 / 127), constant(1)
        return ops.fake_quantize(frames * (constant(1) / scales), low, high, low, high, 256), scales
