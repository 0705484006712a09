"""The options that every task has."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer

from parabench.contracts.component import CommaList, Component, option

_LABEL_FILES = (".csv", ".tsv", ".txt", ".lab", ".arff", ".xlsx")


def _parse_labels(value: Any) -> Any:
    """`Angry:anger,Sad` as a mapping. Names that hold a comma or a colon are written in JSON."""
    if isinstance(value, str | Path) and str(value).lower().endswith(_LABEL_FILES):
        raise ValueError(
            f"it renames classes, as OLD:NEW. A task that reads a label file takes it as label_file={value}"
        )
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("{") else value.split(",")
    if isinstance(value, list | tuple):
        entries = [str(entry).partition(":") for entry in value if str(entry).strip()]
        pairs = [(old, new if colon else old) for old, colon, new in entries]
    elif isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        return value
    names: dict[str, str] = {}
    for old, new in ((str(old).strip(), str(new).strip()) for old, new in pairs):
        if not old or not new:
            raise ValueError("each entry is OLD:NEW, or a class that keeps its name")
        if names.setdefault(old, new) != new:
            raise ValueError(f"{old} is given two new names")
    return names


def _write_labels(names: Mapping[str, str]) -> str:
    if any(mark in old + new for old, new in names.items() for mark in ",:{"):
        return json.dumps(names, ensure_ascii=False)
    return ",".join(f"{old}:{new}" for old, new in names.items())


LabelNames = Annotated[dict[str, str], BeforeValidator(_parse_labels), PlainSerializer(_write_labels, return_type=str)]


class TaskOptions(Component):
    where: str = option("", "Keep the clips that meet a condition, such as \"age >= 18 and sex == 'F'\".")
    labels: LabelNames = option({}, "Rename and merge classes, as OLD:NEW,OLD:NEW. Those not named are left out.")
    drop: CommaList[Literal["unreadable", "silent", "duplicates"]] = option((), "Leave out such clips, and list them.")
    metric: str | None = option(None, "Score by another of the metrics in `parabench list`.")
    repeats: int | None = option(
        None, "How many deals of the speakers into folds are averaged. By default the corpus's size decides.", ge=1
    )
    similar_ids: Literal["same", "different"] | None = option(
        None, "Whether speaker ids such as 8 and 0008 are the same person."
    )
    shared_ids: Literal["same", "different"] | None = option(
        None, "Whether one speaker id in two groups, such as patients and controls, is the same person."
    )
    unknown_ids: Literal["drop", "one-speaker"] | None = option(
        None, "Leave out the clips whose speaker id is like Unknown or n/a, or take that id as one person's."
    )

    def common_options(self) -> TaskOptions:
        """These options alone. One that a task declares anew has that task's meaning, so it is at its default here."""
        own_fields = type(self).model_fields
        inherited = [
            key for key, field in TaskOptions.model_fields.items() if own_fields[key].description == field.description
        ]
        return TaskOptions.model_construct(**{key: getattr(self, key) for key in inherited})
