"""The owners' table of AVID's sentences: each clip's sound pressure level, and its speaker's sex and age."""

import re
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import parabench as pb
from parabench_tasks import label_files, metadata

TABLE = "Metadata_with_labels_SENT.csv"
DOUBLED_ROW = "sp35_s2_sen4_loud"
_COLUMNS = ("Filename", "Intensity_category_label")


def speaker_columns(path: Path) -> dict[str, Mapping[str, str]]:
    """By speaker, such as `sp1`, so that a clip without a row has them too."""
    by_clip = metadata.by_clip(pb.read_table(path, _COLUMNS), "Filename", ("sex", "age"))
    return {stem.partition("_")[0]: columns for stem, columns in by_clip.items()}


def table_levels(path: Path, column: str | None) -> dict[str, float]:
    """Each clip's level in dB. Of the clip that has two rows, their mean."""
    table = pb.read_table(path, _COLUMNS)
    column = column or _mean_zf_column(table)
    names, levels = table.texts("Filename"), table.numbers(column, "Name the column with --task-set spl_column=NAME.")
    table.refuse([row for row, level in enumerate(levels) if level is None], f"'{column}' is empty.", names)
    found: dict[str, set[float]] = {}
    for name, level in zip(names, levels, strict=True):
        found.setdefault(label_files.stem_of(name), set()).add(level or 0.0)
    unsure = {stem for stem, values in found.items() if len(values) > 1 and stem != DOUBLED_ROW}
    rows = [row for row, name in enumerate(names) if label_files.stem_of(name) in unsure]
    table.refuse(rows, "these rows disagree on one clip.", names)
    return {stem: fmean(values) for stem, values in found.items()}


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
