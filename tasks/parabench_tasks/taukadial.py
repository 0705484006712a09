"""TAUKADIAL, the Interspeech 2024 challenge on mild cognitive impairment."""

from collections import defaultdict
from pathlib import Path
from typing import ClassVar, Literal

import parabench as pb
from parabench_tasks import label_files, metadata
from parabench_tasks.label_files import FileOption
from parabench_tasks.quoted import quoted

# The files are spelt without the second A.
NAME = r"taukdial-\d+-[1-3]"
CHALLENGE = "Luz et al., Connected Speech-Based Cognitive Assessment in Chinese and English"
FUSION = (
    "Gosztolya & Tóth, Combining Acoustic Feature Sets for Detecting Mild Cognitive Impairment "
    "in the Interspeech'24 TAUKADIAL Challenge"
)
PER_RECORDING = "Scored per recording, so compare it with a result's per-recording score."
METADATA = ("age", "sex", "language", "mmse", "dx")
LAYOUT = """\
TAUKADIAL-24/train/taukdial-NNN-K.wav    387 recordings; NNN is the subject, K the picture
TAUKADIAL-24/train/groundtruth.csv       tkdname,age,sex,mmse,dx
TAUKADIAL-24/test/taukdial-NNN-K.wav     120 recordings
testgroundtruth.csv                      the test labels; without it a run has no score
meta_test.csv                            the test subjects' age and sex, if you have it"""


class Taukadial(pb.Task):
    name = "taukadial"
    folder = "taukadial"
    card = pb.TaskCard(
        title="TAUKADIAL diagnosis",
        description="Mild cognitive impairment, from three picture descriptions a subject; Interspeech 2024.",
        classes=("NC", "MCI"),
        positive_class="MCI",
        unit="speaker",
        labels_vary_within_speaker=False,
        public_columns=("subject", "picture"),
        prompt_column="picture",
        protocol_notes="The train and test split and the metric are the challenge's. parabench scores subjects, "
        "as Gosztolya & Tóth do, where the organisers score recordings. It tunes on its own deal of 5 × 20 folds "
        "of subjects.",
        owners_splits=True,
        licence="DementiaBank membership; no redistribution",
        citation=CHALLENGE,
        obtain="Apply for DementiaBank membership, then download both TAUKADIAL-24 archives and testgroundtruth.csv.",
        layout=LAYOUT,
        tried_on_corpus=False,
        expected=pb.Expected(
            clips=507,
            speakers=169,
            splits={"train": 387, "test": 120},
            classes={"NC": 165, "MCI": 222},
            classes_in=("train",),
        ),
        published=(
            *quoted(CHALLENGE, PER_RECORDING, {"Challenge baseline": 59.2}, "clip"),
            *quoted(
                FUSION,
                "Scored per subject. Tuned for the F1 of the MCI class instead of UAR, on other folds.",
                {
                    "compare": 44.4,
                    "conv": 47.2,
                    "conv + compare": 49.4,
                    "conv + hidden": 49.4,
                    "conv + compare + hidden": 44.1,
                },
                "speaker",
            ),
        ),
    )
    column: ClassVar[str] = "dx"
    challenge_task: ClassVar[int] = 1

    label_file: FileOption | None = pb.option(None, "The training labels. By default groundtruth.csv.")
    test_labels: FileOption | None = pb.option(None, "The test labels. By default testgroundtruth.csv, if it is there.")
    label_column: str | None = pb.option(None, "The label column of test_labels, if it is not dx or mmse.")
    unit: Literal["speaker", "clip"] = pb.option("speaker", "Tune, score and submit per subject, or per recording.")
    tuning_folds: int = pb.option(20, "Folds of the training subjects to tune on.", ge=2)
    tuning_repeats: int = pb.option(5, "How often those folds are dealt anew.", ge=1)
    attempt: int = pb.option(1, "Which of the challenge's five attempts the submission file is named as.", ge=1, le=5)

    def read(self, root: Path) -> pb.Corpus:
        files = pb.find_audio(root, NAME)
        training_path = label_files.label_file(root, "groundtruth.csv", self.label_file)
        training = self._labels(training_path, self.column)
        test_path = self.test_labels and label_files.given_path(root, self.test_labels)
        test_path = test_path or pb.find_file(root, "testgroundtruth.csv")
        test = self._labels(test_path, self.label_column or self.column) if test_path else {}
        if both := sorted(training.keys() & test.keys()):
            raise pb.ParabenchError(f"These clips have both a training and a test label:{pb.listing(both)}")
        label_files.require_audio(root, files, [*training, *test])
        about, notes = self._metadata([training_path, test_path, pb.find_file(root, "meta_test.csv")])
        labels, clips = training | test, []
        for stem, path in files.items():
            _, subject, picture = stem.split("-")
            split = "train" if stem in training or (path.parent.name == "train" and stem not in test) else "test"
            # Subjects' numbers may follow site or diagnosis.
            columns = {"subject": pb.digest("subject", subject)[:12], "picture": picture, **about[stem]}
            clips.append(pb.Clip(path.name, path, labels.get(stem), subject, split, columns=columns))
        protocol = pb.TrainTest(tuning_folds=self.tuning_folds, tuning_repeats=self.tuning_repeats)
        return pb.Corpus(clips, protocol, notes, self._card())

    def _metadata(self, paths: list[Path | None]) -> tuple[dict[str, dict[str, str]], list[pb.Note]]:
        wanted = [name for name in METADATA if name != self.column]
        about: dict[str, dict[str, str]] = defaultdict(dict)
        notes = []
        for path in filter(None, paths):
            try:
                for stem, columns in metadata.by_clip(pb.read_table(path, ("tkdname",)), "tkdname", wanted).items():
                    about[stem] |= columns
            except pb.ParabenchError:
                notes.append(pb.Note(text="A table of age and sex cannot be read.", names=(path.name,)))
        return about, notes

    def _card(self) -> pb.TaskCard:
        rules = self.model_dump(include={"unit", "tuning_folds", "tuning_repeats"}, exclude_defaults=True)
        chosen = ", ".join(f"{key}={value}" for key, value in rules.items())
        card = label_files.reconstruction(self.card, f"the user chose {chosen}") if rules else self.card
        return card.model_copy(update={"unit": self.unit})

    def _labels(self, path: Path, column: str) -> dict[str, str | float | None]:
        table = pb.read_table(path, ("tkdname", column))
        cells = table.texts(column, "For the test labels, --task-set label_column=NAME names another.")
        values = label_files.spelt_as(self.card.classes, cells) if self.card.classes else table.numbers(column)
        return label_files.by_clip(table, table.texts("tkdname"), values, NAME)

    def write_submission(self, predictions: pb.Predictions, folder: Path) -> None:
        """One row per recording, each with its subject's fused decision unless recordings are the unit."""
        if predictions.clips:
            scored = predictions.by_speaker() if self.unit == "speaker" else predictions
            rows = zip(scored.clips, scored.decisions(), strict=True)
            lines = [f"{pb.without_audio_suffix(clip.name)}.wav;{decision}\n" for clip, decision in rows]
            name = f"taukadial_results_task{self.challenge_task}_attempt{self.attempt}.txt"
            with pb.atomic_write(folder / name) as file:
                file.write("".join([f"tkdname;{self.column}\n", *lines]).encode())


class TaukadialMmse(Taukadial):
    name = "taukadial-mmse"
    card = Taukadial.card.model_copy(
        update={
            "title": "TAUKADIAL MMSE",
            "description": "The MMSE score (regression), from three picture descriptions a subject; Interspeech 2024.",
            "metric": "rmse",
            "classes": (),
            "positive_class": "",
            "expected": Taukadial.card.expected.model_copy(update={"classes": {}, "classes_in": ()}),
            "published": (
                *quoted(CHALLENGE, PER_RECORDING, {"Challenge baseline": 2.89}, "clip"),
                *quoted(
                    FUSION,
                    "Scored per subject. Tuned on other folds; its pause model is not public.",
                    {
                        "pause": 2.608,
                        "hidden": 2.660,
                        "hidden + pause": 2.612,
                        "hidden + pause + compare": 2.702,
                        "all four sets": 2.683,
                    },
                    "speaker",
                ),
            ),
        }
    )
    column = "mmse"
    challenge_task = 2
