"""An entry: the runs of one method with one set of options on one test set, which differ in their seed alone."""

import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from parabench.results.result import Result
from parabench.results.scored import Scored
from parabench.results.wording import entry_name


@dataclass(frozen=True, eq=False)
class Entry:
    runs: tuple[Result, ...]
    """One per seed, the lowest seed first."""
    superseded: tuple[Result, ...] = ()
    """Its older runs, which do not count."""

    @property
    def result(self) -> Result:
        """The run that stands for it, for all that does not depend on the seed."""
        return self.runs[0]

    @property
    def name(self) -> str:
        return entry_name(self.result)

    @cached_property
    def scored(self) -> Scored:
        return Scored.over_seeds([run.scored for run in self.runs])

    @property
    def score(self) -> float:
        """The mean over the seeds."""
        return self.scored.score

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.scored.interval

    @property
    def seeds(self) -> int:
        return len(self.runs)

    @property
    def sd(self) -> float | None:
        """Over the seeds. None with only one."""
        return statistics.stdev(self.scored.seed_scores) if self.seeds > 1 else None

    @property
    def depends_on_seed(self) -> bool | None:
        """False if every seed gave the same outputs. None with only one, which cannot show it."""
        if self.seeds == 1:
            return None
        if all(run.outputs_digest for run in self.runs):
            return len({run.outputs_digest for run in self.runs}) > 1
        # Format 1 has no digest, but other outputs leave their trace in the totals and replicates.
        traces = [(run.totals, run.bootstrap and run.bootstrap.replicates) for run in self.runs]
        return any(trace != traces[0] for trace in traces)

    @property
    def score_text(self) -> str:
        """The score, with the SD over the seeds where they matter."""
        show = self.scored.metric.format
        if self.depends_on_seed and self.sd is not None:
            return f"{show(self.score)} ± {show(self.sd)}"
        return show(self.score)


def ranked_with(result: Result) -> tuple:
    """Equal for results that may be ranked together. The task's name plays no part."""
    return result.fingerprint, result.track, tuple(sorted(result.trained_on)), result.complete, result.synthetic


def recency(result: Result) -> tuple:
    """Of two runs with one seed the newer counts, and never the better. Of two copies of a run, the fuller."""
    details = result.details
    fullness = (bool(details and details.embedding), result.findings is not None, details is not None)
    return result.provenance.created, result.run_id, fullness


def distinct_runs(results: Iterable[Result]) -> list[Result]:
    """One result per run, since a run is often given twice: as it was made, and as it was published."""
    return list({(run.fingerprint, run.method, run.run_id): run for run in sorted(results, key=recency)}.values())


def split_options(variant: str) -> list[str]:
    """Each `key=value`. A value may hold spaces, as an estimator does."""
    return re.split(r"\s+(?=\w+=)", variant) if variant else []


def entries(results: Iterable[Result]) -> list[Entry]:
    """Merge the seeds of each entry. Results without a score are left out."""
    runs_of: dict[tuple, list[Result]] = {}
    for result in sorted(distinct_runs(results), key=recency, reverse=True):
        if result.score is not None:
            options = tuple(sorted(split_options(result.variant)))
            runs_of.setdefault((ranked_with(result), result.method, options, result.self_reported), []).append(result)
    return sorted(map(_entry, runs_of.values()), key=lambda entry: (entry.result.task, entry.name))


def _entry(newest_first: list[Result]) -> Entry:
    by_seed: dict[int, Result] = {}
    superseded = []
    for run in newest_first:
        seed = run.provenance.seed or 0
        if seed not in by_seed and _same_system(run, newest_first[0]):
            by_seed[seed] = run
        else:
            superseded.append(run)
    return Entry(tuple(by_seed[seed] for seed in sorted(by_seed)), tuple(superseded))


def _same_system(first: Result, second: Result) -> bool:
    """A seed that ran with other code, another revision of a model or another release is no rerun of the same thing."""

    def system(result: Result) -> tuple:
        run = result.provenance
        return sorted(run.models.values()), run.versions.get("parabench"), run.code, len(result.repeat_scores)

    return system(first) == system(second)
