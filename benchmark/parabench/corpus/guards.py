"""Checks, made before any work, that a score on this dataset could be trusted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from parabench.audio.decoding import AudioFacts
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.protocols import Fold
from parabench.contracts.task_card import TaskCard
from parabench.corpus.copies import copy_groups
from parabench.util.errors import ParabenchError, listing

MOST_CLASSES = 500
_UNDECODED = re.compile("[\ud800-\udfff]")


class _Wording(NamedTuple):
    joint: str
    refusal: str
    remark: str
    advice: str


_DROP = "Remove the copies. Within one corpus, --task-set drop=duplicates keeps one of each."
_COPY_WORDING = {
    "identical": _Wording(" = ", "The same recording is", "Recordings", _DROP),
    "overlapping segments": _Wording(
        ", ",
        "Segments of one file that overlap are",
        "Groups of overlapping segments",
        "Give them one speaker id, or cut them so that they do not overlap.",
    ),
    "near-copy": _Wording(" ~ ", "A recording and an altered copy of it are", "Near-copies", _DROP),
}


def check_clips(clips: Sequence[Clip], card: TaskCard) -> None:
    """Names are unique, and labels are what the card declares."""
    if not clips:
        raise ParabenchError("The corpus has no clips.")
    if len(card.classes) > MOST_CLASSES:
        raise ParabenchError(
            f"The target has {len(card.classes)} classes, and the limit is {MOST_CLASSES}. "
            "Is the column an id, or a number to predict?"
        )
    repeated = [name for name, count in Counter(clip.name for clip in clips).items() if count > 1]
    if repeated:
        raise ParabenchError(f"These clips are listed more than once:{listing(repeated)}")
    if garbled := [ascii(clip.name) for clip in clips if _UNDECODED.search(clip.name)]:
        raise ParabenchError(f"These names are not valid UTF-8, so no result could hold them:{listing(garbled)}")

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
    clips: Sequence[Clip], facts: Sequence[AudioFacts], card: TaskCard, folds: Sequence[Fold], fix: Sequence[str] = ()
) -> list[Note]:
    """No speaker and no recording is on both sides. Returns notes on what the owners' splits get wrong.

    `fix` are the words that would drop the copies.
    """
    names, speakers = np.unique([clip.speaker or "" for clip in clips], return_inverse=True)
    for where, train, test in _side_pairs(folds):
        if shared := [name for name in names[_on_both_sides(speakers, train, test)].tolist() if name]:
            raise ParabenchError(f"These speakers are on both sides of {where}:{listing(shared)}")

    groups, notes = copy_groups(clips, facts), []
    for kind, wording in _COPY_WORDING.items():
        split = _split_groups([group.rows for group in groups if group.kind == kind], folds, len(clips))
        lines = tuple(sorted(wording.joint.join(sorted(clips[row].name for row in rows)) for rows in split))
        if lines and not card.owners_splits:
            where = next(iter(split.values()))
            message = f"{wording.refusal} on both sides of {where}:{listing(lines)}\n{wording.advice}"
            raise ParabenchError(message, fix=fix if wording.advice == _DROP else ())
        if lines:
            notes.append(
                Note(text=f"{wording.remark} that the owners' splits have on both sides: {len(lines)}.", names=lines)
            )
    if empty := sorted(clip.name for clip, fact in zip(clips, facts, strict=True) if not fact.seconds):
        notes.append(Note(text=f"Clips that hold no samples, taken as silence: {len(empty)}.", names=tuple(empty)))
    return notes


def _split_groups(groups: Sequence[tuple[int, ...]], folds: Sequence[Fold], clips: int) -> dict[tuple[int, ...], str]:
    """Each group of rows that some fold or tuning split divides, and the first that does."""
    numbers = np.full(clips, len(groups))
    for number, rows in enumerate(groups):
        numbers[list(rows)] = number
    split: dict[tuple[int, ...], str] = {}
    for where, train, test in _side_pairs(folds if groups else ()):
        for number in _on_both_sides(numbers, train, test).tolist():
            if number < len(groups):
                split.setdefault(groups[number], where)
    return split


def _on_both_sides(numbers: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    size = numbers.max() + 1
    return np.flatnonzero(np.bincount(numbers[train], minlength=size) * np.bincount(numbers[test], minlength=size))


def labels_vary_within_speaker(clips: Sequence[Clip], card: TaskCard) -> bool:
    """Whether at least half of the speakers with several clips have several labels. Without ids, the card tells."""
    labels: dict[str, list] = {}
    for clip in clips:
        if clip.speaker is not None and clip.label is not None:
            labels.setdefault(clip.speaker, []).append(clip.label)
    if not labels:
        return card.labels_vary_within_speaker
    mixed = sum(len(set(found)) > 1 for found in labels.values())
    return mixed > 0 and 2 * mixed >= sum(len(found) > 1 for found in labels.values())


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
