"""Pause statistics after Gosztolya & Tóth (Interspeech 2024), with open detectors in place of their model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

import parabench as pb
from parabench_methods.features.steady_voice import steady_voice
from parabench_methods.features.voice_activity import FRAME, speech_probabilities
from parabench_methods.features.waveforms import peak_normalise
lazy from parabench_methods.features.frame_classifier import FrameClassifier

THRESHOLDS = np.linspace(0, 1, 51)

Text = Annotated[str, BeforeValidator(str)]


class Pause(pb.Extractor):
    """The share of frames whose probability of a silent, then of a filled pause is above 0, 0.02, ..., 1."""

    name = "pause"
    libraries = ("silero_vad",)

    classifier: Text | None = pb.option(None, "A frame classifier for filled pauses: a hub name or a folder.")
    label: Text = pb.option("1", "The name or number of the classifier's class for filled pauses.")

    def models(self) -> tuple[str, ...]:
        return (self.classifier,) if self.classifier else ()

    def parts(self, runtime: pb.Runtime) -> Sequence[str]:
        for name in self.models():
            self._class_number(runtime.checkpoint(name))
        return super().parts(runtime)

    def value_names(self, part: str) -> Sequence[str]:
        return [f"{kind}_pause_above_{threshold:.2f}" for kind in ("silent", "filled") for threshold in THRESHOLDS]

    def extract_all(
        self, waveforms: Iterable[np.ndarray], parts: Sequence[str], runtime: pb.Runtime
    ) -> Iterator[dict[str, np.ndarray]]:
        for probabilities in self.probabilities(waveforms, runtime):
            yield {"vector": (probabilities[:, None] > THRESHOLDS[:, None]).mean(axis=2).astype(np.float32).ravel()}

    def probabilities(self, waveforms: Iterable[np.ndarray], runtime: pb.Runtime) -> Iterator[np.ndarray]:
        """For each waveform two rows, for silent and for filled pause, with a column every 32 ms."""
        filled_in = steady_voice
        if self.classifier:
            checkpoint = runtime.checkpoint(self.classifier)
            filled_in = partial(FrameClassifier(checkpoint, self._class_number(checkpoint), runtime), hop=FRAME)
        for waveform in map(peak_normalise, waveforms):
            filled = filled_in(waveform)
            # The voice activity detector often takes a held vowel for no speech, which is not silence.
            yield np.stack([(1 - speech_probabilities(waveform)) * (1 - filled), filled])

    def _class_number(self, checkpoint: pb.Checkpoint) -> int:
        # transformers leaves its two default labels out of config.json.
        labels = checkpoint.config.get("id2label", {"0": "LABEL_0", "1": "LABEL_1"})
        numbers = {number: number for number in labels} | {name: number for number, name in labels.items()}
        if self.label not in numbers:
            raise pb.unknown_name(f"label of {self.classifier}", self.label, numbers)
        return int(numbers[self.label])
