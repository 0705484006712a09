"""Write and load small corpora as a user's own."""

import csv
from pathlib import Path

import pytest

import parabench as pb
from parabench.corpus.loading import load_dataset, load_unsplit
from parabench.corpus.task_lookup import find_task


def write(rows, path="corpus/labels.csv", delimiter=","):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(source, data=None, target="pitch", **options):
    """The dataset of some rows, or of a file or folder."""
    return load_dataset(find_task(write(source) if isinstance(source, list) else source, target, options), data)


def heard(source, target="pitch", **options):
    """What a run would learn from: each clip's audio, label, speaker and split."""
    dataset = load_unsplit(find_task(write(source) if isinstance(source, list) else source, target, options), None)
    clips = zip(dataset.facts, dataset.clips, strict=True)
    return [(facts.content, clip.label, clip.speaker, clip.split) for facts, clip in clips]


def refusal(source, **options):
    with pytest.raises(pb.ParabenchError) as caught:
        load(source, **options)
    return caught.value


def mended(error):
    """The options that an error's fix sets."""
    pairs = zip(error.fix[::2], error.fix[1::2], strict=True)
    return dict(value.split("=", 1) if flag == "--task-set" else (flag[2:], value) for flag, value in pairs)


def column(rows, name, value):
    return [{**row, name: value(number, row)} for number, row in enumerate(rows)]


def renamed(rows, **names):
    return [{names.get(name, name): cell for name, cell in row.items()} for row in rows]


def without(rows, *names):
    return [{name: cell for name, cell in row.items() if name not in names} for row in rows]


def divided(rows, splits, name="split"):
    """Speakers s0 to s2 get the first of four splits, and the others one each."""
    return column(rows, name, lambda _, row: splits.split()[max(0, int(row["speaker"][1:]) - 2)])


def remarks(dataset):
    return "\n".join(f"{note.text} {', '.join(note.names)}" for note in dataset.notes)
