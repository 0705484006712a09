"""`aggregation-svm` from cached features at the sizes of URTIC and AIBO, against scikit-learn's grid.

The clips are tiny, and their features made up: correlated, and about as hard to classify as the corpora.
"""

import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from measure import Bench, Comparison, timed
from plain_recipe import tuned
from sklearn.metrics import balanced_accuracy_score

import parabench as pb

DIMENSIONS = 512
SPLITS = ("train", "dev", "test")


class Size(NamedTuple):
    clips: tuple[int, int, int]
    class_shares: tuple[float, ...]
    separation: float


SIZES = {
    "URTIC": Size((9_505, 9_596, 9_551), (0.9, 0.1), 0.065),
    "AIBO": Size((7_578, 2_381, 8_257), (0.56, 0.21, 0.09, 0.07, 0.07), 0.06),
}


@cache
def _world() -> tuple[np.ndarray, np.ndarray]:
    """The classes' centres, and a mixing matrix whose spectrum falls as real embeddings' does."""
    random = np.random.default_rng(0)
    falling = 1 / np.sqrt(np.arange(1, DIMENSIONS + 1))[:, None]
    return random.normal(size=(5, DIMENSIONS)) * 4 * falling.T**0.5, falling * random.normal(size=(DIMENSIONS,) * 2)


class MadeUp(pb.Extractor):
    name = "made-up"
    separation: float

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        centres, mixing = _world()
        noise = np.random.default_rng(zlib.crc32(waveform.tobytes())).normal(size=DIMENSIONS)
        return ((self.separation * centres[round(10 * waveform[0])] + noise) @ mixing).astype(np.float32)


def _write_table(folder: Path, size: Size) -> tuple[Path, np.ndarray, np.ndarray]:
    random, step = np.random.default_rng(0), 1600
    labels = random.choice(len(size.class_shares), sum(size.clips), p=size.class_shares)
    splits, samples = np.repeat(SPLITS, size.clips), random.normal(0, 0.1, (len(labels), step))
    samples[:, 0] = labels / 10
    rows = ["file,speaker,split,class"]
    for row, (split, label) in enumerate(zip(splits, labels, strict=True)):
        soundfile.write(folder / f"{row:05}.wav", samples[row], pb.SAMPLE_RATE)
        rows.append(f"{row:05}.wav,{split}{row % 25},{split},c{label}")
    (folder / "table.csv").write_text("\n".join(rows))
    return folder / "table.csv", labels, splits


def _downsampled(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels[rows])
    return np.concatenate([rows[labels[rows] == label][: counts.min()] for label in range(len(counts))])


def _compare(bench: Bench, name: str, size: Size) -> Comparison:
    table, labels, splits = _write_table(bench.folder(), size)
    extractor, options = MadeUp(separation=size.separation), {"balance": "downsample"}
    features = pb.extract(table, extractor, target="class").to_numpy()
    train, dev, test = (np.flatnonzero(splits == split) for split in SPLITS)

    def grid() -> np.ndarray:
        model = tuned(features, labels, _downsampled(train, labels), _downsampled(dev, labels), None)
        return model.predict_proba(features[test]).argmax(1)

    whole, result = timed(
        lambda: pb.run(
            table, "aggregation-svm", target="class", extractor=extractor, options=options, out=bench.folder()
        )
    )
    plain, predicted = timed(grid)
    assert result.provenance
    return Comparison(
        f"aggregation-svm at {name}'s size: one cached aggregation, downsampled",
        result.provenance.seconds["learning"],
        plain,
        "scikit-learn's grid",
        "10x",
        remark=f"UAR {result.score:.1f} against {100 * balanced_accuracy_score(labels[test], predicted):.1f}; "
        f"{whole:.1f} s with checking the corpus and scoring",
    )


def compare(bench: Bench) -> Iterator[Comparison]:
    return (_compare(bench, name, size) for name, size in SIZES.items())
