"""How often the 95% intervals hold the true value, and how often a ranking errs, on outputs with speaker effects.

For the tables in docs/statistics.md: python tests/coverage_simulation.py 1000
"""

import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtr

from parabench.contracts.metrics import METRICS
from parabench.results.outputs import Outputs
from parabench.results.ranking import rank
from parabench.results.scored import Scored

SKILL = 0.7
"""The mean margin of the right class. Margins vary by 0.6 between speakers and 0.8 within, so by 1 in all."""
SPEAKERS = (6, 10, 24, 100)
ENTRIES = (2, 8, 20)
TRUE_VALUES = {
    "rmse": 1,
    "mae": (2 / np.pi) ** 0.5,
    "pearson": 0.5**0.5,
    "ccc": 2 / 3,
    "spearman": 6 / np.pi * np.arcsin(0.125**0.5),
}
"""For predictions that are the truth plus noise of the same variance."""


def _speakers(random, count, lopsided=False):
    clips = np.ceil(random.lognormal(2.5, 0.9, count)).astype(int) if lopsided else random.integers(5, 25, count)
    return np.repeat(np.arange(count), clips)


def _noise(random, groups):
    return random.normal(0, 0.6, groups.max() + 1)[groups] + random.normal(0, 0.8, len(groups))


def _scores(truth, margin):
    return np.column_stack([margin * (truth == 0), margin * (truth == 1)])


def _scored(metric, truth, values, groups, seed):
    zeros = np.zeros(len(truth), int)
    return Outputs(truth=truth, values=values, groups=groups, repeats=zeros, folds=zeros, seed=seed).scored(
        METRICS[metric]
    )


def _holds(interval, true_value):
    return interval[0] <= true_value <= interval[1]


def labels_vary(random, seed, speakers, lopsided=False, skill=SKILL):
    groups = _speakers(random, speakers, lopsided)
    truth = random.integers(2, size=len(groups))
    scored = _scored("uar", truth, _scores(truth, skill + _noise(random, groups)), groups, seed)
    return _holds(scored.interval, 100 * ndtr(skill))


def auc_per_speaker(random, seed, speakers):
    groups = np.arange(speakers)
    margin = 2 * SKILL * (groups % 2) + _noise(random, groups)
    scored = _scored("auc", groups % 2, np.column_stack([-margin, margin]), groups, seed)
    return _holds(scored.interval, ndtr(2**0.5 * SKILL))


def label_per_speaker(random, seed, speakers, rare=0.5, fused=False):
    groups = np.arange(speakers) if fused else _speakers(random, speakers)
    truth = (groups < max(2, round(rare * speakers))).astype(int)
    scored = _scored("uar", truth, _scores(truth, SKILL + _noise(random, groups)), groups, seed)
    return _holds(scored.interval, 100 * ndtr(SKILL))


def regression(random, seed, speakers, metric, fused=False):
    groups = np.arange(speakers) if fused else _speakers(random, speakers)
    truth = random.normal(size=speakers)[groups]
    return _holds(_scored(metric, truth, truth + _noise(random, groups), groups, seed).interval, TRUE_VALUES[metric])


def _systems(random, seed, speakers, skills, fused=False):
    """Systems that find the same clips and speakers hard, as real ones do."""
    groups = np.arange(speakers) if fused else _speakers(random, speakers)
    truth, shared = groups % 2 if fused else random.integers(2, size=len(groups)), _noise(random, groups)
    margins = (skill + 0.8 * shared + 0.6 * _noise(random, groups) for skill in skills)
    return [_scored("uar", truth, _scores(truth, margin), groups, seed) for margin in margins]


def paired_difference(random, seed, speakers, fused=False):
    first, second = _systems(random, seed, speakers, (SKILL, 0.4), fused)
    return _holds(first.minus(second).interval, 100 * (ndtr(SKILL) - ndtr(0.4)))


def three_seeds(random, seed, speakers):
    """Each seed's margin is off by 0.2, which moves its score by about 6 points."""
    groups = _speakers(random, speakers)
    truth, noise = random.integers(2, size=len(groups)), _noise(random, groups)
    runs = [
        _scored("uar", truth, _scores(truth, skill + noise), groups, seed) for skill in random.normal(SKILL, 0.2, 3)
    ]
    return _holds(Scored.over_seeds(runs).interval, 100 * ndtr(SKILL / np.hypot(1, 0.2)))


CASES = {
    "UAR, labels vary within a speaker": labels_vary,
    "The same, very unequal clips per speaker": partial(labels_vary, lopsided=True),
    "The same, near the ceiling (UAR 96)": partial(labels_vary, skill=1.75),
    "UAR, one label per speaker": label_per_speaker,
    "The same, 15% of speakers in one class": partial(label_per_speaker, rare=0.15),
    "UAR, one decision per speaker": partial(label_per_speaker, fused=True),
    "AUC, one score per speaker": auc_per_speaker,
    "RMSE, one value per speaker": partial(regression, metric="rmse"),
    "MAE, one value per speaker": partial(regression, metric="mae"),
    "Pearson r, one value per speaker": partial(regression, metric="pearson"),
    "CCC, one value per speaker": partial(regression, metric="ccc"),
    "Spearman rho, one prediction per speaker": partial(regression, metric="spearman", fused=True),
    "Paired difference of UAR": paired_difference,
    "The same, one decision per speaker": partial(paired_difference, fused=True),
    "UAR, mean of three seeds that differ": three_seeds,
}


def coverage(case, speakers, trials):
    """In percent."""
    random = np.random.default_rng(speakers)
    return 100 * np.mean([CASES[case](random, trial, speakers) for trial in range(trials)])


def false_verdicts(speakers, trials):
    """For each number of equally good ENTRIES, how often one of them is called `behind`, in percent."""
    random, wrong = np.random.default_rng(speakers), []
    for trial in range(trials):
        systems = _systems(random, trial, speakers, [SKILL] * max(ENTRIES))
        entries = [SimpleNamespace(name="", score=system.score, scored=system) for system in systems]
        wrong.append([any(each.verdict == "behind" for each in rank(entries[:count])) for count in ENTRIES])
    return 100 * np.mean(wrong, axis=0)


def _print_row(title, values):
    print(f"| {title} | {' | '.join(f'{value:.1f}' for value in values)} |", flush=True)


if __name__ == "__main__":
    trials = int(sys.argv[1])
    for case in CASES:
        _print_row(case, (coverage(case, speakers, trials) for speakers in SPEAKERS))
    columns = [false_verdicts(speakers, trials // 2) for speakers in SPEAKERS]
    for count, row in zip(ENTRIES, np.transpose(columns), strict=True):
        _print_row(f"{count} entries", row)
