"""For each method, its scores by the corpus that it was trained on and the corpus that it was tested on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from parabench.results.entries import Entry, entries, recency
from parabench.results.result import Result


@dataclass(frozen=True)
class CrossCorpus:
    name: str
    """Of the method with its options."""
    cells: Mapping[tuple[tuple[str, ...], str], Entry]
    """By the tasks trained on and the task tested on. Where these are the same, it is the task's own protocol."""

    @property
    def trained_on(self) -> list[tuple[str, ...]]:
        return sorted({sources for sources, _ in self.cells}, key=lambda sources: (len(sources), sources))

    @property
    def tested_on(self) -> list[str]:
        return sorted({task for _, task in self.cells})


def cross_corpus(results: Iterable[Result]) -> list[CrossCorpus]:
    """A matrix for each method that was trained on one task and tested on another."""
    of_method: dict[tuple, list[Entry]] = {}
    for entry in sorted(entries(results), key=lambda entry: recency(entry.result)):
        result = entry.result
        of_method.setdefault((entry.name, result.track, result.self_reported, result.metric), []).append(entry)
    matrices = (_matrix(found) for _, found in sorted(of_method.items()))
    return [matrix for matrix in matrices if matrix.cells]


def _matrix(oldest_first: list[Entry]) -> CrossCorpus:
    """Where two entries fit one cell, the newer takes it."""
    across = {
        (tuple(sorted(entry.result.trained_on)), entry.result.task): entry
        for entry in oldest_first
        if entry.result.trained_on
    }
    tasks = {name for sources, task in across for name in (*sources, task)}
    shared_classes = {frozenset(entry.result.card.classes) for entry in across.values()}
    within = [entry for entry in oldest_first if not entry.result.trained_on and entry.result.task in tasks]
    test_sizes = {(task, entry.result.n_clips) for (_, task), entry in across.items()}

    def fairness(entry: Entry) -> tuple[bool, ...]:
        result = entry.result
        same_classes = frozenset(result.card.classes) in shared_classes
        return not result.speakers_unchecked, same_classes, (result.task, result.n_clips) in test_sizes

    # The score that is fairer to set beside the others wins over a newer one.
    within.sort(key=fairness)
    diagonal = {((entry.result.task,), entry.result.task): entry for entry in within}
    return CrossCorpus(oldest_first[0].name, diagonal | across)
