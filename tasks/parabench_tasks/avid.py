"""AVID, the Aalto Vocal Intensity Database: its sentences, under three labellings."""

from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path

import parabench as pb
from parabench_tasks import avid_levels, label_files
from parabench_tasks.avid_levels import COPY_SUFFIX
from parabench_tasks.label_files import FileOption
from parabench_tasks.quoted import quoted

LEVELS = ("soft", "normal", "loud", "veryloud")
CUTS_DB = (79, 86, 93)
NAME = rf"sp\d+_s[12]_sen\d+_({'|'.join(LEVELS)})({COPY_SUFFIX})?"
FOLDS = 5
KNOWN_GAP = "sp35_s1_sen4_loud"
"""The owners' table has no row for it, and the archive may have no file."""

THESIS = "He, Classification of Vocal Intensity Categories using ResNet"
OTHER_FOLDS = "The mean of five folds whose speakers are not published."
THESIS_CAVEAT = f"{OTHER_FOLDS} It describes no amplitude normalisation, and chose the epoch on the test folds."


def _baselines(spectra: tuple[float, ...], models: tuple[float, ...], doubt: str = "") -> tuple[pb.Quoted, ...]:
    return (
        *quoted(
            "Kodali, Kadiri & Alku, Classification of Vocal Intensity Category from Speech using the Wav2vec2 "
            "and Whisper Embeddings",
            f"{OTHER_FOLDS} As tabulated by He.",
            dict(zip(("Spectrogram, SVM", "Mel spectrogram, SVM", "MFCC, SVM"), spectra, strict=True)),
        ),
        *quoted(
            "Kodali, Kadiri & Alku, Fine-tuning of Pre-trained Models for Classification of Vocal Intensity "
            "Category from Speech Signals",
            f"Fine-tuned. {OTHER_FOLDS} As tabulated by He{doubt}.",
            dict(zip(("wav2vec2 base, SVM", "wav2vec2 large, SVM", "HuBERT, SVM", "AST, SVM"), models, strict=True)),
        ),
    )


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
        expected=pb.Expected(
            clips=10_000, speakers=50, classes=dict.fromkeys(LEVELS, 2500), hours=4.43, sample_rates=(44_100, 16_000)
        ),
        published=(
            *_baselines((66.08, 65.41, 63.19), (68.10, 69.90, 69.7, 68.10), ", whose AST figure may be a copying slip"),
            *quoted(THESIS, THESIS_CAVEAT, {"ResNet34": 71.17, "ResNet101": 72.17}),
        ),
    )
    downloads = (pb.Download("https://zenodo.org/records/10524873/files/AVID.zip", 9_900_000_000),)

    folds: pb.CommaList[str] = pb.option((), "Each fold's speakers, like 1+2+3,4+5+6. By default dealt by number.")

    def read(self, root: Path) -> pb.Corpus:
        files, notes = _sentences(root)
        labels = self.labelling(root, files)
        card = label_files.reconstruction(self.card, "the user chose the folds") if self.folds else self.card
        if KNOWN_GAP not in labels:
            files.pop(KNOWN_GAP, None)
            notes.append(pb.Note(text="The archive's one known gap is left out.", names=(KNOWN_GAP,)))
            classes = {level: count - (level == "loud") for level, count in card.expected.classes.items()}
            expected = card.expected.model_copy(update={"clips": 9999, "classes": classes})
            card = card.model_copy(update={"expected": expected})
        speakers = {stem: int(stem.partition("_")[0].removeprefix("sp")) for stem in files}
        fold_of = self._folds(set(speakers.values()))
        clips = [
            pb.Clip(stem + path.suffix, path, labels.get(stem), f"sp{speakers[stem]}", str(fold_of[speakers[stem]]))
            for stem, path in files.items()
        ]
        return pb.Corpus(clips, pb.FixedFolds(), notes, card)

    def labelling(self, root: Path, files: Mapping[str, Path]) -> dict[str, str]:
        return {stem: stem.rpartition("_")[2] for stem in files}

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
    """The files by their plain name. A copy's name counts only where the plain one is absent."""
    found = pb.find_audio(root, NAME)
    copies = [stem for stem in found if stem.endswith(COPY_SUFFIX)]
    spare = tuple(stem for stem in copies if stem.removesuffix(COPY_SUFFIX) in found)
    findings = {
        "Copies beside a file of the plain name are left out.": spare,
        "Copies are read under their plain name, which no file has.": tuple(sorted({*copies} - {*spare})),
    }
    files = {stem.removesuffix(COPY_SUFFIX): path for stem, path in found.items() if stem not in spare}
    return files, [pb.Note(text=text, names=names) for text, names in findings.items() if names]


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
        _baselines((81.00, 68.65, 66.62), (78.98, 79.71, 81.27, 77.98)),
    )

    labels: FileOption | None = pb.option(None, "The owners' table. By default Metadata_with_labels_SENT.csv.")
    spl_column: str | None = pb.option(None, "Its column of levels. By default the mean Z-weighted, fast one.")

    def labelling(self, root: Path, files: Mapping[str, Path]) -> dict[str, str]:
        path = label_files.label_file(root, "Metadata_with_labels_SENT.csv", self.labels)
        levels = avid_levels.table_levels(path, self.spl_column)
        label_files.require_audio(root, files, levels.keys() - {KNOWN_GAP})
        if unlisted := sorted(files.keys() - levels.keys() - {KNOWN_GAP}):
            raise pb.ParabenchError(f"{path} has no row for these clips:{pb.listing(unlisted)}")
        return _by_level({stem: level for stem, level in levels.items() if stem in files})


class AvidEnergy(Avid):
    name = "avid-energy"
    card = _measured_card(
        "AVID, energy level",
        "Each clip's energy against the calibration tone, cut at 79, 86 and 93 dB, with its gain removed.",
        "The level is 94 + 10 log10 of the clip's energy over that of its speaker's whole calibration tone.",
        quoted(THESIS, THESIS_CAVEAT, {"ResNet34": 78.20, "ResNet101": 78.13}),
    )

    calibration: FileOption | None = pb.option(None, "One calibration tone, or a folder with one per speaker.")

    def labelling(self, root: Path, files: Mapping[str, Path]) -> dict[str, str]:
        return _by_level(avid_levels.energy_levels(root, files, self.calibration))
