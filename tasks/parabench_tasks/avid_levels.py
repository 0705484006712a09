"""AVID's measured sound levels: from the owners' table, or from the audio and a calibration tone."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import parabench as pb
from parabench_tasks import label_files

COPY_SUFFIX = " 2"
"""One name in the archive ends so, as macOS names a copy."""
DOUBLED_ROW = "sp35_s2_sen4_loud"
CALIBRATION_DB = 94.0


def table_levels(path: Path, column: str | None) -> dict[str, float]:
    """Each clip's level in dB. Of the clip that has two rows, their mean."""
    table = pb.read_table(path, ("Filename", "Intensity_category_label"))
    column = column or _mean_zf_column(table)
    names, levels = table.texts("Filename"), table.numbers(column, "Name the column with --task-set spl_column=NAME.")
    table.refuse([row for row, level in enumerate(levels) if level is None], f"'{column}' is empty.", names)
    found: dict[str, set[float]] = {}
    for name, level in zip(names, levels, strict=True):
        found.setdefault(label_files.stem_of(name), set()).add(level or 0.0)
    unsure = {stem for stem, values in found.items() if len(values) > 1 and stem != DOUBLED_ROW}
    rows = [row for row, name in enumerate(names) if label_files.stem_of(name) in unsure]
    table.refuse(rows, "these rows disagree on one clip.", names)
    return {stem.removesuffix(COPY_SUFFIX): fmean(found[stem]) for stem in sorted(found, reverse=True)}


def _mean_zf_column(table: pb.Table) -> str:
    """The column of the mean Z-weighted level with fast time weighting. Its spelling is not known."""

    def weighting(name: str) -> str:
        return re.sub(r"spl|mean|level|weight(ed|ing)|db|^l|[^a-z]", "", name.lower()).replace("fast", "f")

    fitting = [name for name in table.header if "mean" in name.lower() and weighting(name) in ("zf", "fz")]
    if len(fitting) != 1:
        raise pb.ParabenchError(
            f"{table.path}: which column holds the mean Z-weighted, fast SPL? "
            f"Name it with --task-set spl_column=NAME. The columns are: {', '.join(table.header)}."
        )
    return fitting[0]


def energy_levels(root: Path, files: Mapping[str, Path], calibration: Path | None) -> dict[str, float]:
    """94 + 10 log10(E_clip / E_calibration). Unreadable clips are left for the audio check to name."""
    tones = _tones(root, calibration)
    tone_of = {take: _tone_of(take, tones) for take in sorted({_take(stem) for stem in files})}
    reference = {path: _energy(path) for path in set(tone_of.values())}
    if useless := sorted(path for path, energy in reference.items() if not energy > 0):
        raise pb.ParabenchError(f"These calibration tones are silent or unreadable:{pb.listing(useless)}")
    levels = {}
    with pb.progress("Measuring energy", len(files)) as advance:
        for stem, energy in zip(files, pb.thread_map(_energy, files.values()), strict=True):
            advance(1)
            if math.isfinite(energy):
                ratio = energy / reference[tone_of[_take(stem)]]
                levels[stem] = CALIBRATION_DB + 10 * math.log10(ratio) if ratio else -math.inf
    return levels


def _take(stem: str) -> tuple[int, ...]:
    """The speaker and the session."""
    return _numbers(stem)[:2]


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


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
    return paths


def _tone_of(take: tuple[int, ...], tones: list[Path]) -> Path:
    """The only tone, or the one whose name's numbers begin with the speaker and, if need be, the session."""
    for length in range(3):
        fitting = [path for path in tones if _numbers(path.stem)[:length] == take[:length]]
        if len(fitting) == 1:
            return fitting[0]
    raise pb.ParabenchError(
        f"Which calibration tone belongs to speaker {take[0]}, session {take[1]}? Give one file, or a folder "
        f"of files named like sp{take[0]}.wav, with --task-set calibration=PATH. Found:{pb.listing(tones, 5)}"
    )


def _energy(path: Path) -> float:
    """The sum of squared samples per unit of sample rate, so that rates compare. NaN if it is unreadable."""
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            # In AVID's stereo files the second channel is an electroglottogram.
            squares = (float((block[:, 0] ** 2).sum()) for block in file.blocks(1 << 20, always_2d=True))
            return sum(squares) / file.samplerate
    except OSError, soundfile.LibsndfileError:
        return math.nan
