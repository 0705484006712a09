"""`compare`: find the two entries that are meant, and score them on the same draws of the speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from parabench.analysis.comparison import Comparison, best_checked
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.metrics import Metric
from parabench.results.entries import Entry, entries, ranked_with, split_options
from parabench.results.outputs import Outputs
from parabench.results.outputs_file import load_outputs, outputs_from, outputs_path
from parabench.results.parts import Details
from parabench.results.result import Result, metric_of
from parabench.results.result_files import ResultSources, find_results, load_results
from parabench.results.scored import Scored
from parabench.util.errors import ParabenchError, listing, unknown_name


def compare(
    first: ResultSources, second: ResultSources, *, results: ResultSources = "results", task: str | None = None
) -> Comparison:
    """Do what `parabench compare` does.

    Each side is a result, a folder or list of one entry's runs, or the name of a method among `results`, which may
    be followed by options, as in `"spectrogram-svm input=mfcc"`. `task` picks one task where there are several.
    """
    names = [side for side in (first, second) if _is_name(side)]
    if names and isinstance(results, str | Path) and not Path(results).exists():
        raise ParabenchError(
            f"{names[0]} holds no result. If it is a method's name, say with --results where its runs are: "
            f"{results} does not exist."
        )
    known = entries(load_results(results)) if names else []
    meant = []
    for side in (first, second):
        found = _named(str(side), known) if side in names else entries(load_results(side))
        meant.append(_narrowed(found, side, task))
    a, b = _one_pair(*meant)
    rivals = None
    if len(names) == 2:
        rivals = sum(ranked_with(entry.result) == ranked_with(a.result) for entry in known)
    if a.result.fingerprint == b.result.fingerprint:
        return Comparison(a, b, (a.scored, b.scored), rivals)
    return Comparison(a, b, _scored_again(a, b), rivals)


def _is_name(side: ResultSources) -> bool:
    """A method may be named after a folder, such as the one that its predictions came from."""
    return isinstance(side, str) and not (Path(side).exists() and find_results(side))


def _narrowed(found: list[Entry], side: ResultSources, task: str | None) -> list[Entry]:
    if not found:
        raise ParabenchError(f"{side} has no score: it ran without test labels.")
    if task is not None:
        tasks = {run.task for entry in found for run in entry.runs}
        if task not in tasks:
            raise ParabenchError(f"{side} has no result on {task}, only on {', '.join(sorted(tasks))}.")
        found = [entry for entry in found if any(run.task == task for run in entry.runs)]
    # A name that is exactly an entry's does not also stand for those with more options.
    return [entry for entry in found if entry.name == side] or found


def _named(name: str, known: Sequence[Entry]) -> list[Entry]:
    method, _, options = name.strip().partition(" ")
    found = [
        entry
        for entry in known
        if name in (entry.name, entry.result.method)
        or (entry.result.method == method and _settings(options) <= _settings(entry.result.variant))
    ]
    if not found:
        raise unknown_name("result, folder or method", name, {entry.name for entry in known})
    return found


def _settings(options: str) -> set[tuple[str, str | float]]:
    """Numbers count by value, since `--set C=1` is recorded as `C=1.0`."""
    settings: set[tuple[str, str | float]] = set()
    for option in split_options(options.strip()):
        key, _, value = option.partition("=")
        try:
            settings.add((key, float(value)))
        except ValueError:
            settings.add((key, value))
    return settings


def _one_pair(firsts: Sequence[Entry], seconds: Sequence[Entry]) -> tuple[Entry, Entry]:
    """Of all the pairs that could be meant, the one that is most alike."""
    pairs = [(a, b) for a in firsts for b in seconds if a is not b]
    if not pairs:
        raise ParabenchError(
            f"Both names stand for the same entry, {firsts[0].name}. No other entry fits either of them."
        )
    for key in (ranked_with, lambda result: result.fingerprint, lambda result: result.task):
        if alike := [(a, b) for a, b in pairs if key(a.result) == key(b.result)]:
            pairs = alike
            break
    # Beside a cross-corpus run, a method's name means its run under the task's own protocol.
    pairs = [(a, b) for a, b in pairs if not (a.result.trained_on or b.result.trained_on)] or pairs
    if len(pairs) > 1:
        involved = dict.fromkeys(entry for pair in pairs for entry in pair)
        choices = (f"{entry.name} on {entry.result.task}: {_place(entry.result)}" for entry in involved)
        raise ParabenchError(
            f"This could mean several pairs. Give --task, the method with its options, or a run's folder:"
            f"{listing(choices)}"
        )
    return pairs[0]


def _place(result: Result) -> Path | str:
    if result.path is None:
        return result.run_id
    return result.path.parent if result.path.name == "result.json" else result.path


def _scored_again(a: Entry, b: Entry) -> tuple[Scored, Scored]:
    """Results with different fingerprints drew different speakers, so their stored replicates do not pair up."""
    runs = [*a.runs, *b.runs]
    sides = listing(f"{_place(run)}: {run.task}, fingerprint {run.fingerprint}" for run in (a.result, b.result))
    details = [run.details for run in runs if run.details]
    if len(details) < len(runs) and a.result.n_clips == b.result.n_clips:
        raise ParabenchError(
            f"These results cannot be compared: their fingerprints differ, and a published result of a restricted "
            f"corpus does not say which clips it was tested on. Give the runs' own folders.{sides}"
        )
    tested = {frozenset(zip(each.names, each.truth, strict=True)) for each in details}
    if len(tested) != 1 or a.result.n_clips != b.result.n_clips:
        raise ParabenchError(f"These results cannot be compared: their test clips or labels differ.{sides}")

    with_ids = best_checked(a, b).result.details
    assert with_ids is not None
    speakers = dict(zip(with_ids.names, with_ids.speakers, strict=True))

    def scored(run: Result) -> Scored:
        metric = metric_of(a.result).for_classes(run.card.classes, a.result.card.positive_class)
        return _paired_outputs(run, metric, speakers).scored(metric)

    return Scored.over_seeds([scored(run) for run in a.runs]), Scored.over_seeds([scored(run) for run in b.runs])


def _paired_outputs(run: Result, metric: Metric, speakers: Mapping[str, str | None]) -> Outputs:
    """The run's outputs, drawn by these speakers and with a seed that does not depend on the run."""
    needs_scores = metric.classification and metric.source != "confusion"
    if needs_scores and "auc" not in run.metrics:
        raise ParabenchError(f"{metric.label} needs a score per class, and {_place(run)} holds only decisions.")
    if outputs_path(run) or needs_scores or run.repeat_scores or run.levelled or run.details is None:
        table = load_outputs(run)
        table = table[table["truth"].notna() & (table["truth"] != "")]
        outputs = outputs_from(run, table)
        names = list(table["speaker"] if outputs.fused else map(without_audio_suffix, table["file"]))
    else:
        outputs, names = _from_details(run.details, run.card.classes), list(run.details.names)
    if None in speakers.values():
        return replace(outputs, groups=np.array(names), drawn="clip", seed=0)
    return replace(outputs, groups=np.array([speakers[name] for name in names]), drawn="speaker", seed=0)


def _from_details(details: Details, classes: Sequence[str]) -> Outputs:
    """For a result with one deal and no `outputs.csv`."""
    truth, values = np.array(details.truth), np.array(details.predicted)
    if classes:
        truth, values = (truth[:, None] == classes).argmax(1), (values[:, None] == classes).astype(float)
    zeros = np.zeros(len(truth), int)
    return Outputs(truth=truth, values=values, groups=np.array(details.names), repeats=zeros, folds=zeros)
