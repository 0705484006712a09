"""Checks, made before any work, that a score on this dataset could be trusted."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from parabench.audio.decoding import AudioFacts
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.protocols import Fold
from parabench.contracts.task_card import TaskCard
from parabench.util.errors import ParabenchError, listing


def check_clips(clips: Sequence[Clip], card: TaskCard) -> None:
    """Names are unique, and labels are what the card declares."""
    if not clips:
        raise ParabenchError("The corpus has no clips.")
    repeated = [name for name, count in Counter(clip.name for clip in clips).items() if count > 1]
    if repeated:
        raise ParabenchError(f"These clips are listed more than once:{listing(repeated)}")

    def fits(label: str | float) -> bool:
        return label in card.classes if card.classes else not isinstance(label, str) and bool(np.isfinite(label))

    strays = [f"{clip.name}: {clip.label!r}" for clip in clips if clip.label is not None and not fits(clip.label)]
    if strays:
        wanted = f"one of {', '.join(card.classes)}" if card.classes else "a finite number"
        raise ParabenchError(f"A label must be {wanted}. These are not:{listing(strays)}")
    if card.unit == "speaker":
        pairs = {(clip.speaker, clip.label) for clip in clips if clip.label is not None}
        mixed = [speaker for speaker, count in Counter(speaker for speaker, _ in pairs).items() if count > 1]
        if mixed or any(clip.speaker is None for clip in clips):
            raise ParabenchError(
                "Scoring per speaker needs a speaker for each clip and one label for each speaker. "
                f"These speakers have several:{listing(sorted(map(str, mixed)))}"
            )


def _side_pairs(folds: Sequence[Fold]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for fold in folds:
        yield f"fold {fold.name}", fold.train, fold.test
    for fold in folds:
        for split in fold.tuning:
            yield f"a tuning split of fold {fold.name}", fold.train[split.train], fold.train[split.dev]


def check_labels(clips: Sequence[Clip], card: TaskCard, folds: Sequence[Fold]) -> None:
    """Every training side is labelled and has every class."""
    labels = np.array([clip.label for clip in clips], object)
    found = set(labels) - {None}
    if len(found) < 2:
        raise ParabenchError(f"Learning needs at least two different labels, and the clips have: {found or 'none'}.")
    for where, train, _ in _side_pairs(folds):
        present = set(labels[train])
        if None in present:
            unlabelled = sorted(clips[row].name for row in train if labels[row] is None)
            raise ParabenchError(f"These clips are trained on in {where} but have no label:{listing(unlabelled)}")
        if lacking := [name for name in card.classes if name not in present]:
            raise ParabenchError(
                f"The training side of {where} has no clip of class {', '.join(map(repr, lacking))}. "
                "Each class needs enough speakers to be on every training side."
            )


def check_leaks(
    clips: Sequence[Clip], facts: Sequence[AudioFacts], card: TaskCard, folds: Sequence[Fold]
) -> list[Note]:
    """No speaker and no recording is on both sides. Returns notes on what the owners' splits get wrong."""
    speakers = _codes([clip.speaker for clip in clips])
    # Digital silence is the same everywhere and teaches nothing.
    contents = _codes([fact.content if fact.peak else None for fact in facts])
    duplicates: set[str] = set()
    for where, train, test in _side_pairs(folds):
        if len(shared := _shared(speakers, train, test)):
            names = sorted({str(clips[row].speaker) for row in np.flatnonzero(np.isin(speakers, shared)).tolist()})
            raise ParabenchError(f"These speakers are on both sides of {where}:{listing(names)}")
        copies = [
            " = ".join(sorted(clips[row].name for row in np.flatnonzero(contents == content).tolist()))
            for content in _shared(contents, train, test)
        ]
        if copies and not card.owners_splits:
            raise ParabenchError(f"The same recording is on both sides of {where}:{listing(sorted(copies))}")
        duplicates.update(copies)
    empty = sorted(clip.name for clip, fact in zip(clips, facts, strict=True) if not fact.seconds)
    findings = [
        (sorted(duplicates), "Recordings that the owners' splits have on both sides"),
        (empty, "Clips that hold no samples, taken as silence"),
    ]
    return [Note(text=f"{text}: {len(names)}.", names=tuple(names)) for names, text in findings if names]


def _codes(values: Sequence[str | None]) -> np.ndarray:
    codes: dict[str, int] = {}
    return np.array([-1 if value is None else codes.setdefault(value, len(codes)) for value in values])


def _shared(codes: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    return np.unique(codes[test][np.isin(codes[test], codes[train]) & (codes[test] >= 0)])


def counts(clips: Sequence[Clip], card: TaskCard) -> list[tuple[str, int, int | None]]:
    """What is counted, how many this copy has, and how many the owners state."""
    expected = card.expected

    def split_of(clip: Clip) -> str | None:
        # Where the owners have no dev split, the task took it from their training side.
        return "train" if clip.split == "dev" and expected.splits and "dev" not in expected.splits else clip.split

    def within(splits: Sequence[str]) -> list[Clip]:
        return [clip for clip in clips if not splits or clip.split in splits or split_of(clip) in splits]

    def where(splits: Sequence[str]) -> str:
        return f" in {' and '.join(splits)}" if splits else ""

    splits, classes = Counter(map(split_of, clips)), Counter(clip.label for clip in within(expected.classes_in))
    speakers = {clip.speaker for clip in within(expected.speakers_in)} - {None}
    return [
        ("clips", len({without_audio_suffix(clip.name) for clip in clips}), expected.clips),
        (f"speakers{where(expected.speakers_in)}", len(speakers), expected.speakers),
        *((f"{split} clips", splits[split], count) for split, count in expected.splits.items()),
        *(
            (f"clips of class {name}{where(expected.classes_in)}", classes[name], expected.classes.get(name))
            for name in card.classes
        ),
    ]


def differences(clips: Sequence[Clip], card: TaskCard) -> list[str]:
    """How this copy differs from the owners' counts."""
    rows = counts(clips, card)
    return [f"{found} {what} instead of {wanted}" for what, found, wanted in rows if wanted not in (None, found)]
