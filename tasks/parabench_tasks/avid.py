"""AVID, the Aalto Vocal Intensity Database: its sentences, under three labellings."""

import filecmp
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import parabench as pb
from parabench_tasks import avid_energy, avid_quoted, avid_table, label_files
from parabench_tasks.label_files import FileOption

LEVELS = ("soft", "normal", "loud", "veryloud")
CUTS_DB = (79, 86, 93)
COPY_SUFFIX = " 2"
"""One name in the archive ends so, as macOS names a copy."""
NAME = rf"sp\d+_s[12]_sen\d+_({'|'.join(LEVELS)})({COPY_SUFFIX})?"
FOLDS = 5
KNOWN_GAP = "sp35_s1_sen4_loud"
"""The owners' table has no row for it, and no file may have this name."""

LAYOUT = """\
AVID/Repository 2/SENT/sp1_s1_sen1_soft.wav ...    speaker, session, sentence, level
AVID/Repository 2/Metadata_with_labels_SENT.csv    levels for avid-spl, and each speaker's sex
AVID/Calibration_tones/                            for avid-energy"""


class Avid(pb.Task):
    name = "avid"
    folder = "avid"
    card = pb.TaskCard(
        title="AVID, asked level",
        description="The vocal intensity that a speaker was asked for, with each clip's gain removed.",
        metric="accuracy",
        classes=LEVELS,
        normalise_amplitude=True,
        protocol_notes="Sentences only, five folds by speaker. The papers publish neither folds nor their "
        "normalisation: parabench deals speakers in turn by number, and scales each clip to a peak of 1.",
        restricted=False,
        licence="CC BY 4.0",
        citation="Alku et al., AVID: A speech database for machine learning studies on vocal intensity",
        obtain="It is open, and about 10 GB: run `parabench data fetch avid`.",
        url="https://zenodo.org/records/10524873",
        layout=LAYOUT,
        tried_on_corpus=False,
        expected=pb.Expected(
            clips=10_000, speakers=50, classes=dict.fromkeys(LEVELS, 2500), hours=4.43, sample_rates=(44_100, 16_000)
        ),
        published=avid_quoted.ASKED,
    )
    downloads = (pb.Download("https://zenodo.org/records/10524873/files/AVID.zip", 9_947_986_886),)
    measured: ClassVar[bool] = False
    """Whether the class is a measured level, so that the asked one is metadata."""

    folds: pb.CommaList[str] = pb.option((), "Each fold's speakers, like 1+2+3,4+5+6. By default dealt by number.")

    def read(self, root: Path) -> pb.Corpus:
        files, notes = _sentences(root)
        labels, label_notes = self.labelling(root, files)
        card = label_files.reconstruction(self.card, "the user chose the folds") if self.folds else self.card
        if KNOWN_GAP not in labels:
            files.pop(KNOWN_GAP, None)
            notes.append(pb.Note(text="The archive's one known gap is left out.", names=(KNOWN_GAP,)))
            classes = {level: count - (level == "loud") for level, count in card.expected.classes.items()}
            expected = card.expected.model_copy(update={"clips": 9999, "classes": classes})
            card = card.model_copy(update={"expected": expected})
        fold_of = self._folds({int(stem.partition("_")[0].removeprefix("sp")) for stem in files})
        try:
            table = self.table(root)
            about_speaker = avid_table.speaker_columns(table) if table else {}
        except pb.ParabenchError:
            about_speaker = {}
            notes.append(pb.Note(text=f"{avid_table.TABLE} cannot be read, so the speakers' sex is not known."))
        clips = []
        for stem, path in files.items():
            speaker, session, sentence, asked = stem.split("_")
            columns = {"language": "en", "session": session[1:], "sentence": sentence.removeprefix("sen")}
            columns |= about_speaker.get(speaker, {})
            if self.measured:
                columns["asked"] = asked
            fold = str(fold_of[int(speaker.removeprefix("sp"))])
            clips.append(pb.Clip(stem + path.suffix, path, labels.get(stem), speaker, fold, columns=columns))
        return pb.Corpus(clips, pb.FixedFolds(), notes + label_notes, card)

    def table(self, root: Path) -> Path | None:
        return pb.find_file(root, avid_table.TABLE)

    def labelling(self, root: Path, files: Mapping[str, Path]) -> tuple[dict[str, str], list[pb.Note]]:
        return {stem: stem.rpartition("_")[2] for stem in files}, []

    def _folds(self, speakers: set[int]) -> dict[int, int]:
        if not self.folds:
            return {speaker: (speaker - 1) % FOLDS + 1 for speaker in speakers}
        pairs = [(w.strip().removeprefix("sp"), n) for n, fold in enumerate(self.folds, 1) for w in fold.split("+")]
        fold_of = {int(word): fold for word, fold in pairs if word.isdecimal()}
        if len(fold_of) < len(pairs) or fold_of.keys() != speakers:
            numbers = " ".join(map(str, sorted(speakers)))
            raise pb.ParabenchError(f"folds is written like 1+2+3,4+5+6, with each of these speakers once: {numbers}.")
        return fold_of


def _sentences(root: Path) -> tuple[dict[str, Path], list[pb.Note]]:
    files = pb.find_audio(root, NAME)
    used, spare = [], []
    for stem in sorted(stem for stem in files if stem.endswith(COPY_SUFFIX)):
        path = files.pop(stem)
        meant = _meant_name(path, files)
        if meant:
            files[meant] = path
            used.append(f"{stem} as {meant}")
        else:
            spare.append(stem)
    findings = {
        "Files named like copies stand in for takes that have no file.": used,
        "Copies beside a file of the plain name are left out.": spare,
    }
    return files, [pb.Note(text=text, names=tuple(names)) for text, names in findings.items() if names]


def _meant_name(copy: Path, files: Mapping[str, Path]) -> str | None:
    """A copy's plain name if that is free, or else that of the other session: a take saved under a name in use."""
    plain = copy.stem.removesuffix(COPY_SUFFIX)
    if plain not in files:
        return plain
    other_session = plain.replace("_s1_", "_s2_") if "_s1_" in plain else plain.replace("_s2_", "_s1_")
    if other_session in files or filecmp.cmp(copy, files[plain], shallow=False):
        return None
    return other_session


def _by_level(levels: Mapping[str, float]) -> dict[str, str]:
    """A level on a cut belongs to the louder class."""
    return {stem: LEVELS[bisect_right(CUTS_DB, level)] for stem, level in levels.items()}


def _measured_card(title: str, description: str, rule: str, published: tuple[pb.Quoted, ...]) -> pb.TaskCard:
    return Avid.card.model_copy(
        update={
            "title": title,
            "description": description,
            "protocol_notes": f"{Avid.card.protocol_notes} {rule}",
            "expected": Avid.card.expected.model_copy(update={"classes": {}}),
            "published": published,
        }
    )


class AvidSpl(Avid):
    name = "avid-spl"
    card = _measured_card(
        "AVID, measured level",
        "The measured sound pressure level, cut at 79, 86 and 93 dB, with each clip's gain removed.",
        "The level is the table's mean Z-weighted, fast SPL. The clip without a row is left out, "
        "and the clip with two takes their mean.",
        avid_quoted.MEASURED,
    )
    measured = True

    label_file: FileOption | None = pb.option(None, "The owners' table. By default Metadata_with_labels_SENT.csv.")
    spl_column: str | None = pb.option(None, "Its column of levels. By default the mean Z-weighted, fast one.")

    def table(self, root: Path) -> Path:
        return label_files.label_file(root, avid_table.TABLE, self.label_file)

    def labelling(self, root: Path, files: Mapping[str, Path]) -> tuple[dict[str, str], list[pb.Note]]:
        path = self.table(root)
        rows = avid_table.table_levels(path, self.spl_column)
        listed = {stem for stem in rows if not stem.endswith(COPY_SUFFIX)}
        label_files.require_audio(root, files, listed - {KNOWN_GAP})
        # A file that is read under another name may have its row under either.
        found = {
            stem: rows.get(file.stem, rows.get(stem, rows.get(stem + COPY_SUFFIX))) for stem, file in files.items()
        }
        levels = {stem: level for stem, level in found.items() if level is not None}
        if unlisted := sorted(files.keys() - levels.keys() - {KNOWN_GAP}):
            raise pb.ParabenchError(f"{path} has no row for these clips:{pb.listing(unlisted)}")
        return _by_level(levels), []


class AvidEnergy(Avid):
    name = "avid-energy"
    card = _measured_card(
        "AVID, energy level",
        "Each clip's energy against the calibration tone, cut at 79, 86 and 93 dB, with its gain removed.",
        "The level is 94 + 10 log10 of the clip's energy over that of its speaker's whole calibration tone.",
        avid_quoted.ENERGY,
    )
    measured = True

    calibration: FileOption | None = pb.option(None, "One calibration tone, or a folder with one per speaker.")

    def labelling(self, root: Path, files: Mapping[str, Path]) -> tuple[dict[str, str], list[pb.Note]]:
        levels, notes = avid_energy.energy_levels(root, files, self.calibration)
        return _by_level(levels), notes
