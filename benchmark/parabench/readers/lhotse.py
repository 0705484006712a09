"""lhotse manifests: cuts, or supervisions with their recordings beside them. Each supervision is a clip."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from parabench.readers.kaldi import decoded_file
from parabench.readers.record_formats import flatten, json_objects
from parabench.readers.tables import Table, as_number, table_of
from parabench.util.errors import ParabenchError

type Entry = Mapping[str, Any]

_ROUNDING_SECONDS = 0.005
_NOT_COLUMNS = ("recording_id", "start", "duration", "channel", "alignment", "custom")


def is_lhotse(entry: Entry) -> bool:
    is_cut = str(entry.get("type", "")).endswith("Cut") or {"supervisions", "recording"} <= entry.keys()
    is_supervision = {"id", "recording_id", "start", "duration"} <= entry.keys() and "file" not in entry
    return is_cut or is_supervision or {"sources", "sampling_rate"} <= entry.keys()


def read_lhotse(path: Path, entries: Sequence[Entry]) -> Table:
    if "sources" in entries[0]:
        raise ParabenchError(f"{path} lists recordings, which have no labels. Give the supervisions beside it.")
    try:
        records = list(_from_supervisions(path, entries) if "recording_id" in entries[0] else _from_cuts(entries))
    except (KeyError, TypeError, ValueError) as error:
        fault = f"an entry lacks {error}" if isinstance(error, KeyError) else error
        raise ParabenchError(f"{path} cannot be read as a lhotse manifest: {fault}.") from None
    return table_of(path, records, [f"supervision {record.get('id')}" for record in records])


def _from_supervisions(path: Path, supervisions: Sequence[Entry]) -> Iterator[dict[str, str]]:
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    if beside == path or not beside.is_file():
        raise ValueError("its recordings must lie beside it, with 'recordings' for 'supervisions' in the name")
    recordings = {entry["id"]: entry for entry in json_objects(beside, lambda name: name == "sources")[0]}
    for supervision in supervisions:
        if supervision["recording_id"] not in recordings:
            raise ValueError(f"{beside.name} has no recording {supervision['recording_id']}")
        yield _clip(supervision, recordings[supervision["recording_id"]], 0.0)


def _from_cuts(cuts: Sequence[Entry]) -> Iterator[dict[str, str]]:
    for cut in cuts:
        if "recording" not in cut:
            raise ValueError(f"the cut {cut['id']} is mixed, padded or only features, so no one file holds its audio")
        whole = {"id": cut["id"], "start": 0, "duration": cut["duration"], "channel": cut.get("channel", 0)}
        for supervision in cut.get("supervisions") or [whole]:
            clip = _clip(whole | supervision, cut["recording"], _number(cut["start"]), _number(cut["duration"]))
            yield flatten(cut.get("custom") or {}) | clip


def _clip(supervision: Entry, recording: Entry, offset: float, limit: float = math.inf) -> dict[str, str]:
    """A supervision's times count from `offset`. What lies before that, or `limit` after it, is not in its cut."""
    if any(transform["name"] != "Resample" for transform in recording.get("transforms") or ()):
        raise ValueError(f"the recording {recording['id']} is augmented. Give the manifest from before that step")
    begins = _number(supervision["start"])
    start, end = offset + max(begins, 0), offset + min(begins + _number(supervision["duration"]), limit)
    to_the_end = abs(end - _number(recording["duration"])) < _ROUNDING_SECONDS
    columns = {key: value for key, value in supervision.items() if key not in _NOT_COLUMNS}
    times = {"start": round(start, 9), "end": None if to_the_end else round(end, 9)}
    return flatten({**(supervision.get("custom") or {}), **columns, **times}) | _audio(supervision, recording)


def _audio(supervision: Entry, recording: Entry) -> dict[str, str]:
    """The file that holds the supervision's channels, and their place in it."""
    channel = supervision.get("channel", 0)
    wanted = list(map(_number, channel if isinstance(channel, list) else [channel]))
    for source in recording["sources"]:
        channels = list(map(_number, source["channels"]))
        readers = {"file": lambda name: {"file": name}, "command": decoded_file}
        audio = readers[source["type"]](source["source"]) if source["type"] in readers else None
        if audio and set(wanted) == set(channels):
            return audio
        if audio and len(wanted) == 1 and wanted[0] in channels:
            return audio | {"channel": str(channels.index(wanted[0]))}
    raise ValueError(f"the audio of {supervision['id']} is not one file. parabench runs no command and opens no URL")


def _number(value: object) -> float:
    if (number := as_number(str(value))) is None:
        raise ValueError(f"a time or a channel is {value}, which is no number")
    return number
