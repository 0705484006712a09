"""What the cells of a split column mean."""

import re
from collections.abc import Sequence

from parabench.contracts.clip import Note
from parabench.readers.tables import Table
from parabench.util.errors import examples, task_set, unknown_name

_KINDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("eval", "evaluation"), "eval"),
}


def split_kind(name: str) -> str | None:
    """`train`, `dev`, `test` or `eval`, for a name such as `Test1` or `train-clean`."""
    kinds = {_KINDS[word] for word in re.findall("[a-z]+", name.lower()) if word in _KINDS}
    return kinds.pop() if len(kinds) == 1 else None


def split_names(table: Table, column: str, tested: Sequence[str]) -> tuple[list[str | None], list[Note]]:
    """`train`, `dev` or `test` for each row, or None for a row of a test set that is not among those `tested`."""
    cells = [cell.lower() for cell in table.texts(column)]
    kinds = {cell: split_kind(cell) for cell in sorted(set(cells))}
    for name in tested:
        if name.lower() not in kinds:
            raise unknown_name("test_split", name, set(table.texts(column)))
    chosen = {name.lower() for name in tested}
    strays = [row for row, cell in enumerate(cells) if kinds[cell] is None and cell not in chosen]
    problem = (
        f"'{column}' must be train, dev or test. If it names folds, add --task-set fold_column={column}. "
        "To set it aside, add --task-set folds=5."
    )
    table.refuse(strays, problem, table.texts(column), task_set(folds=5))

    # Some corpora tune on `eval`, and others test on it.
    eval_means = "dev" if "test" in kinds.values() and "dev" not in kinds.values() else "test"
    kinds = {cell: eval_means if kind == "eval" else kind for cell, kind in kinds.items()}
    tests = [cell for cell, kind in kinds.items() if kind == "test"]
    if chosen:
        kinds |= dict.fromkeys(tests) | dict.fromkeys(chosen, "test")
    return [kinds[cell] for cell in cells], _notes(tests, sorted(chosen), list(kinds))


def _notes(tests: list[str], chosen: list[str], names: list[str]) -> list[Note]:
    if chosen:
        return [Note(text=f"The test set is {', '.join(chosen)}, as test_split says. Other test sets are left out.")]
    if len(tests) > 1:
        return [Note(text=f"{examples(tests)} are tested on together. For one, add --task-set test_split={tests[0]}.")]
    if tests:
        return []
    held_out = [name for name in names if split_kind(name) == "dev"]
    advice = f"--task-set test_split={held_out[0]} to test on that split, or " if held_out else ""
    text = (
        f"No row is in a test split, so there is nothing to test on. Add {advice}--task-set folds=5 to cross-validate."
    )
    return [Note(text=text)]
