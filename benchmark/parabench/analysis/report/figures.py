"""The figures that a paper gives beside the task's own, each with its interval."""

import math

import numpy as np

from parabench.analysis.decisions import with_decisions
from parabench.analysis.report.metrics import BIAS, LIMITS_OF_AGREEMENT, Brier, CalibrationError, HitRate, hit_rates
from parabench.analysis.report.stored import Stored
from parabench.contracts.metrics import Metric, tally
from parabench.contracts.task_metric import metric_for
from parabench.results.findings import Estimate
from parabench.results.outputs import Outputs
from parabench.results.result import metric_of
from parabench.util.errors import ParabenchError, unknown_name

_NEGATIVE_NAMES = {
    *("0", "0.0", "false", "no", "n", "none", "neg", "negative", "neutral", "normal", "typical", "absent"),
    *("hc", "nc", "cn", "control", "controls", "healthy", "healthy control"),
}


def positive_place(stored: Stored, asked: str | None) -> int | None:
    """Of two classes, the one to detect: as asked, as the task says, the one not called healthy, or the rarer."""
    card = stored.result.card
    if len(card.classes) != 2:
        if asked:
            raise ParabenchError(f"--positive is for a task of two classes, and this one has {len(card.classes)}.")
        return None
    if name := asked or card.positive_class:
        if name not in card.classes:
            raise unknown_name("class", name, card.classes)
        return card.classes.index(name)
    negative = [name.lower() in _NEGATIVE_NAMES or name.lower().startswith(("non", "not")) for name in card.classes]
    if sum(negative) == 1:
        return negative.index(False)
    return int(np.bincount(stored.outputs.truth, minlength=2).argmin())


def metrics_for(stored: Stored, positive: int | None) -> dict[str, Metric]:
    """The task's own comes first."""
    card, metrics = stored.result.card, [metric_of(stored.result)]
    if not card.classes:
        metrics += [*(metric_for(card, name) for name in ("rmse", "mae", "pearson", "ccc")), BIAS, *LIMITS_OF_AGREEMENT]
    else:
        metrics += [*hit_rates(card.classes, positive), *(metric_for(card, name) for name in ("uar", "accuracy", "f1"))]
        if stored.has_scores:
            metrics.append(metric_for(card, "auc"))
        if stored.has_probabilities:
            metrics += [Brier(), CalibrationError(positive)]
    return {metric.name: metric for metric in metrics}


def estimates(outputs: Outputs, metrics: dict[str, Metric]) -> dict[str, Estimate]:
    """Those that are defined. A predictive value is not, if the class is never predicted."""
    return {
        name: _estimate(outputs, metric) for name, metric in metrics.items() if math.isfinite(outputs.score(metric))
    }


def _estimate(outputs: Outputs, metric: Metric) -> Estimate:
    scored = outputs.scored(metric)
    if isinstance(metric, HitRate):
        # Near 0 or 100 the interval's width follows from the number of decisions, and this rate counts only some.
        cases = np.mean([metric.cases(tally("confusion", deal.truth, deal.outputs)) for deal in outputs.deals])
        scored = with_decisions(scored, float(cases))
    return Estimate.of(scored)
