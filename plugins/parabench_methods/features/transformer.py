"""Pooled layers of a frozen speech encoder. Nothing here imports torch until there is audio to encode."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt

import parabench as pb
from parabench_methods.encoders.layout import CONV, SEGMENTS, Part, depth_of, family_of
from parabench_methods.features import waveforms as shaping
lazy from parabench_methods.encoders import load_encoder
lazy from parabench_methods.encoders.devices import dtype_of, on_device
lazy from parabench_methods.encoders.kernels import freeze
lazy from parabench_methods.encoders.pooling import PoolingPass

ModelName = Annotated[str, BeforeValidator(str)]
LayerName = Literal["conv", "last"] | NonNegativeInt


class Transformer(pb.Extractor):
    """Pooled layers of a frozen wav2vec 2.0, HuBERT, WavLM, Whisper or AST, all from one pass."""

    name = "transformer"
    selectors = frozenset({"layers", "aggregations", "frames", "segments"})

    model: ModelName = pb.option("facebook/wav2vec2-base-960h", "A hub name or a folder.")
    layers: pb.CommaList[LayerName | Literal["all"]] = pb.option(
        ("last",), "0 is the first block's input; `all` is 0 to the last.", min_length=1
    )
    aggregations: pb.Aggregations = pb.option(("mean", "std"), "How frames are pooled over time.")
    frames: pb.CommaList[Literal["all", "speech"]] = pb.option(("all",), "Which frames are pooled.", min_length=1)
    segments: bool = pb.option(False, f"Give the means of {SEGMENTS} equal stretches instead of aggregations.")
    padded: bool = pb.option(False, "Pad Whisper's input to 30 s, as in its training. Only real frames are pooled.")
    normalise: bool = pb.option(False, "Scale each clip to a peak of 1 first.")
    trim: bool = pb.option(False, "Remove silence first.")
    augment: shaping.Augmentation | None = pb.option(None, "Encode a distorted copy of each clip.")
    window: float = pb.option(
        30.0, "The most seconds that the encoder hears at once. Whisper and AST keep their own limit.", ge=1, le=600
    )

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def layer_numbers(self, runtime: pb.Runtime) -> list[int]:
        checkpoint = runtime.checkpoint(self.model)
        depth = depth_of(checkpoint)
        # Whisper's and AST's convolutions end in layer 0.
        conv = CONV if family_of(checkpoint) == "wav2vec2" else 0
        named: dict[str, Sequence[int]] = {"conv": [conv], "last": [depth], "all": range(depth + 1)}
        numbers = [number for layer in self.layers for number in ([layer] if isinstance(layer, int) else named[layer])]
        if max(numbers) > depth:
            raise pb.ParabenchError(f"{self.model} has layers 0 to {depth}, and no layer {max(numbers)}.")
        return list(dict.fromkeys(numbers))

    def by_layer(self, runtime: pb.Runtime) -> dict[int, pb.Extractor]:
        return {
            number: self.with_options({"layers": "conv" if number == CONV else number})
            for number in self.layer_numbers(runtime)
        }

    def parts(self, runtime: pb.Runtime) -> Sequence[str]:
        return [
            str(Part(layer, aggregation, frames == "speech"))
            for layer in self.layer_numbers(runtime)
            for frames in dict.fromkeys(self.frames)
            for aggregation in (["segments"] if self.segments else self.aggregations)
        ]

    def prepare(self, waveform: np.ndarray) -> np.ndarray:
        if self.augment:
            waveform = shaping.augment(waveform, self.augment)
        if self.normalise:
            waveform = shaping.peak_normalise(waveform)
        return shaping.remove_silence(waveform) if self.trim else waveform

    def extract_all(
        self, waveforms: Iterable[np.ndarray], parts: Sequence[str], runtime: pb.Runtime
    ) -> Iterator[dict[str, np.ndarray]]:
        wanted = [Part.parse(name) for name in parts]
        depth = max(part.layer for part in wanted)
        with on_device(runtime):
            encoder = load_encoder(
                runtime.checkpoint(self.model), runtime.device, dtype_of(runtime), depth, self.padded
            )
            freeze(encoder)
            for pooled in PoolingPass(encoder, wanted, self.window)(map(self.prepare, waveforms)):
                yield {str(part): values for part, values in pooled.items()}
