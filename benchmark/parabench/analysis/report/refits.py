"""The parts of a report that fit the method again. Every mistake in asking for them is found before any is begun."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from parabench.analysis.report.importances import importances, named_features
from parabench.analysis.report.permutations import MOST_PERMUTATIONS, permutation_test
from parabench.analysis.report.refitting import curve_point, robustness, with_fewer_speakers
from parabench.analysis.report.stored import Stored
from parabench.audio.changes import Change
from parabench.results.findings import Findings
from parabench.results.result import metric_of
from parabench.run.reopen import reopen
from parabench.run.shortcut_model import number_in
from parabench.util.errors import ParabenchError


@dataclass(frozen=True)
class Refits:
    permutations: int
    changes: Sequence[Change]
    fractions: Sequence[float]
    importances: bool

    @classmethod
    def parse(cls, permutations: int, changes: Sequence[str], fractions: Sequence[str], importances: bool) -> Refits:
        problems, parsed = [], []
        if not 0 <= permutations <= MOST_PERMUTATIONS:
            problems.append(f"--permutations is a number from 0 to {MOST_PERMUTATIONS:,}, not {permutations}.")
        for text in changes:
            try:
                parsed.append(Change.parse(text))
            except ParabenchError as error:
                problems.append(str(error))
        if wrong := [text for text in fractions if not 0 < number_in(text) <= 1]:
            problems.append(f"A --train-fraction is above 0 and at most 1, such as 0.25, not {', '.join(wrong)}.")
        if problems:
            raise ParabenchError("\n".join(problems))
        return cls(permutations, list(dict.fromkeys(parsed)), sorted(set(map(float, fractions))), importances)

    def add_to(
        self, findings: Findings, stored: Stored, data: str | Path | None, device: str
    ) -> tuple[Findings, np.ndarray]:
        """The findings with these parts, and the scores on shuffled labels."""
        result, shuffled_scores = stored.result, np.zeros(0)
        if not (self.permutations or self.changes or self.fractions or self.importances):
            return findings, shuffled_scores
        if result.self_reported:
            raise ParabenchError("These predictions were made by another tool, which parabench cannot fit again.")
        experiment, metric = reopen(str(result.path), data=data, device=device), metric_of(result)
        thinned = {fraction: with_fewer_speakers(experiment.dataset, fraction) for fraction in self.fractions}
        features = named_features(experiment) if self.importances else []
        experiment.store.prepare_for(experiment.method)

        parts: dict[str, Any] = {}
        if self.changes:
            parts["robustness"] = tuple(robustness(experiment, self.changes, metric))
        parts["learning_curve"] = tuple(curve_point(experiment, *entry, metric) for entry in thinned.items())
        if features:
            parts["importances"] = tuple(importances(experiment, features))
        if self.permutations:
            first_deal = stored.outputs.subset(stored.outputs.repeats == 0).score(metric)
            parts["permutation"], shuffled_scores = permutation_test(experiment, self.permutations, first_deal, metric)
        return findings.model_copy(update=parts), shuffled_scores
