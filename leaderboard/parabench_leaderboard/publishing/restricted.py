"""What more is withheld where the corpus is restricted: all that could tell of one clip or speaker."""

import re
import shlex
import typing
from collections import Counter
from typing import Any

import parabench as pb

FEWEST_SPEAKERS = 3
"""A fold or a group with fewer tells too much of each of them."""
WITHHELD = "WITHHELD"

_SPLIT_NAMES = ("train", "dev", "test")
_OPTIONS_OF_OWN_CORPORA = (
    *("target", "kind", "unit", "speakers", "pattern", "task_name"),
    *("sheet", "tables", "header", "test_split"),
)
"""With those that end in `_column`, they say how the corpus is laid out, and not who is in it."""
_IMPERSONAL_COLUMNS = ("label", "split", "sex", "gender", "language")


def without_individuals(result: pb.Result) -> pb.Result:
    if not result.card.restricted:
        return result
    update: dict[str, Any] = {
        "details": None,
        "notes": tuple(pb.Note(text=note.text) for note in result.notes),
        "provenance": _without_naming_options(result),
        "folds": _nameless_folds(result),
        "findings": result.findings and _without_small_groups(result.findings),
    }
    if has_small_folds(result) and len(result.folds) < FEWEST_SPEAKERS:
        update |= {"fold_mean": None, "fold_sd": None}
    return result.model_copy(update=update)


def has_small_folds(result: pb.Result) -> bool:
    """A fold of unknown speakers counts as small, unless it is the whole test set."""
    unknown = FEWEST_SPEAKERS if len(result.folds) == 1 else 0
    return any((fold.n_speakers or unknown) < FEWEST_SPEAKERS for fold in result.folds)


def _nameless_folds(result: pb.Result) -> tuple[pb.FoldReport, ...]:
    """Folds are numbered within their deal, since their own names may be those of their speakers."""
    # All folds lose their scores, or the mean would give the small ones away.
    withheld = {"score": None, "n_clips": None} if has_small_folds(result) else {}
    folds, counts = [], Counter[int]()
    for fold in result.folds:
        counts[fold.repeat] += 1
        name = fold.name if fold.name in _SPLIT_NAMES else str(counts[fold.repeat])
        folds.append(fold.model_copy(update={"name": name, **withheld}))
    return tuple(folds)


def _without_small_groups(findings: pb.Findings) -> pb.Findings:
    """A column goes as a whole, or the other groups and the total would give a small one away."""
    telling = {group.column for group in findings.groups if (group.n_speakers or 0) < FEWEST_SPEAKERS}
    groups = tuple(group for group in findings.groups if group.column not in telling)
    shown = {(group.column, group.value) for group in groups}
    gaps = tuple(gap for gap in findings.gaps if {(gap.column, gap.best), (gap.column, gap.worst)} <= shown)
    return findings.model_copy(update={"groups": groups, "gaps": gaps})


def _without_naming_options(result: pb.Result) -> pb.Provenance:
    """A task's option is withheld unless it is known to name no speaker and no file."""
    run = result.provenance
    task = pb.registry().all("task").get(result.task)
    harmless = {key for key in run.task_options if _is_harmless(key, result, task)}
    words = shlex.split(run.command)
    for place, word in enumerate(words[1:], 1):
        key = word.partition("=")[0]
        if words[place - 1] == "--task-set" and key not in harmless:
            words[place] = f"{key}={WITHHELD}"
    options = {key: value if key in harmless else WITHHELD for key, value in run.task_options.items()}
    return run.model_copy(update={"task_options": options, "command": shlex.join(words)})


def _is_harmless(key: str, result: pb.Result, task: type[pb.Task] | None) -> bool:
    options = result.provenance.task_options
    value = options[key]
    if not value or isinstance(value, int | float):
        return True
    if key == "where":
        return _is_impersonal(str(value), str(options.get("target") or "label"))
    if key == "labels":
        return {entry.rpartition(":")[2] for entry in str(value).split(",")} <= set(result.card.classes)
    if key == "metric":
        return value == result.metric
    is_own_corpus = task is None and "target" in options
    if is_own_corpus and (key in _OPTIONS_OF_OWN_CORPORA or key.endswith("_column")):
        return True
    field = (task or pb.Task).model_fields.get(key)
    choices = [field.default, *_choices(field.annotation)] if field else []
    return all(item in choices for item in (value if isinstance(value, list) else [value]))


def _is_impersonal(condition: str, target: str) -> bool:
    """Whether a `where` does nothing but compare the label, or a column such as `sex`, with plain values."""
    column = "|".join(map(re.escape, (target, *_IMPERSONAL_COLUMNS)))
    value = r"""(?:'[^'\\]*'|"[^"\\]*"|-?\d+(?:\.\d+)?)"""
    clause = rf"(?:{column}) *(?:(?:[=!<>]=|[<>]) *{value}|(?:not )?in *[(\[]{value}(?:, *{value})*[)\]])"
    return bool(re.fullmatch(rf"{clause}(?: (?:and|or) {clause})*", condition.strip()))


def _choices(annotation: Any) -> list[Any]:
    if isinstance(annotation, typing.TypeAliasType):
        return _choices(annotation.__value__)
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return list(arguments)
    return [choice for argument in arguments for choice in _choices(argument)]
