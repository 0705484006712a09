"""The outputs for some clips, and their forms as a table."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

from parabench.contracts.clip import Clip
from parabench.contracts.metrics import group_means
from parabench.util.files import spreadsheet_text


@dataclass(frozen=True)
class Predictions:
    clips: Sequence[Clip]
    classes: tuple[str, ...]
    outputs: np.ndarray
    """(clips, classes) scores, or (clips,) values. They are NaN for a clip with no sound to judge."""
    unit: Literal["clip", "segment", "speaker"] = "clip"
    """What a row of the table stands for. A segment has its times beside its file."""

    def decisions(self) -> list[Any]:
        """The predicted class or value of each clip, or None."""
        decided = [self.classes[best] for best in self.outputs.argmax(1)] if self.classes else self.outputs.tolist()
        return [decision if judged else None for decision, judged in zip(decided, self._judged(), strict=True)]

    def _judged(self) -> np.ndarray:
        return ~np.isnan(self.outputs[:, 0] if self.classes else self.outputs)

    def by_name(self) -> Predictions:
        return self._rows(sorted(range(len(self.clips)), key=lambda row: self.clips[row].name))

    def by_speaker(self) -> Predictions:
        """Each clip takes the mean output of its speaker's clips."""
        speakers, judged = np.array([str(clip.speaker) for clip in self.clips]), self._judged()
        names, means = group_means(speakers[judged], self.outputs[judged])
        outputs, heard = np.full(self.outputs.shape, np.nan), np.isin(speakers, names)
        outputs[heard] = means[np.searchsorted(names, speakers[heard])]
        return replace(self, outputs=outputs)

    def per_speaker(self) -> Predictions:
        """One row for each speaker, with the mean output of that speaker's clips."""
        row_of = {clip.speaker: row for row, clip in enumerate(self.clips)}
        return replace(self.by_speaker()._rows(list(row_of.values())), unit="speaker")

    def _rows(self, rows: list[int]) -> Predictions:
        return replace(self, clips=[self.clips[row] for row in rows], outputs=self.outputs[rows])

    def columns(self) -> dict[str, list[Any]]:
        """`file` or `speaker`, a segment's `start` and `end`, `prediction`, then the scores of each class."""
        columns: dict[str, list[Any]] = {"file": [clip.name for clip in self.clips]}
        if self.unit == "speaker":
            columns = {"speaker": [clip.speaker for clip in self.clips]}
        if self.unit == "segment":
            columns |= {"start": [clip.start for clip in self.clips], "end": [clip.end for clip in self.clips]}
        columns["prediction"] = self.decisions()
        for place, name in enumerate(self.classes):
            columns[f"score_{name}"] = [
                None if math.isnan(score) else score for score in self.outputs[:, place].tolist()
            ]
        return columns

    def to_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns())

    def to_csv(self) -> str:
        columns, text = self.columns(), io.StringIO()
        for name, guard in (("file", file_cell), ("speaker", spreadsheet_text), ("prediction", spreadsheet_text)):
            if name in columns:
                columns[name] = [guard(cell) if isinstance(cell, str) else cell for cell in columns[name]]
        csv.writer(text, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
        return text.getvalue()


def file_cell(name: str) -> str:
    """A clip's name for a CSV file. `./=1+1.wav` is still that file's path, and no formula."""
    return name if spreadsheet_text(name) == name else f"./{name}"
