"""What `predict` is given, as clips: files, folders, tables and arrays, whole or in windows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import soundfile

from parabench.audio.decoding import SAMPLE_RATE, SHORTEST, Source
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip
from parabench.corpus.audio_facts import sound_facts
from parabench.util.errors import ParabenchError
from parabench.util.folders import walk
from parabench.util.threads import clip_map
lazy from parabench.readers.recordings import lists_recordings, read_recordings

type Recording = str | Path | np.ndarray | tuple[np.ndarray, int]
"""An audio file, a folder, a table of files or segments, an array of samples, or an array with its rate."""

MOST_WINDOWS = 1_000_000
_MOST_CHANNELS = 16
_SHORTEST_SECONDS = SHORTEST / SAMPLE_RATE
_INAUDIBLE_DB, _FAINT_DB = -70, -50
_STEADY_DB, _BACKGROUND_DB = 10, 20


def clips_of(audio: Recording | Iterable[Recording], rate: int | None, scratch: Path) -> list[Clip]:
    """Arrays are written to `scratch`, so that they take the same path as any other audio."""
    # Going through a dict or a DataFrame would give its keys, which are no paths.
    is_one = isinstance(audio, str | Path) or hasattr(audio, "keys") or _has_samples(audio)
    given: list[Any] = [audio] if is_one else list(audio)  # type: ignore[arg-type]
    clips: list[Clip] = []
    for number, recording in enumerate(given):
        if isinstance(recording, str | Path):
            clips += _clips_at(Path(recording))
        elif _has_samples(recording):
            samples, its_rate = recording if isinstance(recording, tuple) else (recording, rate)
            path = _write_array(np.asarray(samples), its_rate, scratch / f"array {number}.wav")
            clips.append(Clip(path.stem, path))
        else:
            raise ParabenchError(f"Audio is a path or a numpy array of samples, not a {type(recording).__name__}.")
    if not clips:
        raise ParabenchError("Give at least one audio file.")
    return clips


def _has_samples(audio: object) -> bool:
    """Whether it is an array or a tensor of numbers, perhaps with its rate."""
    if isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], int | float | np.number):
        audio = audio[0]
    return hasattr(audio, "__array__") and np.asarray(audio).dtype.kind in "fiu"


def _clips_at(path: Path) -> list[Clip]:
    if not path.is_dir():
        is_audio = without_audio_suffix(path.name) != path.name
        return read_recordings(path) if not is_audio and lists_recordings(path) else [Clip(str(path), path.absolute())]
    files = [Path(folder, name) for folder, name in walk(path) if without_audio_suffix(name) != name]
    if not files:
        raise ParabenchError(f"There is no audio file under {path.resolve()}.")
    return [Clip(str(file), file.absolute()) for file in files]


def _write_array(samples: np.ndarray, rate: float | None, path: Path) -> Path:
    if rate is None or not 1000 <= rate <= 1_000_000:
        raise ParabenchError(f"An array needs its sample rate in Hz, as in predict(samples, rate=16000), not {rate}.")
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and min(samples.shape) > _MOST_CHANNELS):
        raise ParabenchError(
            f"An array holds one recording, with up to {_MOST_CHANNELS} channels, and this has the shape "
            f"{samples.shape}. Give several recordings as a list of arrays."
        )
    if samples.dtype in (np.int16, np.int32):
        samples = samples.astype(np.float32) / -float(np.iinfo(samples.dtype).min)
    if samples.dtype.kind != "f":
        raise ParabenchError(f"Samples are floats between -1 and 1, int16 or int32, not {samples.dtype}.")
    # librosa and torch put the channels first, soundfile and scipy last.
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    soundfile.write(path, samples.astype(np.float32, copy=False), round(rate), "FLOAT", format="RF64")
    return path


def in_windows(clips: Sequence[Clip], window: float, hop: float | None) -> list[Clip]:
    """Windows of `window` seconds, one every `hop` seconds. The last one ends with its clip, and may be shorter."""
    hop = window if hop is None else hop
    if not (_SHORTEST_SECONDS <= window < math.inf and 0 < hop < math.inf):
        raise ParabenchError(
            f"A window lasts at least {_SHORTEST_SECONDS} s and a hop more than 0, not {window} and {hop}."
        )
    lengths = [fact.seconds for fact in sound_facts(clips)]
    if sum(lengths) / hop > MOST_WINDOWS:
        raise ParabenchError(f"A hop of {hop} s gives more than the limit of {MOST_WINDOWS:,} windows.")
    windows = []
    for clip, seconds in zip(clips, lengths, strict=True):
        origin, count = clip.start or 0.0, 1 + math.ceil(round(max(seconds - window, 0) / hop, 6))
        for start in (number * hop for number in range(count)):
            end = min(start + window, seconds)
            if not start or end - start >= _SHORTEST_SECONDS:
                windows.append(replace(clip, start=round(origin + start, 6), end=round(origin + end, 6)))
    return windows


def has_sound(sources: Sequence[Source]) -> np.ndarray:
    """A mask of the clips in which there is something to judge.

    The others are inaudible, or hold only a steady background: one that is faint, or far below the rest of its file.
    """
    quiet, loud = np.array(list(clip_map(_levels, sources))).T
    loudest_of_file: dict[Path, float] = {}
    for source, level in zip(sources, loud, strict=True):
        loudest_of_file[source.path] = max(level, loudest_of_file.get(source.path, level))
    background = np.maximum(_FAINT_DB, [loudest_of_file[source.path] - _BACKGROUND_DB for source in sources])
    return (loud > _INAUDIBLE_DB) & ((loud > background) | (loud - quiet > _STEADY_DB))


def _levels(source: Source) -> tuple[float, float]:
    """Of a quiet and of the loudest tenth of a second, in dB below full scale, as the file holds them."""
    waveform = replace(source, gain=1.0).load()
    frames = waveform[: len(waveform) // SHORTEST * SHORTEST].reshape(-1, SHORTEST)
    frames -= frames.mean(axis=1, keepdims=True)
    levels = 10 * np.log10(np.einsum("ij,ij->i", frames, frames) / SHORTEST + 1e-20)
    return float(np.percentile(levels, 10)), float(levels.max())
