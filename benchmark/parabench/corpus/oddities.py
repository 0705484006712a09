"""What looks wrong in a corpus, though a run would accept it."""

from collections.abc import Sequence

import numpy as np

from parabench.audio.decoding import AudioFacts
from parabench.contracts.clip import Clip, Note

_SILENT_PEAK = 1e-4
"""80 dB below full scale: the last two bits of a 16-bit file."""
_FAR_OUT = 5
"""Spreads between the quartiles. Tukey's 3 would name the tail of any skewed measure."""
_FEWEST_VALUES = 5
_LENGTH_FACTOR = 10


def is_silent(fact: AudioFacts) -> bool:
    return bool(fact.seconds) and fact.peak < _SILENT_PEAK


def silent_clips(clips: Sequence[Clip], facts: Sequence[AudioFacts | str]) -> list[Note]:
    names = [clip.name for clip, fact in _sound(clips, facts) if is_silent(fact)]
    return _note(f"Silent clips: {len(names)}. To leave them out, add --task-set drop=silent.", names)


def cancelling_channels(clips: Sequence[Clip], facts: Sequence[AudioFacts | str]) -> list[Note]:
    names = [clip.name for clip, fact in _sound(clips, facts) if fact.channels_cancel]
    return _note(f"Clips whose channels cancel when mixed, so that the first is heard alone: {len(names)}.", names)


def far_out_values(clips: Sequence[Clip]) -> list[Note]:
    """Each different value counts once, so that neither a common score nor a talkative speaker sets the scale."""
    values = sorted({clip.label for clip in clips if isinstance(clip.label, float)})
    if len(values) < _FEWEST_VALUES:
        return []
    low, high = _fences(values)
    names = [
        f"{clip.label:g} ({clip.name})"
        for clip in clips
        if isinstance(clip.label, float) and not low <= clip.label <= high
    ]
    return _note(f"Clips whose label lies far from all others, and may be mistyped: {len(names)}.", names)


def far_out_lengths(clips: Sequence[Clip], facts: Sequence[AudioFacts | str]) -> list[Note]:
    lengths = [(clip.name, fact.seconds) for clip, fact in _sound(clips, facts) if fact.seconds]
    if len(lengths) < _FEWEST_VALUES:
        return []
    lower, upper = np.quantile([seconds for _, seconds in lengths], [0.25, 0.75])
    odd = [
        f"{name} ({seconds:.3g} s)"
        for name, seconds in lengths
        if not lower / _LENGTH_FACTOR <= seconds <= upper * _LENGTH_FACTOR
    ]
    return _note(f"Clips far shorter or longer than the usual {lower:.3g} to {upper:.3g} s: {len(odd)}.", odd)


def _fences(values: Sequence[float]) -> tuple[float, float]:
    lower, upper = np.quantile(values, [0.25, 0.75])
    return lower - _FAR_OUT * (upper - lower), upper + _FAR_OUT * (upper - lower)


def _sound(clips: Sequence[Clip], facts: Sequence[AudioFacts | str]) -> list[tuple[Clip, AudioFacts]]:
    return [(clip, fact) for clip, fact in zip(clips, facts, strict=True) if isinstance(fact, AudioFacts)]


def _note(text: str, names: Sequence[str]) -> list[Note]:
    return [Note(text=text, names=tuple(sorted(names)))] if names else []
