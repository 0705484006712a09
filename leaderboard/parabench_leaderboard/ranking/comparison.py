"""The paired difference between two results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import parabench as pb
from parabench_leaderboard.drawing.wording import score_of, signed, span
from parabench_leaderboard.publishing.collection import contradictions, entry_name, load_verified, refuse


def paired_difference(first: pb.Result, second: pb.Result, comparisons: int = 1) -> pb.Difference:
    """The first score minus the second, for results with one fingerprint."""
    return first.scored.minus(second.scored, comparisons)


@dataclass(frozen=True)
class Comparison:
    first: pb.Result
    second: pb.Result
    difference: pb.Difference

    def verdict(self) -> str:
        if self.difference.interval is None:
            return "No verdict: one test speaker gives no interval."
        if self.difference.real is None:
            return "No verdict: without speaker ids the interval is over clips, and far too narrow."
        if not self.difference.real:
            return "The interval includes 0: these speakers cannot tell A and B apart."
        first_wins = (self.difference.value > 0) == pb.METRICS[self.first.metric].higher_is_better
        return f"{'A' if first_wins else 'B'} is better: the interval excludes 0."

    def cautions(self) -> list[str]:
        sides = {"A": self.first, "B": self.second}
        return [
            *["The audio is synthetic, not speech."] * self.first.synthetic,
            *["The copy of the corpus is incomplete."] * (not self.first.complete),
            *(f"{side} uses the test audio as a whole." for side, run in sides.items() if run.track != "clip-by-clip"),
            *(f"{side} is self-reported." for side, run in sides.items() if run.self_reported),
        ]

    def text(self) -> str:
        metric, drawn = pb.METRICS[self.first.metric], self.first.bootstrap
        lines = [f"{metric.label} on {self.first.task} ({'higher' if metric.higher_is_better else 'lower'} is better)"]
        for side, result in (("A", self.first), ("B", self.second)):
            lines.append(f"  {side}      {metric.format(score_of(result)):>7}  {entry_name(result)}")
        lines.append(f"  A - B  {signed(self.difference.value, metric):>7}")
        if self.difference.interval and drawn:
            interval = span(self.difference.interval, metric, signs=True)
            lines[-1] += f"  (95% interval {interval}, paired over {drawn.groups} {drawn.unit}s)"
        return "\n".join([*lines, self.verdict(), *self.cautions()])

    def fields(self) -> dict[str, Any]:
        shown = {"method", "variant", "run_id", "score", "interval"}
        return {
            "task": self.first.task,
            "metric": self.first.metric,
            "a": self.first.model_dump(include=shown),
            "b": self.second.model_dump(include=shown),
            "difference": self.difference.value,
            "interval": self.difference.interval,
            "real": self.difference.real,
            "verdict": self.verdict(),
            "cautions": self.cautions(),
        }


def compare_runs(first_path: Path, second_path: Path) -> Comparison:
    first, second = load_verified(first_path), load_verified(second_path)
    if (first.task, first.fingerprint) != (second.task, second.fingerprint):
        sides = (f"{run.path}: {run.task}, fingerprint {run.fingerprint}" for run in (first, second))
        raise pb.ParabenchError(
            f"These results cannot be compared: their tasks, clips, labels or folds differ.{pb.listing(sides)}"
        )
    refuse(list(contradictions([first, second])))
    return Comparison(first, second, paired_difference(first, second))
