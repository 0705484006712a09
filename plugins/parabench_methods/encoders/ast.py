"""The Audio Spectrogram Transformer. Its frames are its patches, averaged over frequency."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import transformers
from torch import nn

import parabench as pb
from parabench_methods.encoders.base import Encoder, Layer
from parabench_methods.encoders.pretrained import load_pretrained
from parabench_methods.encoders.whisper_padding import Padding

_FRAME, _HOP = 400, 160
_CLASS_TOKENS = 2


class AstEncoder(Encoder):
    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: Padding) -> None:
        # Its position table fits one length only, so each clip is padded to that.
        super().__init__(checkpoint, depth, padded=True)
        model = load_pretrained(checkpoint, num_hidden_layers=self.depth, attn_implementation="parabench")
        self.config = config = model.config
        self.embeddings, self.norm = model.embeddings, model.layernorm
        self.blocks = next(module for module in model.modules() if isinstance(module, nn.ModuleList))
        self.grid = model.embeddings.get_shape(config)
        self.time_stride = config.time_stride
        self.window = _FRAME + _HOP * (config.max_length - 1)
        settings = {"num_mel_bins": config.num_mel_bins, "max_length": config.max_length}
        with warnings.catch_warnings():
            # AST was trained with 128 bands on a 512-point FFT, which leaves one filter empty.
            warnings.filterwarnings("ignore", "At least one mel filter")
            self.filter_bank = transformers.ASTFeatureExtractor.from_dict(self.preprocessing | settings)

    def front_end(self) -> list[nn.Module]:
        return [self.embeddings]

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        features = self.filter_bank(list(waveforms), sampling_rate=pb.SAMPLE_RATE, return_tensors="pt")
        steps = [(len(each) - _FRAME) // _HOP // self.time_stride + 1 for each in waveforms]
        lengths = [min(count, self.grid[1]) for count in steps]

        def over_time(tokens: torch.Tensor) -> torch.Tensor:
            return tokens[:, _CLASS_TOKENS:].unflatten(1, self.grid).mean(1)

        tokens = self.embeddings(features["input_values"].to(self.norm.weight))
        yield 0, over_time(tokens), lengths
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            yield number, over_time(self.norm(tokens) if self.whole and number == self.depth else tokens), lengths
