"""FAU Aibo, as in the Interspeech 2009 Emotion Challenge."""

from collections import Counter
from pathlib import Path
from typing import ClassVar

import parabench as pb
from parabench_tasks import label_files
from parabench_tasks.label_files import FileOption
from parabench_tasks.quoted import SECOND_HAND, aggregations, quoted

NAME = r"(Ohm|Mont)_\d+_\d+_\d+"
CHALLENGE = "Schuller, Steidl & Batliner, The INTERSPEECH 2009 Emotion Challenge"
PAPER_SPLIT = (7578, 2381)
"""Vetráb & Gosztolya's training and dev chunks. They do not name the children."""
LAYOUT = """\
wav/{Ohm,Mont}_NN_NNN_NN.wav
labels/IS2009EmotionChallenge/chunk_labels_5cl_corpus.txt    such as: Ohm_91_003_00 N 1
labels/IS2009EmotionChallenge/chunk_labels_2cl_corpus.txt"""


class Aibo(pb.Task):
    name = "aibo"
    folder = "aibo"
    card = pb.TaskCard(
        title="FAU Aibo, five classes",
        description="Children's spontaneous emotion: anger, emphatic, neutral, positive, rest; Interspeech 2009.",
        classes=("A", "E", "N", "P", "R"),
        protocol_notes="Train on the school Ohm and test on Mont, all chunks, as in the challenge. It has no dev "
        "set, so parabench tunes on the six Ohm children with the highest ids.",
        owners_splits=True,
        licence="By licence agreement with FAU Erlangen",
        citation=CHALLENGE,
        obtain="Apply to the Pattern Recognition Lab of FAU Erlangen for the FAU Aibo Emotion Corpus.",
        layout=LAYOUT,
        tried_on_corpus=False,
        expected=pb.Expected(
            clips=18_216,
            speakers=51,
            splits={"train": 9959, "test": 8257},
            classes={"A": 881, "E": 2093, "N": 5590, "P": 674, "R": 721},
            classes_in=("train",),
            hours=9.2,
            sample_rates=(16_000,),
        ),
        published=(
            *quoted(CHALLENGE, SECOND_HAND, {"Challenge baseline": 38.2}),
            *aggregations(
                "Standardised and downsampled. Its six dev children are not named, and may not be ours.",
                {"mean": 42.7, "std": 43.3, "p99": 42.9, "mean+p99+p75": 42.7, "all eleven": 44.0},
            ),
        ),
    )
    recommended = {"aggregation-svm": {"balance": "downsample"}}
    label_name: ClassVar[str] = "chunk_labels_5cl_corpus.txt"

    label_file: FileOption | None = pb.option(None, "The label file, if it has not the challenge's name.")
    dev_speakers: pb.CommaList[str] = pb.option((), "The children to tune on, like Ohm_01. By default the last six.")

    def read(self, root: Path) -> pb.Corpus:
        files = pb.find_audio(root, NAME)
        path = label_files.label_file(root, self.label_name, self.label_file)
        labels = label_files.read_classes(path, NAME, self.card.classes)
        label_files.require_audio(root, files, labels)
        # Children's numbers repeat across the schools.
        children = {stem: stem.rsplit("_", 2)[0] for stem in files}
        training = {child for child in children.values() if child.startswith("Ohm")}
        dev = label_files.dev_speakers(training, self.dev_speakers)
        splits = dict.fromkeys(training, "train") | dict.fromkeys(dev, "dev")
        clips = []
        for stem, child in children.items():
            columns = {"language": "de", "school": child.partition("_")[0]}
            split = splits.get(child, "test")
            clips.append(pb.Clip(files[stem].name, files[stem], labels.get(stem), child, split, columns=columns))
        card = label_files.reconstruction(self.card, "the user chose the dev children") if self.dev_speakers else None
        return pb.Corpus(clips, pb.TrainTest(), [_against_the_paper(clips)], card)


def _against_the_paper(clips: list[pb.Clip]) -> pb.Note:
    counts = Counter(clip.split for clip in clips)
    ours = f"The tuning split has {counts['train']:,} training and {counts['dev']:,} dev chunks"
    if (counts["train"], counts["dev"]) == PAPER_SPLIT:
        return pb.Note(text=f"{ours}, as Vetráb & Gosztolya's has.")
    theirs = " and ".join(f"{count:,}" for count in PAPER_SPLIT)
    return pb.Note(text=f"{ours}. Vetráb & Gosztolya's has {theirs}, so it is not the same split.")


class AiboTwoClasses(Aibo):
    name = "aibo-2"
    card = Aibo.card.model_copy(
        update={
            "title": "FAU Aibo, two classes",
            "description": "Children's spontaneous emotion: negative against idle; Interspeech 2009.",
            "classes": ("NEG", "IDL"),
            "expected": Aibo.card.expected.model_copy(update={"classes": {"NEG": 3358, "IDL": 6601}}),
            "published": quoted(CHALLENGE, SECOND_HAND, {"Challenge baseline": 67.7}),
        }
    )
    # NEG is not A plus E, so it has a file of its own.
    label_name = "chunk_labels_2cl_corpus.txt"
