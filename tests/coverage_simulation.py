"""How often the 95% intervals hold the true value, on simulated outputs with speaker effects.

For the table in docs/trust.md: python tests/coverage_simulation.py 1000
"""

import sys
from functools import partial

import numpy as np
from scipy.special import ndtr

from parabench.contracts.metrics import measure
from parabench.results.bootstrap import resample

SKILL = 0.7
"""The mean margin of the right class. Margins vary by 0.6 between speakers and 0.8 within, so by 1 in all."""


def _speakers(random, count, lopsided=False):
    clips = np.ceil(random.lognormal(2.5, 0.9, count)).astype(int) if lopsided else random.integers(5, 25, count)
    return np.repeat(np.arange(count), clips)


def _noise(random, groups):
    return random.normal(0, 0.6, groups.max() + 1)[groups] + random.normal(0, 0.8, len(groups))


def _scores(truth, margin):
    return np.column_stack([margin * (truth == 0), margin * (truth == 1)])


def _covers(metric, truth, outputs, groups, true_value, random, stratified=False):
    seed = random.integers(2**32)
    bootstrap = resample(metric, truth, outputs, groups, unit="speaker", stratified=stratified, seed=seed)
    low, high = bootstrap.interval(measure(metric, truth, outputs), metric)
    return low <= true_value <= high


def labels_vary(random, speakers, lopsided=False):
    groups = _speakers(random, speakers, lopsided)
    truth = random.integers(2, size=len(groups))
    return _covers("uar", truth, _scores(truth, SKILL + _noise(random, groups)), groups, 100 * ndtr(SKILL), random)


def label_per_speaker(random, speakers, rare=0.5, fused=False):
    groups = np.arange(speakers) if fused else _speakers(random, speakers)
    truth = (groups < max(2, round(rare * speakers))).astype(int)
    outputs = _scores(truth, SKILL + _noise(random, groups))
    return _covers("uar", truth, outputs, groups, 100 * ndtr(SKILL), random, stratified=True)


def regression(random, speakers, metric):
    groups = _speakers(random, speakers)
    truth = random.normal(size=speakers)[groups]
    true_value = {"rmse": 1, "pearson": 0.5**0.5}[metric]
    return _covers(metric, truth, truth + _noise(random, groups), groups, true_value, random)


def paired_difference(random, speakers):
    groups = _speakers(random, speakers)
    truth, shared, seed = random.integers(2, size=len(groups)), _noise(random, groups), random.integers(2**32)
    outputs = [_scores(truth, skill + 0.8 * shared + 0.6 * _noise(random, groups)) for skill in (SKILL, 0.4)]
    first, second = (resample("uar", truth, o, groups, unit="speaker", stratified=False, seed=seed) for o in outputs)
    low, high = first.difference(second, measure("uar", truth, outputs[0]) - measure("uar", truth, outputs[1])).interval
    return low <= 100 * (ndtr(SKILL) - ndtr(0.4)) <= high


CASES = {
    "UAR, labels vary within a speaker": labels_vary,
    "The same, very unequal clips per speaker": partial(labels_vary, lopsided=True),
    "UAR, one label per speaker": label_per_speaker,
    "The same, 15% of speakers in one class": partial(label_per_speaker, rare=0.15),
    "UAR, one decision per speaker": partial(label_per_speaker, fused=True),
    "RMSE, one value per speaker": partial(regression, metric="rmse"),
    "Pearson r, one value per speaker": partial(regression, metric="pearson"),
    "Paired difference of UAR": paired_difference,
}


def coverage(case, speakers, trials):
    """In percent."""
    random = np.random.default_rng(speakers)
    return 100 * np.mean([CASES[case](random, speakers) for _ in range(trials)])


if __name__ == "__main__":
    for case in CASES:
        cells = (f"{coverage(case, speakers, int(sys.argv[1])):.1f}" for speakers in (6, 10, 24, 100))
        print(f"| {case} | {' | '.join(cells)} |", flush=True)
