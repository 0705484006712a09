"""Whisper's encoder."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

import parabench as pb
from parabench_methods.encoders.compiled.graph import Graph, Layers, Node, gelu, parameter
from parabench_methods.encoders.compiled.weights import Weights
from parabench_methods.encoders.layout import WHISPER_FFT, WHISPER_HOP, depth_of, whisper_frames
from parabench_methods.encoders.mel import slaney_filters
from parabench_methods.encoders.whisper_padding import Padding, pad_for_whisper


class CompiledWhisper:
    def __init__(self, checkpoint: pb.Checkpoint, runtime: pb.Runtime, deepest: int, padded: Padding) -> None:
        config, weights = checkpoint.config, Weights(checkpoint, "model.")
        self.window, self.padded = 2 * WHISPER_HOP * config["max_source_positions"], padded
        self._taper = np.hanning(WHISPER_FFT + 1)[:-1].astype(np.float32)
        self._positions = weights["encoder.embed_positions.weight"]
        filters = slaney_filters(WHISPER_FFT, config["num_mel_bins"])
        # Sparse, since a threaded BLAS would fight the threads that encode other clips.
        self._filters = csr_array(filters)
        layers = Layers(weights, config["encoder_attention_heads"], 1e-5, runtime.precision == "int8")

        mel, positions, bias = parameter(-1, len(filters)), parameter(-1, config["d_model"]), parameter(1, 1, -1)
        frames = gelu(layers.convolution(mel, "encoder.conv1", stride=1, padding=1))
        frames = gelu(layers.convolution(frames, "encoder.conv2", stride=2, padding=1))
        outputs = [frames + positions]
        for number in range(deepest):
            outputs.append(_block(layers, outputs[-1], bias, f"encoder.layers.{number}"))
        if deepest == depth_of(checkpoint):
            outputs[-1] = layers.norm(outputs[-1], "encoder.layer_norm")
        self._graph = Graph([mel, positions, bias], outputs, runtime.in_bf16)

    def frames_of(self, waveform: np.ndarray) -> dict[int, np.ndarray]:
        heard = pad_for_whisper(waveform, self.padded, len(self._positions))
        outputs = self._graph(self._log_mel(heard.samples), self._positions[heard.places], heard.bias[None, None])
        return {layer: frames[: whisper_frames(len(waveform))] for layer, frames in enumerate(outputs)}

    def _log_mel(self, waveform: np.ndarray) -> np.ndarray:
        """WhisperFeatureExtractor's features, as (time, bands)."""
        mirrored = np.pad(waveform, WHISPER_FFT // 2, "reflect")
        spectrum = scipy.fft.rfft(sliding_window_view(mirrored, WHISPER_FFT)[::WHISPER_HOP][:-1] * self._taper)
        power = spectrum.real**2 + spectrum.imag**2
        mel = np.log10(np.maximum((self._filters @ power.T).T, 1e-10))
        return (np.maximum(mel, mel.max() - 8) + 4) / 4


def _block(layers: Layers, frames: Node, bias: Node, name: str) -> Node:
    normed = layers.norm(frames, f"{name}.self_attn_layer_norm")
    frames = frames + layers.attention(normed, f"{name}.self_attn", bias, key_bias=False)
    normed = layers.norm(frames, f"{name}.final_layer_norm")
    return frames + layers.feed_forward(normed, f"{name}.fc1", f"{name}.fc2")
