"""The spectrogram extractor against librosa, and `spectrogram-svm` against a plain script at AVID's size."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from measure import Bench, Comparison, timed
from plain_spectrogram import log_mel

import parabench as pb
from parabench_methods.features.spectrogram import Spectrogram

SPEAKERS, FOLDS = 50, 5
C = 10


def write_stand_in(corpora: Path, folder: Path, clips: int, classes: int = 4) -> Path:
    """A table of 1 to 2 s excerpts of real speech. Their classes are made up: overlapping spectral tilts."""
    random, rows = np.random.default_rng(0), ["file,speaker,fold,effort"]
    for speaker, source in enumerate(sorted((corpora / "speechocean762" / "WAVE").iterdir())[:SPEAKERS]):
        speech = np.concatenate([*map(pb.read_waveform, sorted(source.iterdir()))])
        for take in range(clips // SPEAKERS):
            effort, length = take % classes, 320 * random.integers(50, 101)
            start = random.integers(len(speech) - length)
            octaves = np.log2(1 + np.fft.rfftfreq(length, 1 / pb.SAMPLE_RATE) / 500)
            tilt_db = 9 * (effort / (classes - 1) - 0.5) + random.normal(0, 0.5)
            waveform = np.fft.irfft(np.fft.rfft(speech[start : start + length]) * 10 ** (tilt_db * octaves / 20))
            name = f"{speaker}_{take}.wav"
            soundfile.write(folder / name, 0.5 * waveform / np.abs(waveform).max(), pb.SAMPLE_RATE)
            rows.append(f"{name},s{speaker},{speaker % FOLDS},level-{effort}")
    table = folder / "stand-in.csv"
    table.write_text("\n".join(rows) + "\n")
    return table


def _extraction(bench: Bench) -> Comparison:
    waveforms = [*map(pb.read_waveform, sorted((bench.corpora / "emodb" / "wav").iterdir()))]
    extract = Spectrogram(normalise=False).extract
    # This also keeps both sides' start-up out of the timing.
    difference = np.abs(extract(waveforms[0]) - log_mel(waveforms[0]).T).max()
    ours = min(timed(lambda: [*map(extract, waveforms)])[0] for _ in range(3))
    plain = min(timed(lambda: [*map(log_mel, waveforms)])[0] for _ in range(3))
    work = f"Mel spectrograms of {len(waveforms)} clips, one after the other"
    return Comparison(work, ours, plain, "librosa", "2x", remark=f"first clip within {difference:.1g} dB")


def compare(bench: Bench, clips: int = 10_000) -> Iterator[Comparison]:
    yield _extraction(bench)
    table = write_stand_in(bench.corpora, bench.folder(), clips)
    ours = bench.run(table, "spectrogram-svm", "--target", "effort", "--set", "input=mel", "--set", f"C={C}")
    plain = bench.process(sys.executable, Path(__file__).with_name("plain_spectrogram.py"), table, C)
    yield Comparison(
        f"spectrogram-svm, C={C}, {clips:,} stand-in clips, {FOLDS} folds, empty cache",
        ours.seconds,
        plain.seconds,
        "librosa + scikit-learn",
        "2x, under 4 GB",
        remark=f"UAR {ours.json()['score']:.1f} against {plain.json():.1f}; "
        f"{ours.peak_gb:.2f} GB against {plain.peak_gb:.2f} GB",
    )
