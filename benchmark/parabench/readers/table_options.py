"""The options of a user's own corpus."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from parabench.contracts.component import CommaList, option
from parabench.contracts.task import Task


class TableOptions(Task):
    # Results are published, and a path tells of its machine.
    table: Path = Field(exclude=True, description="The table, manifest or folder; on the command line, --task.")
    target: str = option("", "The label column; on the command line, --target.")
    pattern: str = option("", "Columns from each file's path, such as {emotion}/{speaker}_{take}.")
    kind: Literal["classification", "regression"] | None = option(None, "By default the labels tell.")
    unit: Literal["clip", "speaker"] = option("clip", "With speaker, each speaker's clips are fused and scored once.")
    folds: int = option(5, "Folds by speaker. Giving it sets aside a split or fold column.", ge=2)
    test_split: CommaList[str] = option((), "The splits to test on, such as Test1 or dev. By default all test splits.")
    speakers: Literal["column", "one-per-file"] = option("column", "one-per-file: no one speaks in two files.")
    file_column: str | None = option(None, "The column of audio paths, if it has none of the usual names.")
    speaker_column: CommaList[str] = option((), "The column of speaker ids, or several that together tell.")
    split_column: str | None = option(None, "The column that says train, dev or test.")
    fold_column: str | None = option(None, "The column that names each clip's test fold.")
    start_column: str | None = option(None, "The column of each clip's start in its file, or none to read none.")
    end_column: str | None = option(None, "The column of each clip's end in its file, or none.")
    duration_column: str | None = option(None, "The column of each clip's length from its start, or none.")
    times_per_second: float | None = option(None, "1000 if times are milliseconds; the sample rate if samples.", gt=0)
    channel_column: str | None = option(None, "The column that says which channel of the file is meant, or none.")
    first_channel: int = option(0, "The number of a file's first channel in that column.", ge=0, le=1)
    prompt_column: str | None = option(None, "A column that says which prompt a clip answers. Methods see it.")
    header: CommaList[str] = option((), "The names of the columns, for a table that has no header row.")
    sheet: str | None = option(None, "The sheet of a workbook. By default the one that has the columns.")
    tables: CommaList[str] = option((), "Of a folder's tables or Kaldi folders, those that make up the corpus.")
    normalise_amplitude: bool = option(False, "Scale each clip to a peak of 1.")
    restricted: bool = option(True, "Publish nothing per clip or per speaker.")
    task_name: str | None = option(None, "The task's name in results. By default CORPUS-TARGET.", min_length=1)
