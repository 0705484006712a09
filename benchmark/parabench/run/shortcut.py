"""A method that never listens to the voice: it learns from duration, level, silence and recording channel."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from parabench.audio.measures import MEASURES, measure_recording
from parabench.contracts.component import CommaList, option
from parabench.contracts.extractor import Extractor
from parabench.contracts.method import Method, Model
from parabench.contracts.method_inputs import Clips, TrainingSet, sources_of
from parabench.run.shortcut_model import fit_additive, predict_additive
from parabench.util.errors import unknown_name

Cue = Literal["duration", "level", "silence", "channel"]
CUES: tuple[Cue, ...] = get_args(Cue)
CUE_MEASURES: dict[Cue, tuple[str, ...]] = {
    "duration": ("duration",),
    "level": ("rms", "peak", "active_level"),
    "silence": ("lead", "tail", "silent_share"),
    "channel": ("bandwidth", "noise_floor"),
}


class RecordingMeasures(Extractor):
    """A clip's duration, levels, silences, bandwidth and noise floor."""

    name = "recording-measures"
    thread_safe = True

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        return measure_recording(waveform)

    def value_names(self, part: str) -> Sequence[str]:
        return MEASURES


class Shortcut(Method):
    """Ignores the voice: learns from each clip's duration, level, silence and recording channel alone."""

    name = "shortcut"

    cues: CommaList[Cue] = option(CUES, "What it may use of the audio.")
    columns: CommaList[str] = option((), "Public columns of the task that it may use too.")

    def extractors(self) -> list[Extractor]:
        return [RecordingMeasures()] if self.cues else []

    def seen_corpora(self) -> tuple[str, ...]:
        return ()

    def describe(self) -> str:
        used = [*self.cues, *(f"the column {name}" for name in self.columns)]
        return f"Ignores the voice, and learns from these alone: {', '.join(used) or 'nothing'}."

    def fit(self, train: TrainingSet) -> Model:
        for name in self.columns:
            if name not in train.columns:
                raise unknown_name("public column", name, train.columns)
        balanced = train.task.metric != "accuracy"
        return Model(fit_additive(self._variables(train), train.labels, len(train.task.classes), balanced=balanced))

    def predict(self, state: Any, clips: Clips) -> np.ndarray:
        return predict_additive(state, self._variables(clips), len(clips))

    def _variables(self, clips: Clips) -> list[np.ndarray]:
        variables = [clips.columns[name] for name in self.columns]
        if self.cues:
            measured = dict(zip(MEASURES, clips.features(RecordingMeasures()).T, strict=True))
            variables += [measured[name] for cue in self.cues for name in CUE_MEASURES[cue]]
        if "channel" in self.cues:
            sources = sources_of(clips)
            variables.append(np.array([f"{source.rate} Hz" for source in sources]))
            variables.append(np.array([source.codec for source in sources]))
        return variables
