"""The result of a run, and its file `result.json`."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr, ValidationError

from parabench.contracts.clip import Note
from parabench.contracts.component import Record
from parabench.contracts.method import Figure
from parabench.contracts.metrics import Totals
from parabench.contracts.task_card import TaskCard
from parabench.results.bootstrap import Bootstrap
from parabench.util.errors import ParabenchError, listing
lazy from parabench.results.summary import headline, summary_html, title

FORMAT_VERSION = 1
LARGEST_FILE_BYTES = 200 << 20

Track = Literal["clip-by-clip", "whole-test-set"]


class FoldReport(Record):
    name: str
    n_clips: int | None = None
    """Withheld, like `score`, where it would tell of single speakers of a restricted corpus."""
    n_speakers: int | None = None
    score: float | None = None
    tuning_score: float | None = None
    choices: dict[str, str | float | int | bool] = {}
    figures: tuple[Figure, ...] = ()


class Details(Record):
    """One entry per scored unit (a clip, or a speaker). Never published for a restricted corpus."""

    names: tuple[str, ...]
    speakers: tuple[str | None, ...]
    truth: tuple[str | float, ...]
    predicted: tuple[str | float, ...]
    speaker_scores: dict[str, float] = {}
    embedding: tuple[tuple[float, float], ...] = ()
    """Two coordinates per unit that map its features, if they were asked for."""
    embedded_features: str = ""
    """The extractors behind `embedding`."""


class Provenance(Record):
    """What it takes to run it again."""

    command: str
    created: str
    options: dict[str, Any] = {}
    task_options: dict[str, Any] = {}
    seed: int | None = None
    device: str | None = None
    precision: str | None = None
    hardware: str | None = None
    models: dict[str, str] = {}
    """The revision of each pretrained model."""
    versions: dict[str, str] = {}
    seconds: dict[str, float] = {}
    """Of this run's stages: `loading`, `extraction`, `learning`, `scoring`."""
    cost_seconds: float | None = None
    """Learning plus extraction, counting cached features at what they once took."""


class Result(Record):
    format_version: int = FORMAT_VERSION
    run_id: str = Field(pattern=r"^[0-9a-f]{8,32}$")
    task: str = Field(min_length=1)
    method: str = Field(min_length=1)
    variant: str = ""
    """The options that the user set, as `key=value` words. With `method` it names a leaderboard entry."""
    metric: str
    score: float | None
    """Pooled over the folds. None without test labels."""
    interval: tuple[float, float] | None
    tuning_score: float | None = None
    """The mean of the folds' best tuning scores: optimistic, and never ranked."""
    n_clips: int
    complete: bool
    protocol: Literal["official", "reconstructed"]
    fingerprint: str = Field(pattern=r"^[0-9a-f]{16}$")
    track: Track = "clip-by-clip"
    self_reported: bool = False
    synthetic: bool = False
    speaker_check: Literal["passed", "unverifiable", "not run"]
    metrics: dict[str, float] = {}
    class_recall: dict[str, float] = {}
    per_recording_score: float | None = None
    """Beside `score`, where the scored unit is the speaker."""
    fold_mean: float | None = None
    fold_sd: float | None = None
    notes: tuple[Note, ...] = ()
    method_description: str = ""
    method_url: str = ""
    provenance: Provenance
    card: TaskCard
    folds: tuple[FoldReport, ...] = ()
    totals: dict[str, list[float] | list[list[float]]] = {}
    bootstrap: Bootstrap | None = None
    details: Details | None = None

    _path: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that it was read from or written to."""
        return self._path

    def __repr__(self) -> str:
        return f"<{title(self)}: {headline(self)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return summary_html(self)

    def total_arrays(self) -> Totals:
        return {name: np.array(values, float) for name, values in self.totals.items()}

    def to_json(self) -> str:
        """One line per field, so that the headline figures can be read at the top."""
        fields = self.model_dump(mode="json").items()
        return "{\n" + ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in fields) + "\n}\n"


def load_result(path: str | Path) -> Result:
    """Read a result file, or the `result.json` in a folder."""
    file = Path(path) / "result.json" if Path(path).is_dir() else Path(path)
    try:
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise ParabenchError(f"{file} is larger than the limit of {LARGEST_FILE_BYTES >> 20} MB for a result.")
        fields = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ParabenchError(f"{file} is not a readable result: {getattr(error, 'strerror', error)}") from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise ParabenchError(f"{file} is not a parabench result: it has no format_version.")
    if version > FORMAT_VERSION:
        raise ParabenchError(
            f"{file} has the newer format {version}; this parabench reads up to {FORMAT_VERSION}. Upgrade it."
        )
    try:
        result = Result.model_validate(fields)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        raise ParabenchError(f"{file} is malformed:{listing(problems, 5)}") from None
    result._path = file
    return result
