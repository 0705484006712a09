"""A run's stored outputs, from `outputs.csv` or else from what the first release left."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from parabench.audio.file_names import without_audio_suffix
from parabench.results.outputs import Outputs
from parabench.results.outputs_file import load_outputs, outputs_from, outputs_path
from parabench.results.result import Result, metric_of
from parabench.util.errors import ParabenchError


@dataclass(frozen=True)
class Stored:
    result: Result
    table: pd.DataFrame
    """The labelled rows of `load_outputs`."""
    complete: bool
    """False if the table was pieced together, and so lacks the folds, the paths and the metadata."""
    has_scores: bool
    """Whether the outputs rank the clips, and do not only mark the predicted class."""

    @cached_property
    def outputs(self) -> Outputs:
        """Row by row as in `table`."""
        return outputs_from(self.result, self.table)

    @cached_property
    def clips(self) -> pd.DataFrame:
        """A row per clip, in the order of their names, with its outputs averaged over the deals."""
        averaged = self.score_columns or ["prediction"]
        clips = self.table.drop_duplicates("file").set_index("file").sort_index()
        clips[averaged] = self.table.groupby("file")[averaged].mean()
        return self.with_decisions(clips.reset_index())

    def with_decisions(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Let `prediction` follow the scores."""
        if not self.score_columns:
            return frame
        best = frame[self.score_columns].to_numpy().argmax(axis=1)
        return frame.assign(prediction=np.array(self.result.card.classes)[best])

    @property
    def score_columns(self) -> list[str]:
        return [f"score_{name}" for name in self.result.card.classes]

    @property
    def metadata(self) -> list[str]:
        names = list(self.table.columns)
        return names[names.index("draw") + 1 :]

    @cached_property
    def has_probabilities(self) -> bool:
        values = self.outputs.values
        return self.has_scores and bool((values >= 0).all()) and np.allclose(values.sum(axis=1), 1, atol=0.01)

    @property
    def has_speakers(self) -> bool:
        return bool((self.table["speaker"] != "").all())

    @cached_property
    def label_is_the_speakers(self) -> bool:
        """A few ids with several labels do not change that: a corpus may give one id to a patient and a control."""
        return self.has_speakers and bool((self.table.groupby("speaker")["truth"].nunique() > 1).mean() <= 0.1)

    def per_subject(self) -> Outputs:
        """With each speaker's outputs averaged. An id with two labels counts as two subjects."""
        subjects = self.table.groupby(["draw", "truth"]).ngroup().to_numpy()
        return replace(self.outputs, groups=subjects, fused=True)


def read_stored(result: Result) -> Stored:
    if result.score is None:
        raise ParabenchError(f"{result.path} has no score to report on: it ran without test labels.")
    if outputs_path(result) is None:
        return _from_details(result)
    table, classes = load_outputs(result), result.card.classes
    labelled = table["truth"].isin(classes) if classes else table["truth"].notna()
    stored = Stored(result, table[labelled].reset_index(drop=True), True, "ranking" in result.totals)
    if not math.isclose(stored.outputs.score(metric_of(result)), result.score, rel_tol=1e-6, abs_tol=1e-9):
        raise ParabenchError(f"{outputs_path(result)} no longer gives the run's score. Run it again to restore it.")
    return stored


def _from_details(result: Result) -> Stored:
    details, classes = result.details, result.card.classes
    if details is None:
        raise ParabenchError(
            f"{result.path} holds nothing per clip, as is usual for a published result. "
            f"Give the folder that `parabench run` wrote, or make it with: {result.provenance.command}"
        )
    if result.repeat_scores:
        raise ParabenchError(
            f"{result.path} averages several deals, but holds the outputs of only one. "
            "Give the folder that `parabench run` wrote, with its outputs.csv."
        )
    speakers = [speaker or "" for speaker in details.speakers]
    table = pd.DataFrame({"file": details.names, "repeat": 0, "fold": "", "speaker": speakers})
    table = table.assign(truth=list(details.truth), prediction=list(details.predicted))
    scores = _scores_beside(result, details.names)
    for place, name in enumerate(classes):
        table[f"score_{name}"] = (table["prediction"] == name).astype(float) if scores is None else scores[:, place]
    draws = pd.factorize(table["speaker" if all(speakers) else "file"], sort=True)[0]
    table = table.assign(path="", start=np.nan, end=np.nan, channel=np.nan, draw=draws)
    return Stored(result, table, False, scores is not None)


def _scores_beside(result: Result, names: tuple[str, ...]) -> np.ndarray | None:
    """From predictions.csv. It does not say who speaks, so it is of no use where speakers are scored."""
    file = result.path and result.path.with_name("predictions.csv")
    if not (file and file.is_file() and "ranking" in result.totals and result.card.unit == "clip"):
        return None
    try:
        predictions = pd.read_csv(file, dtype={"file": str}, keep_default_na=False)
        predictions.index = pd.Index([without_audio_suffix(name).removeprefix("./") for name in predictions["file"]])
        rows = [name.removeprefix("./") for name in names]
        return predictions.loc[rows, [f"score_{name}" for name in result.card.classes]].to_numpy(float)
    except (ValueError, KeyError) as error:
        raise ParabenchError(f"{file} is not as parabench wrote it: {error}") from None
