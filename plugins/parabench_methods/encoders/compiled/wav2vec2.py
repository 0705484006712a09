"""wav2vec 2.0, XLSR and HuBERT."""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.encoders.compiled.graph import Graph, Layers, Node, parameter
from parabench_methods.encoders.compiled.wav2vec2_front import BlockInput, Convolutions
from parabench_methods.encoders.compiled.weights import Weights
from parabench_methods.encoders.layout import CONV, LONGEST_SECONDS, depth_of, preprocessing_of, standardised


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

        frames = parameter(-1, config["hidden_size"])
        outputs = [frames if config["do_stable_layer_norm"] else layers.norm(frames, "encoder.layer_norm")]
        for index in range(min(deepest, depth - 1)):
            outputs.append(_block(layers, outputs[-1], index, config))
        self._blocks = [Graph([frames], outputs, runtime.in_bf16)]
        if deepest == depth:
            # wav2vec2-base-960h's last attention has logits near 20,000 that differ by about 7. Rounded, that
            # layer is half noise, so the last block is a graph of its own in fp32.
            exact, frames = Layers(*sizes, int8=False), parameter(-1, config["hidden_size"])
            last = _block(exact, frames, depth - 1, config)
            if config["do_stable_layer_norm"]:
                last = exact.norm(last, "encoder.layer_norm")
            self._blocks.append(Graph([frames], [last], bf16=False))

    def frames_of(self, waveform: np.ndarray) -> dict[int, np.ndarray]:
        features = self._convolutions(standardised(waveform, self._preprocessing))
        if self._deepest == CONV:
            return {CONV: features}
        layers = [self._block_input(features)]
        for graph in self._blocks:
            layers += graph(layers[-1])
        return dict(enumerate([features, *layers[1:]], CONV))


def _block(layers: Layers, frames: Node, index: int, config: dict[str, Any]) -> Node:
    name = f"encoder.layers.{index}"
    dense = (f"{name}.feed_forward.intermediate_dense", f"{name}.feed_forward.output_dense")
    if config["do_stable_layer_norm"]:
        frames = frames + layers.attention(layers.norm(frames, f"{name}.layer_norm"), f"{name}.attention")
        return frames + layers.feed_forward(layers.norm(frames, f"{name}.final_layer_norm"), *dense)
    frames = layers.norm(frames + layers.attention(frames, f"{name}.attention"), f"{name}.layer_norm")
    return layers.norm(frames + layers.feed_forward(frames, *dense), f"{name}.final_layer_norm")
