"""URTIC, the Cold sub-challenge of ComParE 2017."""

from pathlib import Path

import parabench as pb
from parabench_tasks import label_files
from parabench_tasks.label_files import FileOption
from parabench_tasks.quoted import SECOND_HAND, UNCHECKED, aggregations, quoted

NAME = r"(train|devel|test)_\d+"
SPLITS = {"train": "train", "devel": "dev", "test": "test"}
CHALLENGE = "Schuller et al., The INTERSPEECH 2017 Computational Paralinguistics Challenge: Addressee, Cold & Snoring"
LAYOUT = """\
Cold_dist/wav/{train,devel,test}_NNNN.wav
Cold_dist/lab/ComParE2017_Cold.tsv    a header, then: train_9901.wav<TAB>NC"""


class Urtic(pb.Task):
    name = "urtic"
    card = pb.TaskCard(
        title="URTIC",
        description="Whether a speaker has a cold; ComParE 2017.",
        classes=("C", "NC"),
        labels_vary_within_speaker=False,
        protocol="official",
        protocol_notes="Tune on devel, refit on train and devel, score on test. The corpus has no speaker ids.",
        owners_splits=True,
        licence="By agreement with the owners",
        citation=CHALLENGE,
        obtain="Ask the Institute of Safety Technology, University of Wuppertal, for the ComParE 2017 Cold package.",
        layout=LAYOUT,
        tried_on_corpus=False,
        expected=pb.Expected(
            clips=28_652,
            splits={"train": 9505, "dev": 9596, "test": 9551},
            classes={"C": 970 + 1011, "NC": 8535 + 8585},
            classes_in=("train", "dev"),
            hours=45,
            sample_rates=(16_000,),
        ),
        published=(
            *quoted(CHALLENGE, SECOND_HAND, {"Challenge baseline, fusion": 71.0}),
            *quoted(CHALLENGE, UNCHECKED, {"Challenge baseline, ComParE features": 70.2}),
            *aggregations(
                "Standardised, with the larger class downsampled.",
                {"mean": 63.1, "p75": 66.4, "p99": 66.2, "mean+p99+max": 64.8, "all eleven": 67.1},
            ),
        ),
    )
    recommended = {"aggregation-svm": {"balance": "downsample"}}

    label_file: FileOption | None = pb.option(None, "The label file. By default ComParE2017_Cold.tsv.")
    test_labels: FileOption | None = pb.option(None, "A table of test clips and their classes, if it came apart.")

    def read(self, root: Path) -> pb.Corpus:
        files = pb.find_audio(root, NAME)
        paths = [label_files.label_file(root, "ComParE2017_Cold.tsv", self.label_file)]
        if self.test_labels:
            paths.append(label_files.given_path(root, self.test_labels))
        labels = label_files.merged(label_files.read_classes(path, NAME, self.card.classes) for path in paths)
        label_files.require_audio(root, files, labels)
        # The audio lists the clips, since the table may have no test rows.
        clips = [
            pb.Clip(path.name, path, labels.get(stem), split=SPLITS[stem.partition("_")[0]], columns={"language": "de"})
            for stem, path in files.items()
        ]
        if not any(clip.split == "dev" for clip in clips):
            raise pb.ParabenchError(f"{root} has no devel clips. Without speaker ids, nothing else can be tuned on.")
        return pb.Corpus(clips, pb.TrainTest())
