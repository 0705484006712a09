"""The frames of some clips, as a method reads them."""

from collections.abc import Iterator, Sequence

import numpy as np

_BATCH_VALUES = 1 << 24
"""A batch takes no more clips once it holds this many values, so that long clips come a few at a time."""


class Frames:
    """`frames[i]` is clip i's read-only (time, dimensions) array. It is read from the disk as it is used."""

    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self._clips = clips
        self.lengths = np.array([len(clip) for clip in clips], int)
        """The number of frames in each clip."""

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, row: int) -> np.ndarray:
        return self._clips[row]

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self._clips)

    @property
    def dimensions(self) -> int:
        return self._clips[0].shape[1]

    def padded(self, rows: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These clips as (clips, time, dimensions) float32, padded with zeros, and a mask of the real frames."""
        lengths = self.lengths[np.asarray(rows)]
        values = np.zeros((len(lengths), lengths.max(), self.dimensions), np.float32)
        for place, row in zip(values, rows, strict=True):
            place[: self.lengths[row]] = self._clips[row]
        return values, np.arange(lengths.max()) < lengths[:, None]

    def batches(self, size: int = 32) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each clip once, as (rows, values, mask). Clips of like length share a batch, so little is padding."""
        waiting = np.argsort(-self.lengths, kind="stable")
        while len(waiting):
            fitting = _BATCH_VALUES // (self.lengths[waiting[0]] * self.dimensions)
            rows, waiting = np.split(waiting, [max(1, min(size, fitting))])
            yield rows, *self.padded(rows)
