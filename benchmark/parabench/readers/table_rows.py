"""Which rows of a user's table are kept, and the label and speaker of each."""

import shlex
from collections.abc import Sequence

from parabench.contracts.clip import Note
from parabench.contracts.metrics import METRICS
from parabench.readers.column_names import choose_file_column
from parabench.readers.columns import Columns
from parabench.readers.conditions import rows_where
from parabench.readers.pattern_proposal import propose
from parabench.readers.patterns import pattern_columns
from parabench.readers.table_labels import (
    class_names,
    holds_classes,
    labels_note,
    look_alikes,
    merge_spellings,
    without_withheld,
)
from parabench.readers.table_options import TableOptions
from parabench.readers.table_splits import split_kind
from parabench.readers.tables import MISSING_MARKS, Table
from parabench.util.errors import ParabenchError, task_set, unknown_name

_FITS = "fits_pattern"
"""A column for `where`, which says whether the pattern fits a row's file."""


def with_pattern(table: Table, options: TableOptions) -> Table:
    if not options.pattern:
        return table
    files = table.texts(choose_file_column(table, options))
    fields = pattern_columns(options.pattern, files)
    fits = [bool(cell) for cell in next(iter(fields.values()))]
    if not any(fits):
        raise propose(f"pattern={options.pattern} fits no path in {table.path}.", files, options.target)
    if not all(fits) or _FITS in options.where:
        fields[_FITS] = [str(fit).lower() for fit in fits]
    return table.with_columns(fields)


def selected_rows(table: Table, columns: Columns, options: TableOptions) -> tuple[Table, list[Note]]:
    """What `where` and `labels` keep. It comes first, so that a row that is left out cannot be a mistake."""
    notes: list[Note] = []
    if options.where:
        by_role = {
            role: table.texts(name) for role, name in columns.taken().items() if role not in table and name in table
        }
        rows, notes = rows_where(table.with_columns(by_role), options.where)
        table = table.keep(rows)
    if options.pattern and _FITS in table and columns.file:
        unfit = [row for row, cell in enumerate(table.texts(_FITS)) if cell == "false"]
        fix = _also_where(options, _FITS)
        problem = f"pattern={options.pattern} does not fit these files. To leave them out, add {shlex.join(fix)}."
        table.refuse(unfit, problem, table.texts(columns.file), fix)
    if options.labels and columns.target:
        splits = table.texts(columns.split) if columns.split else [""] * len(table.rows)
        sides = [split_kind(split) for split in splits]
        cells = without_withheld(table.texts(columns.target), sides)
        names = class_names(sorted(set(cells) - {""}), options.labels)
        kept = [cell in names or (not cell and side == "test") for cell, side in zip(cells, sides, strict=True)]
        notes.append(labels_note(options.labels, [cell for cell, keep in zip(cells, kept, strict=True) if not keep]))
        table = table.with_columns({columns.target: [names.get(cell, "") for cell in cells]})
        table = table.keep([row for row, keep in enumerate(kept) if keep])
    return table, notes


def _also_where(options: TableOptions, condition: str) -> tuple[str, ...]:
    return task_set(where=f"({options.where}) and {condition}" if options.where else condition)


def read_labels(
    table: Table, columns: Columns, options: TableOptions, splits: Sequence[str | None]
) -> tuple[Sequence[str | float | None], tuple[str, ...], list[Note]]:
    """Each row's label, and the classes, of which a target of values has none."""
    target = str(columns.target)
    written = table.texts(target)
    cells = without_withheld(written, splits if columns.split else [None] * len(written))
    if not any(cells):
        raise ParabenchError(f"{table.path}: the column '{target}' is empty.")
    labelled = Table(table.path, [target], [[cell] for cell in cells], table.lines)
    classifies = _classifies(labelled, target, options)
    lacking = [
        row
        for row, cell in enumerate(cells)
        if (not cell and not (columns.split and splits[row] == "test"))
        or (cell and not classifies and cell.lower() in MISSING_MARKS)
    ]
    if lacking:
        marks = ", ".join(f'"{mark}"' for mark in sorted({written[row] for row in lacking}))
        condition = f"{target if target.isidentifier() else f'`{target}`'} not in ({marks})"
        keeps_test = columns.split and "" in (cells[row] for row in range(len(cells)) if splits[row] == "test")
        fix = () if keeps_test else _also_where(options, condition)
        advice = (
            f"Fill it in, or leave them out with {shlex.join(fix)}." if fix else "Fill it in, or delete their rows."
        )
        files = table.texts(columns.file) if columns.file else written
        shown = [f"{cell} ({file})" if cell else file for cell, file in zip(written, files, strict=True)]
        table.refuse(lacking, f"these clips have no '{target}'. {advice}", shown, fix)
    if not classifies:
        return labelled.numbers(target, "If they are classes, add --task-set kind=classification."), (), []
    labels, notes = merge_spellings(cells, "labels")
    classes = set(labels) - {""}
    if alike := tuple(" and ".join(group) for group in look_alikes(classes)):
        text = (
            "Some labels differ only in how a number is written, and are kept apart. The option labels can merge them."
        )
        notes.append(Note(text=text, names=alike))
    return [label or None for label in labels], tuple(sorted(classes)), notes


def _classifies(table: Table, target: str, options: TableOptions) -> bool:
    if options.metric is None:
        if options.kind:
            return options.kind == "classification"
        return bool(options.labels) or holds_classes(table, target)
    if options.metric not in METRICS:
        raise unknown_name("metric", options.metric, METRICS)
    classifies = METRICS[options.metric].classification
    if options.kind and classifies != (options.kind == "classification"):
        raise ParabenchError(f"metric={options.metric} does not fit kind={options.kind}. Leave out one of them.")
    return classifies


def read_speakers(table: Table, columns: Columns, options: TableOptions) -> tuple[list[str], list[Note]]:
    """An id of several columns is joined by slashes. An empty cell is an unknown id."""
    if options.unknown_ids is None:
        advice = " To leave them out, add --task-set unknown_ids=drop."
        parts = [filled(table, column, advice, task_set(unknown_ids="drop")) for column in columns.speaker]
    else:
        parts = [[cell or "unknown" for cell in table.texts(column)] for column in columns.speaker]
    return merge_spellings(["/".join(cells) for cells in zip(*parts, strict=True)], "speaker ids")


def filled(table: Table, column: str, advice: str = "", fix: Sequence[str] = ()) -> list[str]:
    cells = table.texts(column)
    if empty := [row for row, cell in enumerate(cells) if not cell]:
        table.refuse(empty, f"'{column}' is empty in these rows.{advice}", [", ".join(row) for row in table.rows], fix)
    return cells
