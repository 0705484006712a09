"""From the outcomes of a run's folds to its result."""

import re
import time
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from parabench.compute.versions import versions
from parabench.contracts.clip import Note
from parabench.contracts.code_hash import code_hash
from parabench.contracts.method import Method
from parabench.contracts.options import flags, option_words, options_of
from parabench.corpus.dataset import Dataset
from parabench.results.provenance import command_line, now
from parabench.results.result import Provenance, Result
from parabench.results.scoring import score_outputs
from parabench.run.experiment import Experiment
from parabench.run.fitting import FoldOutcome
from parabench.util.files import digest


def result_of(
    experiment: Experiment, outcomes: Sequence[FoldOutcome], outputs: np.ndarray, seconds: dict[str, float]
) -> Result:
    """`seconds` are those of the stages so far."""
    dataset, method, started = experiment.dataset, experiment.method, time.perf_counter()
    fields = score_outputs(dataset, outputs, [outcome.report for outcome in outcomes])
    seconds = {**seconds, "scoring": time.perf_counter() - started}
    tuning_scores = [score for outcome in outcomes if (score := outcome.report.tuning_score) is not None]
    used_other_clips = any(outcome.used_other_clips for outcome in outcomes)
    if used_other_clips and not method.uses_whole_test_set():
        text = "Some clips got other predictions in other company, so this run uses the test audio as a whole."
        fields["notes"] = [*fields["notes"], Note(text=text)]
    return Result(
        **fields,
        run_id=experiment.run_id,
        method=method.name,
        variant=" ".join(option_words(experiment.requested.effective_options(experiment.recommended))),
        method_description=method.describe(),
        method_url=method.url,
        tuning_score=float(np.mean(tuning_scores)) if tuning_scores else None,
        track="whole-test-set" if used_other_clips else "clip-by-clip",
        speaker_check="passed" if dataset.speakers_checked else "unverifiable",
        trained_on=dataset.trained_on,
        seen_corpora=method.seen_corpora(),
        seen_task=_has_seen(method, dataset),
        provenance=_provenance(experiment, outcomes, seconds),
    )


def _has_seen(method: Method, dataset: Dataset) -> bool:
    """Whether a corpus that the method declares is named in the task's name, folder or title."""

    def words(text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.casefold())

    names = [words(name) for name in (dataset.name, dataset.task.name, dataset.task.folder, dataset.card.title)]
    # Emo-DB and emodb are one name.
    spellings = {"".join(name[first:last]) for name in names for first, last in combinations(range(len(name) + 1), 2)}
    return any("".join(words(corpus)) in spellings for corpus in method.seen_corpora() or ())


def _provenance(experiment: Experiment, outcomes: Sequence[FoldOutcome], seconds: dict[str, float]) -> Provenance:
    dataset, runtime, plugins = experiment.dataset, experiment.store.runtime, experiment.plugins()
    used: dict[Path, set[str]] = {}
    for outcome in outcomes:
        for folder, parts in outcome.used.items():
            used.setdefault(folder, set()).update(parts)
    words = ["run"]
    for file in dict.fromkeys(entry.package for entry in plugins if entry.file):
        words += ["--plugin", file]
    words += dataset.task.command_words()
    for corpus in dataset.training_corpora:
        words += ["--train-on", corpus.task.typed_name()]
    words += ["--method", experiment.method.name, *flags("--set", options_of(experiment.requested, only_chosen=True))]
    words += ["--seed", str(experiment.seed), "--precision", runtime.precision]
    return Provenance(
        command=command_line(*words),
        created=now(),
        options=options_of(experiment.method),
        task_options=options_of(dataset.task),
        seed=experiment.seed,
        device=runtime.device,
        precision=runtime.precision,
        hardware=runtime.hardware,
        models=experiment.revisions,
        versions=versions(entry.package for entry in plugins if not entry.file),
        code=digest([code_hash(type(part)) for part in (experiment.method, *experiment.method.extractors())])[:12],
        seconds={stage: round(value, 3) for stage, value in seconds.items()},
        cost_seconds=round(seconds["learning"] + experiment.store.cost(used), 3),
    )
