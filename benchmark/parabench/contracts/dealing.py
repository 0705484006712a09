"""Deal speakers into folds, and say how many deals it takes to even out the luck of one."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from parabench.contracts.clip import Clip
from parabench.util.files import digest

MOST_REPEATS = 20
_ONE_POINT_UNITS = 800
"""One deal moves a score by about one point (SD) where a corpus has this many independent units."""
_MOST_VALUE_BANDS = 20
_ATTEMPTS = 20

type Profile = tuple[tuple[int, int], ...]
"""A speaker's clips, as (class, count) pairs."""


def deal_speakers(clips: Sequence[Clip], folds: int, repeat: int = 0) -> np.ndarray:
    """A fold number for each clip. Speakers stay whole, and each fold gets its share of each class and of all clips.

    Each `repeat` is another deal. None depends on the order of the clips.
    """
    profiles = _profiles(clips, folds)
    alike: dict[Profile, list[str]] = defaultdict(list)
    for speaker in sorted(profiles, key=lambda speaker: digest(repeat, speaker)):
        alike[profiles[speaker]].append(speaker)
    counts, sizes = _counts(list(alike)), np.array([len(speakers) for speakers in alike.values()])
    # RandomState's stream is frozen, so a new numpy deals the same folds.
    random = np.random.RandomState(repeat)
    for _ in range(_ATTEMPTS):
        places = _fill_folds(counts, sizes, folds, random)
        if _classes_are_spread(counts, places, folds):
            break
    fold_of = {
        speaker: fold
        for speakers, their_folds in zip(alike.values(), places, strict=True)
        for speaker, fold in zip(speakers, their_folds.tolist(), strict=True)
    }
    return np.array([fold_of[str(clip.speaker)] for clip in clips])


def _profiles(clips: Sequence[Clip], folds: int) -> dict[str, Profile]:
    """For regression, bands of the speakers' mean values stand for the classes."""
    labels: dict[str, list] = defaultdict(list)
    for clip in clips:
        labels[str(clip.speaker)].append(clip.label)
    found = {clip.label for clip in clips}
    if None not in found and not isinstance(clips[0].label, str):
        means = np.array([math.fsum(values) / len(values) for values in labels.values()])
        bands = np.clip(len(labels) // folds, 1, _MOST_VALUE_BANDS)
        band_of = np.searchsorted(np.sort(means), means) * bands // len(labels)
        return {
            speaker: ((band, len(labels[speaker])),) for speaker, band in zip(labels, band_of.tolist(), strict=True)
        }
    number = {label: place for place, label in enumerate(sorted(found, key=str))}
    return {speaker: tuple(sorted(Counter(map(number.__getitem__, own)).items())) for speaker, own in labels.items()}


def _counts(profiles: Sequence[Profile]) -> np.ndarray:
    """Clips by profile and class, over the classes that occur."""
    counts = np.zeros((len(profiles), 1 + max(profile[-1][0] for profile in profiles)))
    for row, profile in enumerate(profiles):
        for label, count in profile:
            counts[row, label] = count
    return counts[:, counts.any(axis=0)]


def _fill_folds(counts: np.ndarray, sizes: np.ndarray, folds: int, random: np.random.RandomState) -> list[np.ndarray]:
    """The folds of each profile's `sizes` speakers. Each goes where least of what it brings lies already."""
    # What should be even over the folds: each class's clips, each class's speakers, and all clips.
    shares = np.column_stack([counts, counts > 0, counts.sum(axis=1)])
    shares /= sizes @ shares
    weights = (shares**2).sum(axis=1)
    loads, places = np.zeros((folds, shares.shape[1])), {}
    # Heavy speakers go first, so that light ones can fill the gaps. Without noise all deals would be alike.
    for row in np.argsort(-weights * random.uniform(0.25, 1, len(weights)), kind="stable").tolist():
        cost_by_turn = loads @ shares[row] / weights[row] + np.arange(sizes[row])[:, None]
        places[row] = np.argsort(cost_by_turn.round(9), axis=None, kind="stable")[: sizes[row]] % folds
        loads += np.bincount(places[row], minlength=folds)[:, None] * shares[row]
    return [places[row] for row in range(len(counts))]


def _classes_are_spread(counts: np.ndarray, places: Sequence[np.ndarray], folds: int) -> bool:
    """Whether each training side keeps two speakers of each class, which tuning needs, or as many as it can."""
    speakers = np.array([np.bincount(own, minlength=folds) for own in places]).T @ (counts > 0)
    total = speakers.sum(axis=0)
    possible = total - np.ceil(total / folds)
    return bool((total - speakers.max(axis=0) >= np.minimum(2, possible)).all())


def repeats_needed(clips: Sequence[Clip]) -> int:
    """How many deals to average, so that the draw moves the score by about a point.

    The draw matters less the more independent units the score rests on. Where a speaker has one label,
    that speaker is one unit. Where the labels vary, a speaker's clips are worth several.
    """
    profiles = list(_profiles(clips, folds=5).values())
    counts = _counts(profiles)
    classes = counts.shape[1]
    commonest = counts.max(axis=1).sum() / counts.sum()
    likeness = max(0.1, (classes * commonest - 1) / (classes - 1)) if classes > 1 else 1.0
    shares = counts / counts.sum(axis=0)
    variance = (shares**2 * (likeness + (1 - likeness) / np.maximum(counts, 1))).sum() / classes**2
    return int(np.clip(round(_ONE_POINT_UNITS * variance), 1, MOST_REPEATS))
