"""The signal processing that parabench does itself, against librosa's: a new process, and a small corpus's audio.

Both sides are timed in CPU seconds. librosa's side runs once beforehand, so that numba's cache is filled.
"""

import sys
from collections.abc import Iterator

from measure import Bench, Comparison

CLIPS = 40
_PROGRAM = """
import sys, time
import numpy as np
import parabench as pb
from parabench_methods.encoders import mel
from parabench_methods.features import spectrogram, steady_voice
lazy import librosa

clips = [*map(pb.read_waveform, sys.argv[1:])]
started = time.process_time()
{work}
print(time.process_time() - started)
"""
_CEPSTRA = "for clip in clips: cepstra = np.resize(clip, (len(clip) // 320, 13)); "
WORKS = {
    "Mel filters": ("mel.htk_filters(1024, 128)", "librosa.filters.mel(sr=16000, n_fft=1024, htk=True)"),
    "Deltas": (
        _CEPSTRA + "spectrogram._deltas(cepstra)",
        _CEPSTRA + "[librosa.feature.delta(cepstra, order=order, axis=0) for order in (1, 2)]",
    ),
    "Pitch tracking": (
        "for clip in clips: [*map(steady_voice._voicing, spectrogram.centred_frames(clip, 1024, 512))]",
        "for clip in clips: librosa.yin(clip, fmin=60, fmax=500, sr=16000, frame_length=1024, hop_length=512)",
    ),
}


def compare(bench: Bench) -> Iterator[Comparison]:
    paths = sorted(bench.corpora.glob("emodb/wav/*.wav"))[:CLIPS]
    environment = {"NUMBA_CACHE_DIR": str(bench.folder())}

    def seconds(work: str) -> float:
        return bench.process(sys.executable, "-c", _PROGRAM.format(work=work), *paths, env=environment).json()

    for name, (ours, librosas) in WORKS.items():
        remark = f"librosa's first run took {seconds(librosas):.1f} s"
        yield Comparison(f"{name}, {CLIPS} clips", seconds(ours), seconds(librosas), "librosa", "", remark=remark)
