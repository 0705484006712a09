"""Generated sounds, and a tiny task made of them, for checking plugins."""

from pathlib import Path

import numpy as np
lazy import soundfile

from parabench.audio.decoding import SAMPLE_RATE, SHORTEST
from parabench.contracts.clip import Clip
from parabench.contracts.protocols import TrainTest
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard

PITCHES = {"low": 110.0, "middle": 170.0, "high": 260.0}
_SPLITS = ("train", "train", "train", "dev", "dev", "test")


def hum(hertz: float, seconds: float, seed: int, level: float = 0.2) -> np.ndarray:
    """A few harmonics that swell and fade, in a little noise."""
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tone = sum(np.sin(2 * np.pi * hertz * harmonic * time) / harmonic for harmonic in range(1, 9))
    noise = np.random.default_rng(seed).normal(0, 0.05, len(time))
    return (level * (tone * (0.6 + 0.4 * np.sin(9 * time + seed)) + noise)).astype(np.float32)


def awkward_sounds() -> dict[str, np.ndarray]:
    """Longest first. The short one is padded as every clip is."""
    return {
        "a silent clip": np.zeros(SAMPLE_RATE // 2, np.float32),
        "a 10 ms clip": np.pad(hum(200, 0.01, 0), (0, SHORTEST - SAMPLE_RATE // 100)),
    }


def write_hums(folder: Path) -> list[Clip]:
    """Six speakers hum each pitch twice, in files named SPEAKER_PITCH_TAKE.wav."""
    clips: list[Clip] = []
    for speaker, split in enumerate(_SPLITS):
        for label, hertz in PITCHES.items():
            for take in (1, 2):
                waveform = hum(hertz * (1 + speaker / 50), 0.3 + 0.2 * take, seed=len(clips), level=0.1 * take)
                path = _write(folder / f"s{speaker}_{label}_{take}.wav", waveform)
                clips.append(Clip(path.name, path, label, f"s{speaker}", split))
    return clips


def _write(path: Path, waveform: np.ndarray) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, waveform, SAMPLE_RATE)
    return path


class Hums(Task):
    """Hummed pitches as classes or as values. The awkward sounds are on both the training and the test side."""

    name = "probe"
    card = TaskCard(title="Hums", classes=tuple(PITCHES), synthetic=True)
    regression: bool = False

    def read(self, root: Path) -> Corpus:
        clips = write_hums(root)
        for speaker, split, gain in (("s0", "train", 0.5), ("s5", "test", 1.0)):
            for name, waveform in awkward_sounds().items():
                path = _write(root / f"{speaker} {name}.wav", gain * waveform)
                clips.append(Clip(path.name, path, "middle", speaker, split))
        if not self.regression:
            return Corpus(clips, TrainTest())
        valued = [Clip(c.name, c.path, PITCHES[str(c.label)], c.speaker, c.split) for c in clips]
        return Corpus(valued, TrainTest(), card=TaskCard(title="Hums", metric="rmse", synthetic=True))
