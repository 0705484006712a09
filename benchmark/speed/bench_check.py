"""`parabench data check` on 100,000 clips: is it linear, and under 2 GB? And how soon is a wrong folder refused?"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import Bench, Comparison
from scipy.io import wavfile

import parabench as pb

CLIPS_A_SPEAKER = 100
SAMPLES = pb.SAMPLE_RATE // 2
_REFUSE = """
import sys, parabench as pb
assert "are missing" in pb.check_data(sys.argv[1], target="label").problem
"""
_READ = "import sys, parabench as pb; pb.read_table(sys.argv[1])"


def _write_corpus(folder: Path, clips: int) -> Path:
    """Half a second of noise for each clip, under an envelope of its own, so that no two are copies."""
    random, rows = np.random.default_rng(0), ["file,speaker,label,sex,age,text"]
    for number in range(clips):
        speaker = number // CLIPS_A_SPEAKER
        envelope = np.repeat(random.uniform(0.01, 0.2, 10), SAMPLES // 10)
        (folder / str(speaker)).mkdir(exist_ok=True)
        samples = (2**15 * envelope * random.normal(size=SAMPLES)).clip(-(2**15), 2**15 - 1).astype(np.int16)
        # soundfile waits for the disk after each file.
        wavfile.write(folder / f"{speaker}/{number}.wav", pb.SAMPLE_RATE, samples)
        rows.append(f"{speaker}/{number}.wav,s{speaker},{'abcd'[number % 4]},{'FM'[speaker % 2]},40,sentence {number}")
    (folder / "table.csv").write_text("\n".join(rows) + "\n")
    return folder / "table.csv"


def compare(bench: Bench, clips: int = 100_000, missing: int = 1_999_999) -> Iterator[Comparison]:
    small, large = (
        bench.parabench("data", "check", _write_corpus(bench.folder(), count), "--target", "label", "--json")
        for count in (clips // 10, clips)
    )
    yield Comparison(
        f"Checking {large.json()['counts'][0]['found']:,} clips of 0.5 s",
        large.seconds,
        10 * small.seconds,
        "ten times a tenth of them",
        "1 or more, under 2 GB",
        remark=f"{large.peak_gb:.2f} GB, against {small.peak_gb:.2f} GB",
    )

    table = bench.folder() / "table.csv"
    rows = (f"wav/{number}.wav,s{number // CLIPS_A_SPEAKER},{'ab'[number % 2]}\n" for number in range(missing))
    table.write_text("file,speaker,label\n" + "".join(rows))
    refusal, reading = (bench.process(sys.executable, "-c", script, table) for script in (_REFUSE, _READ))
    yield Comparison(
        f"Refusing a table of {missing:,} missing files",
        refusal.seconds,
        reading.seconds,
        "only reading the table",
        "0.5 or more",
        remark=f"{refusal.peak_gb:.2f} GB",
    )
