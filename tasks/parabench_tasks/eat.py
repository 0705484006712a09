"""iHEARu-EAT, the Eating Condition sub-challenge of ComParE 2015."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import parabench as pb
from parabench_tasks import label_files
from parabench_tasks.label_files import FileOption
from parabench_tasks.quoted import UNCHECKED, aggregations, quoted

TRAIN_COUNTS = {
    "No_Food": 140,
    "Banana": 140,
    "Crisp": 140,
    "Nectarine": 133,
    "Haribo": 119,
    "Apple": 140,
    "Biscuit": 133,
}
FOODS = tuple(TRAIN_COUNTS)
NAME = r"(train|test)_\d+"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".lab", ".arff", ".xlsx")
LARGEST_LABEL_FILE = 2 << 20
"""Larger tables in the folder hold features."""
LAYOUT = """\
wav/train_0001.wav ... train_0945.wav    20 speakers
wav/test_0001.wav  ... test_0469.wav     10 speakers, without ids
a table of clip, class and speaker       such as: train_9001.wav,Crisp,Prob91"""

type Columns = tuple[pb.Table, list[str], list[str], list[str]]
"""A label file with its clip names, classes and speakers."""


class Eat(pb.Task):
    name = "eat"
    card = pb.TaskCard(
        title="iHEARu-EAT",
        description="Which of six foods, or none, a speaker is eating; ComParE 2015.",
        classes=FOODS,
        protocol_notes="The train and test split and UAR are the challenge's. The paper that tunes on six "
        "training speakers does not name them, so parabench takes the six highest ids.",
        owners_splits=True,
        licence="Research use, by agreement with the owners",
        citation="Hantke et al., I Hear You Eat and Speak",
        obtain="Ask the corpus's authors (TU Munich) for the ComParE 2015 Eating Condition package.",
        layout=LAYOUT,
        tried_on_corpus=False,
        expected=pb.Expected(
            clips=1414,
            speakers=20,
            speakers_in=("train",),
            splits={"train": 945, "test": 469},
            classes=TRAIN_COUNTS,
            classes_in=("train",),
            hours=2.9,
            sample_rates=(16_000,),
        ),
        published=(
            *quoted(
                "Schuller et al., The INTERSPEECH 2015 Computational Paralinguistics Challenge",
                UNCHECKED,
                {"Challenge baseline": 65.9},
            ),
            *quoted(
                "Milde & Biemann, Using Representation Learning and Out-of-domain Data "
                "for a Paralinguistic Speech Task",
                "A challenge entry, with its own tuning.",
                {"Representation learning with out-of-domain data": 75.85},
            ),
            *aggregations(
                "Standardised per speaker, which uses the whole test set. Its six dev speakers may not be ours.",
                {"mean": 83.7, "median": 82.6, "p75": 81.2, "mean+std+min+p25": 85.4, "all eleven": 85.0},
            ),
        ),
    )
    recommended = {"aggregation-svm": {"normalise": "speaker", "clustering": "glr"}}

    label_file: FileOption | None = pb.option(None, "The label file. By default it is found by what it holds.")
    columns: pb.CommaList[str] = pb.option((), "Its columns of clip, class and speaker, by name or number.")
    test_labels: FileOption | None = pb.option(None, "A table of test clips and their classes, if it came apart.")
    dev_speakers: pb.CommaList[str] = pb.option((), "The speakers to tune on. By default the six highest ids.")

    def read(self, root: Path) -> pb.Corpus:
        files, tables = pb.find_audio(root, NAME), self._tables(root)
        foods = [label_files.by_clip(t, names, label_files.spelt_as(FOODS, f), NAME) for t, names, f, _ in tables]
        if self.test_labels:
            foods.append(label_files.read_classes(label_files.given_path(root, self.test_labels), NAME, FOODS))
        labels = label_files.merged(foods)
        speakers = label_files.merged(
            label_files.by_clip(table, names, [_speaker(cell) for cell in ids], NAME) for table, names, _, ids in tables
        )
        label_files.require_audio(root, files, labels)
        training = [stem for stem in files if stem.startswith("train")]
        if unknown := [stem for stem in training if not speakers.get(stem)]:
            raise pb.ParabenchError(f"{tables[0][0].path} gives no speaker for these clips:{pb.listing(unknown)}")
        dev = label_files.dev_speakers((str(speakers[stem]) for stem in training), self.dev_speakers)
        clips = []
        for stem, path in files.items():
            split = "test" if stem.startswith("test") else "dev" if speakers[stem] in dev else "train"
            clips.append(
                pb.Clip(path.name, path, labels.get(stem), speakers.get(stem), split, columns={"language": "de"})
            )
        card = label_files.reconstruction(self.card, "the user chose the dev speakers") if self.dev_speakers else None
        return pb.Corpus(clips, pb.TrainTest(), card=card)

    def _tables(self, root: Path) -> list[Columns]:
        if self.columns and len(self.columns) != 3:
            raise pb.ParabenchError("Give three columns: --task-set columns=CLIP,CLASS,SPEAKER.")
        if self.label_file:
            path = label_files.given_path(root, self.label_file)
            tables, subject = list(self._columns_of(path)), f"{path} has no"
        else:
            tables, subject, unread = [], f"No table under {root} has", []
            for path in _small_tables(root):
                try:
                    tables += self._columns_of(path)
                except pb.ParabenchError as error:
                    unread.append(error)
            if unread and not tables:
                subject = f"Some tables could not be read:{pb.listing(unread, 5)}\n{subject}"
        if not tables:
            raise pb.ParabenchError(
                f"{subject} columns of clip names, the classes ({', '.join(FOODS)}) and speakers like Prob07. Name "
                "the file and its columns with --task-set label_file=FILE --task-set columns=CLIP,CLASS,SPEAKER."
            )
        return tables

    def _columns_of(self, path: Path) -> Iterator[Columns]:
        """Nothing for a table without speakers, so that a file of predictions is never taken for labels."""
        if self.columns:
            table = pb.read_table(path, self.columns, header=not all(map(str.isdecimal, self.columns)))
            names, foods, speakers = map(table.texts, self.columns)
            yield table, names, foods, speakers
            return
        table = pb.read_table(path, header=False)
        found = [label_files.column_like(table, like) for like in (NAME, label_files.class_pattern(FOODS), r"Prob\d+")]
        if found[0] and found[1] and found[2]:
            yield table, found[0], found[1], found[2]

    def write_submission(self, predictions: pb.Predictions, folder: Path) -> None:
        lines = [
            "@relation ComParE2015_Eating_Predictions",
            "@attribute name string",
            f"@attribute class {{ {', '.join(FOODS)} }}",
            *(f"@attribute score_{food} numeric" for food in FOODS),
            "@data",
        ]
        for clip, food, output in zip(predictions.clips, predictions.decisions(), predictions.outputs, strict=True):
            scores = dict(zip(predictions.classes, output.tolist(), strict=True))
            # A class that a partial copy lacks must not outscore the prediction.
            cells = (str(scores.get(each, min(0.0, *scores.values()))) for each in FOODS)
            lines.append(f"'{pb.without_audio_suffix(clip.name)}.wav',{food},{','.join(cells)}")
        with pb.atomic_write(folder / "ComParE2015_Eating_Predictions.arff") as file:
            file.write("\n".join([*lines, ""]).encode())


def _speaker(cell: str) -> str | None:
    return None if cell in label_files.WITHHELD else cell.capitalize()


def _small_tables(root: Path) -> Iterator[Path]:
    for folder, name in pb.walk(root):
        with suppress(OSError):
            if name.lower().endswith(TABLE_SUFFIXES) and Path(folder, name).stat().st_size <= LARGEST_LABEL_FILE:
                yield Path(folder, name)
