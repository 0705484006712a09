"""What a task declares about itself. Each result stores a copy, so a site needs no task plugin."""

from typing import Literal

from pydantic import model_validator

from parabench.contracts.component import Record
from parabench.contracts.metrics import METRICS


class Expected(Record):
    """The owners' counts. A copy that differs still runs, marked incomplete."""

    clips: int | None = None
    speakers: int | None = None
    speakers_in: tuple[str, ...] = ()
    """The splits over which `speakers` is counted; empty for the whole corpus."""
    splits: dict[str, int] = {}
    classes: dict[str, int] = {}
    """Clips per class, counted over `classes_in`."""
    classes_in: tuple[str, ...] = ()
    """The splits whose class counts are known; empty for the whole corpus."""
    hours: float | None = None
    sample_rates: tuple[int, ...] = ()


class Quoted(Record):
    """A published figure, in the task's metric. parabench did not measure it."""

    system: str
    score: float
    source: str
    caveat: str = ""
    sd: float | None = None
    """Over the source's folds, if it gives one."""
    unit: Literal["clip", "speaker"] | None = None
    """What the source scored, if not the task's unit."""


class TaskCard(Record):
    title: str
    description: str = ""
    version: int = 1
    """Raise it when the meaning of a score changes."""
    metric: str = "uar"
    classes: tuple[str, ...] = ()
    """Empty for regression."""
    unit: Literal["clip", "speaker"] = "clip"
    """With `speaker`, the harness fuses each speaker's recordings before scoring."""
    positive_class: str = ""
    """If given, F1 is this class's, and not the mean over the classes."""
    labels_vary_within_speaker: bool = True
    """The harness reads this from the data. What a task says counts only where there are no speaker ids."""
    public_columns: tuple[str, ...] = ()
    """The keys of `Clip.columns` that a method may see, on the test side too."""
    prompt_column: str | None = None
    """The public column that says which prompt (a picture, a vowel) a recording answers."""
    normalise_amplitude: bool = False
    """Scale each clip to a peak of 1 before any method hears it."""
    protocol: Literal["official", "reconstructed"] = "reconstructed"
    protocol_notes: str = ""
    owners_splits: bool = False
    """Users cannot mend the owners' splits, so duplicate and empty clips are recorded, not refused."""
    restricted: bool = True
    """Nothing per clip or per speaker may be published."""
    synthetic: bool = False
    licence: str = ""
    citation: str = ""
    obtain: str = ""
    url: str = ""
    layout: str = ""
    """A few lines that show the corpus's files as the task expects them."""
    tried_on_corpus: bool = True
    """False if the task has only ever read stand-ins, and never the owners' archive."""
    expected: Expected = Expected.model_construct()
    published: tuple[Quoted, ...] = ()

    @model_validator(mode="after")
    def _metric_fits_labels(self) -> TaskCard:
        fitting = [name for name, metric in METRICS.items() if metric.classification == bool(self.classes)]
        # A result must open where its metric's plugin is not installed.
        if self.metric in METRICS and self.metric not in fitting:
            kind = "classification" if self.classes else "regression"
            raise ValueError(f"the metric of a {kind} task is one of {', '.join(fitting)}, not {self.metric}")
        return self
