"""Take out of a result what must not be made public."""

import json
import re
import shlex
import typing
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

import parabench as pb

FEWEST_SPEAKERS = 3
"""A restricted corpus's fold with fewer tells too much of each of them."""
WITHHELD = "WITHHELD"

_ABSOLUTE = re.compile(r"/[^/]+/[^/]|~[/\\]|[A-Za-z]:[/\\]|\\\\")
_FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s='",(])~?(?:/[^\s/\\'",]+)+/(?=[\w.])""")
_WORDY_FIELDS = {"task", "variant", "notes", "method_description", "method_url", "provenance", "card", "folds"}


def public_form(result: pb.Result) -> pb.Result:
    return without_local_paths(without_individuals(result))


def without_individuals(result: pb.Result) -> pb.Result:
    """For a restricted corpus, only totals and replicates stay: nothing per clip or per speaker."""
    if not result.card.restricted:
        return result
    update: dict[str, Any] = {
        "details": None,
        "notes": tuple(pb.Note(text=note.text) for note in result.notes),
        "provenance": _without_naming_options(result),
    }
    if has_small_folds(result):
        # All folds lose their scores, or the mean would give the small ones away. A fold may be named after a speaker.
        update["folds"] = tuple(
            fold.model_copy(update={"name": str(number), "score": None, "n_clips": None})
            for number, fold in enumerate(result.folds, 1)
        )
        if len(result.folds) < FEWEST_SPEAKERS:
            update |= {"fold_mean": None, "fold_sd": None}
    return result.model_copy(update=update)


def has_small_folds(result: pb.Result) -> bool:
    """A fold of unknown speakers counts as small, unless it is the whole test set."""
    unknown = FEWEST_SPEAKERS if len(result.folds) == 1 else 0
    return any((fold.n_speakers or unknown) < FEWEST_SPEAKERS for fold in result.folds)


def _without_naming_options(result: pb.Result) -> pb.Provenance:
    """Free text or a list in a task's option may name speakers or files. Numbers and fixed choices cannot."""
    task = pb.registry().all("task").get(result.task)
    fields, options = task.model_fields if task else {}, result.provenance.task_options
    if not task and options and options.keys() <= pb.TableTask.model_fields.keys():
        # A user's own table: its options name columns, and without them its command would not run.
        return result.provenance

    def harmless(key: str) -> bool:
        value = options.get(key, WITHHELD)
        choices = [fields[key].default, *_choices(fields[key].annotation)] if key in fields else ()
        return not value or isinstance(value, int | float) or value in choices

    words = shlex.split(result.provenance.command)
    for place, word in enumerate(words[1:], 1):
        key = word.partition("=")[0]
        if words[place - 1] == "--task-set" and not harmless(key):
            words[place] = f"{key}={WITHHELD}"
    kept = {key: value if harmless(key) else WITHHELD for key, value in options.items()}
    return result.provenance.model_copy(update={"task_options": kept, "command": shlex.join(words)})


def _choices(annotation: Any) -> list[Any]:
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return list(arguments)
    return [choice for argument in arguments for choice in _choices(argument)]


def without_local_paths(result: pb.Result) -> pb.Result:
    """Each absolute path becomes `./NAME`. A model's folder gets its hash too, so that two stay two entries."""
    run = result.provenance
    words = shlex.split(run.command)
    values = [*_texts([run.options, run.task_options]), *run.models, *words]
    before = text = json.dumps(result.model_dump(mode="json", include=_WORDY_FIELDS))
    # Paths that are known whole go first, as they may hold spaces.
    for path in sorted(filter(_ABSOLUTE.match, set(values)), key=len, reverse=True):
        short = f"./{pb.file_name(PureWindowsPath(path).name)}"
        short += f"-{pb.file_name(run.models[path][:8])}" if path in run.models else ""
        words = [word.replace(path, short) for word in words]
        text = text.replace(json.dumps(path)[1:-1], short)
    text = _FOLDERS_IN_TEXT.sub("./", text)
    if text == before:
        return result
    fields = json.loads(text)
    fields["provenance"]["command"] = shlex.join(_FOLDERS_IN_TEXT.sub("./", word) for word in words)
    cleaned = pb.Result.model_validate({**dict(result), **fields})
    return result.model_copy(update={name: getattr(cleaned, name) for name in _WORDY_FIELDS})


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
