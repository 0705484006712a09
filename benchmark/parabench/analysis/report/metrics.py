"""The metrics that a report adds to the registered ones."""

from collections.abc import Sequence

import numpy as np

from parabench.contracts.class_metrics import ratio
from parabench.contracts.metric import Metric, Resampler
from parabench.contracts.totals import TotalsMetric

CALIBRATION_BINS = 10


class HitRate(TotalsMetric):
    """The share of right decisions, in percent, among one class's members or among those taken for it."""

    classification = True
    source = "confusion"
    bounds = (0.0, 100.0)
    decimals = 1

    def __init__(self, name: str, label: str, place: int, *, of_predicted: bool) -> None:
        self.name, self.label, self.place, self.of_predicted = name, label, place, of_predicted

    def cases(self, confusion: np.ndarray) -> np.ndarray:
        return confusion.sum(-2 if self.of_predicted else -1)[..., self.place]

    def formula(self, confusion: np.ndarray) -> np.ndarray:
        return ratio(100 * confusion[..., self.place, self.place], self.cases(confusion), otherwise=np.nan)


def hit_rates(classes: Sequence[str], positive: int | None) -> list[HitRate]:
    """Sensitivity, specificity and the predictive values; or, with no positive class, each class's recall."""
    if positive is None:
        return [HitRate(f"recall:{name}", f"Recall of {name}", k, of_predicted=False) for k, name in enumerate(classes)]
    return [
        HitRate("sensitivity", "Sensitivity", positive, of_predicted=False),
        HitRate("specificity", "Specificity", 1 - positive, of_predicted=False),
        HitRate("ppv", "Positive predictive value", positive, of_predicted=True),
        HitRate("npv", "Negative predictive value", 1 - positive, of_predicted=True),
    ]


class _MeanOfTerms(Metric):
    """A formula on the means of a few terms per clip. A replicate then needs only each speaker's sums."""

    higher_is_better = False

    def terms(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """(clips, terms)."""
        raise NotImplementedError

    def formula(self, means: np.ndarray, count: np.ndarray) -> np.ndarray:
        return means[..., 0]

    def value(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        return float(self.formula(self.terms(truth, outputs).mean(axis=0), np.array(len(truth))))

    def resampler(self, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> Resampler:
        sums = np.column_stack([np.bincount(member, term, groups) for term in self.terms(truth, outputs).T])
        sizes = np.bincount(member, minlength=groups)
        return lambda counts: self.formula(counts @ sums / (counts @ sizes)[:, None], counts @ sizes)


class Brier(_MeanOfTerms):
    """The mean squared error of the probabilities, summed over the classes. Two classes count as one."""

    name = "brier"
    label = "Brier score"
    classification = True
    bounds = (0.0, np.inf)

    def terms(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        classes = outputs.shape[1]
        squares = np.square(outputs - np.eye(classes)[truth]).sum(axis=1, keepdims=True)
        return squares / 2 if classes == 2 else squares


class CalibrationError(_MeanOfTerms):
    """How far the stated probability is from how often it comes true, averaged over ten bins of probability."""

    name = "calibration_error"
    label = "Calibration error"
    classification = True
    bounds = (0.0, 1.0)

    def __init__(self, positive: int | None) -> None:
        self.positive = positive

    def claims(self, truth: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per clip: the probability of the positive class, or else the predicted one; whether it is right; its bin."""
        claimed = outputs.argmax(axis=1) if self.positive is None else np.full(len(truth), self.positive)
        probability = outputs[np.arange(len(truth)), claimed]
        edges = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
        return probability, truth == claimed, np.searchsorted(edges, probability)

    def terms(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        probability, came_true, bins = self.claims(truth, outputs)
        return np.eye(CALIBRATION_BINS)[bins] * (came_true - probability)[:, None]

    def formula(self, means: np.ndarray, count: np.ndarray) -> np.ndarray:
        return np.abs(means).sum(axis=-1)


class ErrorLevel(_MeanOfTerms):
    """The mean of prediction minus truth, plus so many of that error's standard deviations."""

    decimals = 2

    def __init__(self, name: str, label: str, deviations: float) -> None:
        self.name, self.label, self.deviations = name, label, deviations

    def terms(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.column_stack([outputs - truth, np.square(outputs - truth)])

    def formula(self, means: np.ndarray, count: np.ndarray) -> np.ndarray:
        bias, mean_square = means[..., 0], means[..., 1]
        variance = np.maximum(mean_square - bias**2, 0) * count / np.maximum(count - 1, 1)
        return bias + self.deviations * np.sqrt(variance)


BIAS = ErrorLevel("bias", "Bias", 0)
LIMITS_OF_AGREEMENT = (
    ErrorLevel("lower_limit", "Lower limit of agreement", -1.96),
    ErrorLevel("upper_limit", "Upper limit of agreement", 1.96),
)
