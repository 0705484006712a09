"""The paired difference between two entries, and what may be concluded from it."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from parabench.results.entries import Entry, ranked_with
from parabench.results.ranking import pairs_among
from parabench.results.scored import ALPHA, Difference, Scored
from parabench.results.wording import TRACK_NAMES, drawn_text, p_text, span

_LARGEST_LIKELY_TABLE = 100


@dataclass(frozen=True)
class Comparison:
    """A against B. The difference is A's score minus B's."""

    first: Entry
    second: Entry
    scores: tuple[Scored, Scored]
    """Of both, on the same draws of the speakers."""
    rivals: int | None = None
    """How many entries their table has, if that is known."""

    @property
    def difference(self) -> Difference:
        return self.scores[0].minus(self.scores[1])

    def verdict(self) -> str:
        difference = self.difference
        if difference.interval is None:
            return "No verdict: one test speaker gives no interval."
        if difference.real is None:
            return "No verdict: without speaker ids the interval is over clips, and far too narrow."
        if not difference.real:
            text = "The interval includes 0: these speakers cannot tell A and B apart."
        elif (difference.value > 0) == self.scores[0].metric.higher_is_better:
            text = "A is better: the interval excludes 0."
        else:
            text = "B is better: the interval excludes 0."
        unchecked = [side for side, entry in self._sides.items() if entry.result.speakers_unchecked]
        if len(unchecked) == 2:
            text += " Speakers not checked: this holds only if no one speaks in two recordings."
        elif unchecked:
            text += f" Speakers not checked for {unchecked[0]}: it may have been trained on its test speakers."
        return text

    def cautions(self) -> list[str]:
        found = [*self._beside_tables()]
        if self.first.result.synthetic:
            found.append("The audio is synthetic, not speech.")
        if not self.first.result.complete:
            found.append("The copy of the corpus is incomplete.")
        for side, entry in self._sides.items():
            result = entry.result
            if result.track == "whole-test-set":
                found.append(f"{side} {TRACK_NAMES[result.track]}.")
            if result.track == "undeclared":
                found.append(f"{side} has not declared whether it uses the test audio as a whole.")
            if result.self_reported:
                found.append(f"{side} is self-reported.")
            if result.trained_on:
                found.append(f"{side} was trained on {' + '.join(result.trained_on)}.")
            if result.seen_task:
                found.append(f"{side}'s model has seen this corpus.")
            if result.metric != self.first.result.metric:
                found.append(f"{side} was tuned for {result.metric}, and is scored again here.")
        return found

    def _beside_tables(self) -> list[str]:
        """Why `parabench table` and the site may say something else about this pair."""
        if ranked_with(self.first.result) != ranked_with(self.second.result):
            return ["They have the same test clips but not the same protocol, so no table ranks them together."]
        found, p = [], self.difference.p
        if p is not None and p < ALPHA:
            tied_from = next(n for n in count(3) if p * pairs_among(n) >= ALPHA or n > _LARGEST_LIKELY_TABLE)
            why = "This tests one pair, chosen beforehand. A table or site allows for all its pairs, so"
            if self.rivals is None and tied_from <= _LARGEST_LIKELY_TABLE:
                found.append(f"{why} one with {tied_from} or more entries calls these two tied.")
            elif self.rivals is not None and p * pairs_among(self.rivals) >= ALPHA:
                found.append(f"{why} with these {self.rivals} entries it calls the two tied.")
        single = [entry for entry in self._sides.values() if entry.seeds == 1 and not entry.result.self_reported]
        if self.rivals is None and single:
            found.append("Only the runs given count here. A table or site averages all the seeds that it finds.")
        return found

    @property
    def _sides(self) -> dict[str, Entry]:
        return {"A": self.first, "B": self.second}

    def text(self) -> str:
        metric, difference = self.scores[0].metric, self.difference
        direction = "higher" if metric.higher_is_better else "lower"
        lines = [f"{metric.label} on {self.first.result.task} ({direction} is better)"]
        for (side, entry), scored in zip(self._sides.items(), self.scores, strict=True):
            seeds = f" (mean of {entry.seeds} seeds)" if entry.seeds > 1 else ""
            lines.append(f"  {side}      {metric.format(scored.score):>7}  {entry.name}{seeds}")
        lines.append(f"  A - B  {metric.format_difference(difference.value):>7}")
        if difference.interval:
            over = drawn_text(best_checked(self.first, self.second).result)
            lines[-1] += f"  (95% interval {span(difference.interval, metric, signs=True)}, paired over {over})"
        if difference.p is not None:
            lines.append(f"  p      {p_text(difference.p):>7}")
        return "\n".join([*lines, self.verdict(), *self.cautions()])

    __str__ = text

    def fields(self) -> dict[str, Any]:
        """What `--json` prints."""
        sides = {
            side.lower(): {
                **entry.result.model_dump(include={"method", "variant", "run_id"}),
                **scored.fields(),
                "seeds": entry.seeds,
            }
            for (side, entry), scored in zip(self._sides.items(), self.scores, strict=True)
        }
        difference = self.difference
        return {
            "task": self.first.result.task,
            "metric": self.first.result.metric,
            **sides,
            "difference": difference.value,
            "interval": difference.interval,
            "real": difference.real,
            "p": difference.p,
            "verdict": self.verdict(),
            "cautions": self.cautions(),
        }


def best_checked(first: Entry, second: Entry) -> Entry:
    """The one whose speaker ids the comparison uses."""
    return second if first.result.speakers_unchecked and not second.result.speakers_unchecked else first
