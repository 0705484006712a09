"""wav2vec 2.0, XLSR and HuBERT."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.encoders.compiled.graph import Graph, Layers, Node, parameter
from parabench_methods.encoders.compiled.wav2vec2_front import BlockInput, Convolutions
from parabench_methods.encoders.compiled.weights import Weights
from parabench_methods.encoders.layout import CONV, LONGEST_SECONDS, depth_of, preprocessing_of, standardised

_STEP_FRAMES = 8
"""Each new length costs new kernels, so a clip is padded to a multiple of this."""


class CompiledWav2Vec2:
    window = LONGEST_SECONDS * pb.SAMPLE_RATE

    def __init__(self, checkpoint: pb.Checkpoint, runtime: pb.Runtime, deepest: int) -> None:
        config, depth = checkpoint.config, depth_of(checkpoint)
        self._deepest, self._preprocessing = deepest, preprocessing_of(checkpoint)
        weights = Weights(checkpoint, f"{config['model_type']}.")
        sizes = (weights, config["num_attention_heads"], config["layer_norm_eps"])
        layers = Layers(*sizes, int8=runtime.precision == "int8")
        self._convolutions = Convolutions(layers, config, runtime.in_bf16)
        if deepest == CONV:
            return
        self._block_input = BlockInput(layers, config, runtime.in_bf16)

        frames, mask = parameter(-1, config["hidden_size"]), parameter(1, 1, -1)
        outputs = [frames if config["do_stable_layer_norm"] else layers.norm(frames, "encoder.layer_norm")]
        for index in range(min(deepest, depth - 1)):
            outputs.append(_block(layers, outputs[-1], mask, index, config))
        self._blocks = [Graph([frames, mask], outputs, runtime.in_bf16)]
        if deepest == depth:
            # wav2vec2-base-960h's last attention has logits near 20,000 that differ by about 7. Rounded, that
            # layer is half noise, so the last block is a graph of its own in fp32.
            exact = Layers(*sizes, int8=False)
            frames, mask = parameter(-1, config["hidden_size"]), parameter(1, 1, -1)
            last = _block(exact, frames, mask, depth - 1, config)
            if config["do_stable_layer_norm"]:
                last = exact.norm(last, "encoder.layer_norm")
            self._blocks.append(Graph([frames, mask], [last], bf16=False))

    def frames_of(self, waveform: np.ndarray) -> dict[int, np.ndarray]:
        features = self._convolutions(standardised(waveform, self._preprocessing))
        if self._deepest == CONV:
            return {CONV: features}
        count = len(features)
        frames = np.pad(self._block_input(features), [(0, -count % _STEP_FRAMES), (0, 0)])
        mask = np.zeros((1, 1, len(frames)), np.float32)
        mask[..., count:] = -1e30
        layers = {CONV: features}
        for graph in self._blocks:
            outputs = graph(frames, mask)
            layers |= {number: output[:count] for number, output in enumerate(outputs, len(layers) - 1)}
            frames = outputs[-1]
        return layers


def _block(layers: Layers, frames: Node, mask: Node, index: int, config: dict[str, Any]) -> Node:
    name = f"encoder.layers.{index}"
    dense = (f"{name}.feed_forward.intermediate_dense", f"{name}.feed_forward.output_dense")
    if config["do_stable_layer_norm"]:
        frames = frames + layers.attention(layers.norm(frames, f"{name}.layer_norm"), f"{name}.attention", mask)
        return frames + layers.feed_forward(layers.norm(frames, f"{name}.final_layer_norm"), *dense)
    frames = layers.norm(frames + layers.attention(frames, f"{name}.attention", mask), f"{name}.layer_norm")
    return layers.norm(frames + layers.feed_forward(frames, *dense), f"{name}.final_layer_norm")
