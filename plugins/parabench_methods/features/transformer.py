"""Pooled layers of a frozen speech encoder. Nothing here imports torch until there is audio to encode."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, NonNegativeInt

import parabench as pb
from parabench_methods.encoders.frozen import encode_frozen
from parabench_methods.encoders.layout import CONV, LONGEST_SECONDS, SEGMENTS, Part, conv_layer_of, depth_of, family_of
from parabench_methods.encoders.whisper_padding import Padding
from parabench_methods.features import waveforms as shaping

_FLOAT16_MAX = 65504
_LONGEST_WITH_BIAS = 60
"""Seconds. Attention with a position bias, as WavLM's, holds a table of every pair of frames."""

PADDED_HELP = "Pad Whisper's input to 30 s, as in its training. `sparse` comes close to that in a fraction of the time."

ModelName = Annotated[str, BeforeValidator(str)]
LayerName = Literal["conv", "last"] | NonNegativeInt
Depth = Literal["all", "lower"]


class Transformer(pb.Extractor):
    """Pooled layers of a frozen speech encoder, such as wav2vec 2.0, HuBERT, WavLM or Whisper, all from one pass."""

    name = "transformer"
    output_version = 2
    selectors = frozenset({"layers", "aggregations", "frames", "segments"})
    gives_frames = True

    model: ModelName = pb.option("facebook/wav2vec2-base-960h", "A hub name or a folder.")
    layers: pb.CommaList[LayerName | Depth] = pb.option(
        ("last",), "0 is the first block's input; `all` is 0 to the last, and `lower` two thirds as far.", min_length=1
    )
    aggregations: pb.Aggregations = pb.option(("mean", "std"), "How frames are pooled over time.")
    frames: pb.CommaList[Literal["all", "speech"]] = pb.option(("all",), "Which frames are pooled.", min_length=1)
    segments: bool = pb.option(False, f"Give the means of {SEGMENTS} equal stretches instead of aggregations.")
    padded: Padding = pb.option(False, PADDED_HELP)
    normalise: bool = pb.option(False, "Scale each clip to a peak of 1 first.")
    trim: bool = pb.option(False, "Remove silence first.")
    augment: shaping.Augmentation | None = pb.option(None, "Encode a distorted copy of each clip.")
    window: float = pb.option(
        30.0,
        "The most seconds that the encoder hears at once. Whisper and AST keep their own limit.",
        ge=1,
        le=LONGEST_SECONDS,
    )

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def layer_numbers(self, runtime: pb.Runtime) -> list[int]:
        checkpoint = runtime.checkpoint(self.model)
        depth = depth_of(checkpoint)
        named: dict[str, Sequence[int]] = {
            "conv": [conv_layer_of(checkpoint)],
            "last": [depth],
            "all": range(depth + 1),
            "lower": range(math.ceil(2 * depth / 3) + 1),
        }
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
        checkpoint = runtime.checkpoint(self.model)
        may_have_bias = family_of(checkpoint) == "stock" or checkpoint.config["model_type"] == "wavlm"
        if may_have_bias and self.window > _LONGEST_WITH_BIAS:
            raise pb.ParabenchError(f"{self.model} takes a window of at most {_LONGEST_WITH_BIAS} seconds.")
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
        for pooled in self._encode(waveforms, [Part.parse(name) for name in parts], runtime):
            yield {str(part): values for part, values in pooled.items()}

    def frames_name(self, runtime: pb.Runtime) -> str:
        return str(self._frames_part(runtime))

    def extract_frames(self, waveforms: Iterable[np.ndarray], runtime: pb.Runtime) -> Iterator[np.ndarray]:
        part = self._frames_part(runtime)
        for pooled in self._encode(waveforms, [part], runtime):
            yield np.clip(pooled[part], -_FLOAT16_MAX, _FLOAT16_MAX).astype(np.float16)

    def _frames_part(self, runtime: pb.Runtime) -> Part:
        [first, *others] = {(part.layer, part.speech) for part in map(Part.parse, self.parts(runtime))}
        if others:
            raise pb.ParabenchError("Frames come from one layer: give one value each for `layers` and `frames`.")
        return Part(first[0], "frames", first[1])

    def _encode(
        self, waveforms: Iterable[np.ndarray], parts: Sequence[Part], runtime: pb.Runtime
    ) -> Iterator[dict[Part, np.ndarray]]:
        checkpoint, prepared = runtime.checkpoint(self.model), map(self.prepare, waveforms)
        return encode_frozen(checkpoint, runtime, prepared, parts, padded=self.padded, window_seconds=self.window)


class TransformerOnAThird(Transformer):
    """For copies to train on. The audio decides which clips get one, so all folds share the work."""

    name = "transformer-on-a-third"

    def runs_on(self, clip_id: str) -> bool:
        return zlib.crc32(clip_id.encode()) % 3 == 0
