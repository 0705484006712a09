"""Protocols turn a corpus into folds, each with the splits on which a method may tune."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parabench.contracts.clip import Clip
from parabench.contracts.dealing import deal_speakers, repeats_needed
from parabench.util.errors import ParabenchError, listing


@dataclass(frozen=True)
class Split:
    """Rows to fit on, and rows to judge that fit on."""

    train: np.ndarray
    dev: np.ndarray
    repeat: int = 0
    """Within one repeat, no row is on the dev side twice."""


@dataclass(frozen=True)
class Fold:
    name: str
    train: np.ndarray
    test: np.ndarray
    tuning: tuple[Split, ...]
    """Its rows count within `train`."""
    repeat: int = 0
    """Which deal of the speakers it belongs to. Within one deal, no clip is tested twice."""


def _count_speakers(clips: Sequence[Clip], least: int, purpose: str) -> int:
    unknown = [clip.name for clip in clips if clip.speaker is None]
    if unknown:
        raise ParabenchError(f"{purpose} needs the speaker of every clip. These have none:{listing(unknown)}")
    count = len({clip.speaker for clip in clips})
    if count < least:
        raise ParabenchError(f"{purpose} needs at least {least} speakers, and there are {count}.")
    return count


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """Tuning uses the training side's `dev` clips if there are any, or else folds of its speakers."""

    tuning_folds: int = 4
    tuning_repeats: int = 1

    def __post_init__(self) -> None:
        if self.tuning_folds < 2 or self.tuning_repeats < 1:
            raise ParabenchError(
                f"Tuning needs at least 2 folds and 1 repeat, not {self.tuning_folds} and {self.tuning_repeats}."
            )

    def test_sides(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        """For each fold's name, a mask of its test clips. All other clips are its training side."""
        raise NotImplementedError

    def folds(self, clips: Sequence[Clip]) -> list[Fold]:
        return [self.fold(name, clips, test) for name, test in self.test_sides(clips).items()]

    def fold(self, name: str, clips: Sequence[Clip], test: np.ndarray) -> Fold:
        train = np.flatnonzero(~test)
        return Fold(name, train, np.flatnonzero(test), self.tuning([clips[row] for row in train.tolist()], name))

    def tuning(self, clips: Sequence[Clip], fold: str) -> tuple[Split, ...]:
        folds = min(self.tuning_folds, _count_speakers(clips, 2, f"Tuning on the training side of fold {fold}"))
        deals = [deal_speakers(clips, folds, repeat) for repeat in range(self.tuning_repeats)]
        return tuple(
            Split(np.flatnonzero(deal != held_out), np.flatnonzero(deal == held_out), repeat)
            for repeat, deal in enumerate(deals)
            for held_out in range(folds)
        )


@dataclass(frozen=True)
class TrainTest(Protocol):
    """One fold, from each clip's `split`: tune on `dev`, refit on `train` and `dev`, score on `test`."""

    def test_sides(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        strays = [f"{clip.name}: {clip.split}" for clip in clips if clip.split not in ("train", "dev", "test")]
        if strays:
            raise ParabenchError(f"A clip's split is train, dev or test. These are not:{listing(strays)}")
        if not any(clip.split == "train" for clip in clips):
            raise ParabenchError("No clip is in the train split.")
        return {"test": np.array([clip.split == "test" for clip in clips])}

    def tuning(self, clips: Sequence[Clip], fold: str) -> tuple[Split, ...]:
        dev = np.array([clip.split == "dev" for clip in clips])
        return (Split(np.flatnonzero(~dev), np.flatnonzero(dev)),) if dev.any() else super().tuning(clips, fold)


@dataclass(frozen=True)
class FixedFolds(Protocol):
    """Each clip's `split` names the fold in which it is tested."""

    def test_sides(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        strays = [clip.name for clip in clips if not clip.split]
        if strays:
            raise ParabenchError(f"These clips are in no fold:{listing(strays)}")
        sides = _sides(np.array([clip.split for clip in clips]))
        if len(sides) < 2:
            raise ParabenchError(f"All clips are in fold {clips[0].split}, which leaves none to train on.")
        return sides


@dataclass(frozen=True)
class SpeakerFolds(Protocol):
    """Cross-validation over `count` folds of whole speakers, dealt `repeats` times."""

    count: int = 5
    repeats: int | None = None
    """The score is the mean over this many deals. By default a small corpus gets many, and a large one gets one."""
    deal: int = 0
    """The deal that `test_sides` gives."""

    def folds(self, clips: Sequence[Clip]) -> list[Fold]:
        deals: dict[frozenset[bytes], dict[str, np.ndarray]] = {}
        for repeat in range(self.repeats or repeats_needed(clips)):
            sides = replace(self, deal=repeat).test_sides(clips)
            # Very few speakers can be dealt in only a few ways, and the same deal again would add nothing.
            deals.setdefault(frozenset(test.tobytes() for test in sides.values()), sides)
        return [
            replace(self.fold(name, clips, test), repeat=repeat)
            for repeat, sides in enumerate(deals.values())
            for name, test in sides.items()
        ]

    def test_sides(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        if self.count < 2:
            raise ParabenchError(f"Cross-validation needs at least 2 folds, not {self.count}.")
        _count_speakers(clips, self.count, f"Splitting into {self.count} folds by speaker")
        return _sides(deal_speakers(clips, self.count, self.deal) + 1)


@dataclass(frozen=True)
class LeaveOneSpeakerOut(Protocol):
    """One fold per speaker. Folds are numbered, so that their names give no speaker away."""

    def test_sides(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        _count_speakers(clips, 3, "Leaving one speaker out")
        return _sides(np.unique([str(clip.speaker) for clip in clips], return_inverse=True)[1] + 1)


def _sides(fold_of_clip: np.ndarray) -> dict[str, np.ndarray]:
    names = sorted(np.unique(fold_of_clip), key=lambda name: (len(str(name)), name))
    return {str(name): fold_of_clip == name for name in names}
