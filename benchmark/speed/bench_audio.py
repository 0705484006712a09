"""Segments of a long MP3, and the cost and reach of the search for near-copies."""

import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from measure import Bench, Comparison, timed

import parabench as pb
from parabench.audio.sketch import BITS, sketch
from parabench.corpus.audio_facts import sound_facts
from parabench.corpus.copies import copy_groups
from parabench.corpus.near_copies import near_copy_labels


def compare(bench: Bench) -> Iterator[Comparison]:
    paths = sorted((bench.corpora / "ravdess").rglob("*.flac"))
    decoding, waveforms = timed(lambda: [pb.read_waveform(path) for path in paths])
    yield _segments(bench.folder(), np.concatenate(waveforms)[: 3600 * pb.SAMPLE_RATE])
    yield _cost(paths, waveforms, decoding)
    yield _reach(bench.folder(), [*sorted((bench.corpora / "als").rglob("*.flac")), *paths[::10]])
    yield _growth()


def _segments(folder: Path, hour: np.ndarray) -> Comparison:
    starts = np.random.default_rng(0).uniform(0, len(hour) / pb.SAMPLE_RATE - 3, 500).tolist()
    with soundfile.SoundFile(folder / "hour.mp3", "w", pb.SAMPLE_RATE, 1) as file:
        for block in np.array_split(hour, 1000):
            file.write(block)
    ours, _ = timed(lambda: [pb.read_waveform(folder / "hour.mp3", start, start + 3) for start in starts])
    once, _ = timed(lambda: pb.read_waveform(folder / "hour.mp3"))
    return Comparison("500 segments of an hour of MP3", ours, once, "decoding it once", "over 0.3")


def _cost(paths: list[Path], waveforms: list[np.ndarray], decoding: float) -> Comparison:
    clips = [pb.Clip(path.name, path) for path in paths]
    sketching, _ = timed(lambda: [sketch(waveform, pb.SAMPLE_RATE) for waveform in waveforms])
    facts = sound_facts(clips)
    searching, groups = timed(lambda: copy_groups(clips, facts))
    warm, _ = timed(lambda: copy_groups(clips, facts))
    remark = f"{sum(group.kind == 'near-copy' for group in groups)} false alarms; {1000 * warm:.0f} ms when cached"
    return Comparison("Near-copies in RAVDESS", sketching + searching, decoding, "decoding it", "over 1", remark=remark)


def _reach(folder: Path, paths: list[Path]) -> Comparison:
    clips = [pb.Clip(str(path), path) for path in paths]
    for row, path in enumerate(paths):
        soundfile.write(copy := folder / f"{row}.mp3", pb.read_waveform(path, 0.05) / 2, pb.SAMPLE_RATE)
        clips.append(pb.Clip(copy.name, copy))
    groups = {group.rows for group in copy_groups(clips, sound_facts(clips))}
    found = sum((row, row + len(paths)) in groups for row in range(len(paths)))
    work = "Copies found: half gain, trimmed by 50 ms and as MP3, all at once"
    return Comparison(work, found, len(paths), "planted", "1", "clips", f"{len(groups) - found} other groups")


def _growth() -> Comparison:
    """Random sketches, of which 1% have a copy that differs in a fifth of its bits, as a poor copy does."""

    def search(count: int) -> tuple[float, float]:
        random, planted = np.random.default_rng(0), count // 100
        sketches = random.integers(0, 256, (count, BITS // 8), np.uint8)
        sketches[-planted:] = sketches[:planted] ^ np.packbits(random.random((planted, BITS)) < 0.2, axis=1)
        started = time.process_time()
        labels = near_copy_labels(sketches, np.arange(count), lambda one, other: other - one == count - planted)
        return time.process_time() - started, float(np.mean(labels[:planted] == labels[-planted:]))

    small, _ = search(10_000)
    tracemalloc.start()
    large, share = search(100_000)
    remark = f"CPU time; {share:.1%} found; peak of {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
    return Comparison("Searching 100,000 sketches", large, 10 * small, "10 times 10,000", "over 0.5", remark=remark)
