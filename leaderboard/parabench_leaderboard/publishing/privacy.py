"""The form of a result that may be made public."""

from typing import Any

from pydantic import BaseModel

import parabench as pb
from parabench_leaderboard.publishing.local_paths import PathRemover
from parabench_leaderboard.publishing.public_fields import PUBLIC_FIELDS, Fields
from parabench_leaderboard.publishing.restricted import without_individuals


def public_form(result: pb.Result) -> pb.Result:
    """A new result, made of the listed fields alone. It keeps the path of the file that it came from."""
    public = _listed(without_individuals(result), PathRemover(result.provenance))
    return result.model_copy(update=dict(public))


def _listed(value: Any, without_paths: PathRemover) -> Any:
    match value:
        case BaseModel():
            return _listed_record(value, without_paths)
        case (BaseModel(), *_):
            return tuple(_listed_record(item, without_paths) for item in value)
        case dict():
            return {key: _listed(item, without_paths) for key, item in value.items()}
    return value


def _listed_record(record: BaseModel, without_paths: PathRemover) -> BaseModel:
    listed = PUBLIC_FIELDS.get(type(record).__name__, Fields(""))
    copied, worded = listed.copied.split(), listed.worded.split()
    kept = {}
    for name, value in record:
        if name in copied:
            kept[name] = _listed(value, without_paths)
        elif name in worded:
            kept[name] = without_paths.command(value) if name == "command" else without_paths(value)
    return type(record).model_construct(**kept)
