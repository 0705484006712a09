"""A run's outputs for its test clips, and their CSV form."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parabench.contracts.clip import Clip
from parabench.contracts.metrics import fuse
from parabench.util.files import spreadsheet_text


@dataclass(frozen=True)
class Predictions:
    clips: Sequence[Clip]
    classes: tuple[str, ...]
    outputs: np.ndarray
    """(clips, classes) scores, or (clips,) values."""

    def decisions(self) -> list[str] | list[float]:
        """The predicted class or value of each clip."""
        return [self.classes[best] for best in self.outputs.argmax(1)] if self.classes else self.outputs.tolist()

    def by_name(self) -> Predictions:
        order = sorted(range(len(self.clips)), key=lambda row: self.clips[row].name)
        return Predictions([self.clips[row] for row in order], self.classes, self.outputs[order])

    def by_speaker(self) -> Predictions:
        """Each clip takes the mean output of its speaker's clips."""
        speakers = np.array([str(clip.speaker) for clip in self.clips])
        names, _, means = fuse(speakers, speakers, self.outputs)
        return replace(self, outputs=means[np.searchsorted(names, speakers)])

    def to_csv(self) -> str:
        """`file`, `prediction`, then one column of scores per class."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["file", "prediction", *(f"score_{name}" for name in self.classes)])
        for clip, decision, output in zip(self.clips, self.decisions(), self.outputs.tolist(), strict=True):
            cells = [spreadsheet_text(decision), *output] if isinstance(decision, str) else [decision]
            writer.writerow([file_cell(clip.name), *cells])
        return text.getvalue()


def file_cell(name: str) -> str:
    """A clip's name for a CSV file. `./=1+1.wav` is still that file's path, and no formula."""
    return name if spreadsheet_text(name) == name else f"./{name}"
