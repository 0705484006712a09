"""Any other speech encoder, through transformers' own preprocessing and forward pass."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders.base import Encoder, Layer, padded_together
from parabench_methods.encoders.layout import CONV, conv_layer_of
from parabench_methods.encoders.pretrained import load_config, load_preprocessor, load_pretrained
from parabench_methods.encoders.whisper_padding import Padding


class StockEncoder(Encoder):
    """Not every model keeps padding from its real frames, so each clip goes through by itself."""

    can_be_packed = False

    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: Padding) -> None:
        super().__init__(checkpoint, None, padded=False)
        self.source, self.has_conv_layer = checkpoint.source, conv_layer_of(checkpoint) == CONV
        self.config, self.preprocess = load_config(checkpoint), load_preprocessor(checkpoint)
        if self.config.is_encoder_decoder:
            self.model = load_pretrained(checkpoint, needed="encoder.").get_encoder()
        else:
            self.model = load_pretrained(checkpoint)
        # In training its masks would come from numpy's global generator, which no seed of a run controls.
        self.model.config.apply_spec_augment = False

    def front_end(self) -> list[nn.Module]:
        return [module for name, module in self.model.named_children() if name == "feature_extractor"]

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        clips = [self._layers_of_one(waveform) for waveform in waveforms]
        for number in clips[0]:
            yield number, *padded_together([layers[number] for layers in clips])

    def _layers_of_one(self, waveform: np.ndarray) -> dict[int, torch.Tensor]:
        try:
            inputs = self.preprocess(waveform, sampling_rate=pb.SAMPLE_RATE, return_tensors="pt")
            inputs = inputs.to(device=self.device, dtype=self.model.dtype)
            output = self.model(**inputs, output_hidden_states=True)
        except torch.OutOfMemoryError:
            raise
        except (TypeError, ValueError, RuntimeError) as error:
            seconds, reason = len(waveform) / pb.SAMPLE_RATE, str(error).strip().partition("\n")[0]
            raise pb.ParabenchError(f"The model {self.source} fails on a clip of {seconds:.2f} s: {reason}") from None
        if self.training:
            # Layers may have been dropped, and only the last is learnt from.
            return {self.depth: output.last_hidden_state[0]}
        states = getattr(output, "hidden_states", None) or ()
        if len(states) < self.depth or any(state.dim() != 3 for state in states):
            raise pb.ParabenchError(f"The model {self.source} gives no frames for each layer in `hidden_states`.")
        layers = dict(enumerate([*states[: self.depth], output.last_hidden_state]))
        if self.has_conv_layer:
            layers = {CONV: self._conv_frames(output, inputs), **layers}
        return {number: frames[0] for number, frames in layers.items()}

    def _conv_frames(self, output: object, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        given = getattr(output, "extract_features", None)
        return self.model.feature_extractor(inputs["input_values"]).mT if given is None else given
