"""AVID's sound levels as He's thesis measures them: each clip's energy against a calibration tone."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean, median

lazy import soundfile

import parabench as pb
from parabench_tasks import label_files

CALIBRATION_DB = 94.0
_SPEAKER = re.compile(r"(?:sp|spk|speaker)[ _-]?(\d+)")
_SESSION = re.compile(r"(?<![a-z])(?:s|ses|sess|session)[ _-]?0?([12])(?!\d)")
_GAIN = re.compile(r"gain[ _=]*[+-]?\d+([.,]\d+)?|\d+([.,]\d+)?[ _]?db")

type Take = tuple[int, int]
"""A speaker and a session."""


def energy_levels(
    root: Path, files: Mapping[str, Path], calibration: Path | None
) -> tuple[dict[str, float], list[pb.Note]]:
    """94 + 10 log10(E_clip / E_calibration). Unreadable clips are left for the audio check to name."""
    tones = _tones(root, calibration)
    candidates = {take: _tones_of(take, tones) for take in sorted({_take(stem) for stem in files})}
    reference = {path: _decibels(path) for path in {path for paths in candidates.values() for path in paths}}
    if useless := sorted(path for path, level in reference.items() if not math.isfinite(level)):
        raise pb.ParabenchError(f"These calibration tones are silent or unreadable:{pb.listing(useless)}")
    energies = {}
    with pb.progress("Measuring energy", len(files)) as advance:
        for stem, energy in zip(files, pb.thread_map(_decibels, files.values()), strict=True):
            advance(1)
            if not math.isnan(energy):
                energies[stem] = energy
    tone_of = _likeliest_tones(candidates, reference, energies)
    levels = {stem: CALIBRATION_DB + energy - reference[tone_of[_take(stem)]] for stem, energy in energies.items()}
    guesses = [f"sp{take[0]}_s{take[1]}: {tone_of[take].name}" for take in tone_of if len(candidates[take]) > 1]
    text = "Of a speaker's several calibration tones, a session takes the one that gives it the most usual level."
    return levels, [pb.Note(text=text, names=tuple(guesses))] if guesses else []


def _take(stem: str) -> Take:
    speaker, session = re.findall(r"\d+", stem)[:2]
    return int(speaker), int(session)


def _tones(root: Path, given: Path | None) -> list[Path]:
    place = label_files.given_path(root, given) if given else root
    if place.is_file():
        return [place]
    paths = [Path(folder, name) for folder, name in pb.walk(place) if pb.without_audio_suffix(name) != name]
    paths = [path for path in paths if given or "calibration" in str(path.relative_to(root)).lower()]
    if not paths:
        raise pb.ParabenchError(
            f"There is no calibration tone under {place}. Name its file or folder with --task-set calibration=PATH."
        )
    return sorted(paths)


def _tones_of(take: Take, tones: list[Path]) -> list[Path]:
    """The only tone, or else the speaker's, narrowed to the session's if a name gives that."""
    if len(tones) == 1:
        return tones
    speaker, session = take
    own = [path for path in tones if _speaker_of(path) == speaker]
    if not own:
        raise pb.ParabenchError(
            f"Which calibration tone belongs to speaker {speaker}? Give one file, or a folder of files named "
            f"like sp{speaker}.wav, with --task-set calibration=PATH. Found:{pb.listing(tones, 5)}"
        )
    unmarked = [path for path in own if _session_of(path) is None]
    return [path for path in own if _session_of(path) == session] or unmarked or own


def _speaker_of(tone: Path) -> int | None:
    """The number after `sp`, or else the first that is not the gain."""
    name = tone.stem.lower()
    found = _SPEAKER.search(name) or re.search(r"(\d+)", _GAIN.sub("", name))
    return int(found[1]) if found else None


def _session_of(tone: Path) -> int | None:
    name = tone.stem.lower()
    found = _SESSION.search(name) or re.fullmatch(r"\D*\d+\D+([12])\D*", _GAIN.sub("", name))
    return int(found[1]) if found else None


def _likeliest_tones(
    candidates: Mapping[Take, list[Path]], reference: Mapping[Path, float], energies: Mapping[str, float]
) -> dict[Take, Path]:
    """All sessions have the same sentences at the same asked levels, so the wrong gain makes one stand out."""
    heard = defaultdict(list)
    for stem, energy in energies.items():
        heard[_take(stem)].append(energy)
    typical = {take: median(values) for take, values in heard.items()}
    levels = [typical[take] - fmean(reference[tone] for tone in candidates[take]) for take in typical]
    usual = median(levels) if levels else 0.0
    return {
        take: min(candidates[take], key=lambda tone: abs(energy - reference[tone] - usual))
        for take, energy in typical.items()
    }


def _decibels(path: Path) -> float:
    """Of the sum of squared samples per unit of sample rate, so that rates compare. NaN if it is unreadable."""
    try:
        with soundfile.SoundFile(path) as file:
            # In AVID's stereo files the second channel is an electroglottogram.
            squares = (float((block[:, 0] ** 2).sum()) for block in file.blocks(1 << 20, always_2d=True))
            energy = sum(squares) / file.samplerate
    except OSError, soundfile.LibsndfileError:
        return math.nan
    return 10 * math.log10(energy) if energy else -math.inf
