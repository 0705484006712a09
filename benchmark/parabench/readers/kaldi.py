"""Kaldi data folders: `wav.scp`, with `segments`, `text`, `utt2*` and `spk2*` beside it."""

import re
from pathlib import Path

from parabench.readers.table_formats import decode, read_bytes
from parabench.readers.tables import Table, as_number, table_of
from parabench.util.errors import ParabenchError, listing

_FILE = r"""(?P<file>'[^']+'|"[^"]+"|[^\s|;&<>$`'"]+)"""
_PLAIN_DECODERS = [
    re.compile(rf"(?:\S*/)?{command}\s*\|?")
    for command in (
        rf"cat {_FILE}",
        rf"flac(?: -[cds]+| --(?:decode|stdout|silent))+ {_FILE}",
        rf"sph2pipe(?: -f (?:wav|rif)| -p| -c (?P<channel>[12]))* {_FILE}",
        rf"sox(?: -t \w+)? {_FILE}(?: -t wav| -r \d+k?| -b 16| -c 1| -e signed\S*)+ -",
        rf"ffmpeg(?: -(?:v|loglevel) \w+| -nostdin| -y)* -i {_FILE}(?: -f wav| -ar \d+| -ac 1| -acodec pcm_s16le)+ -",
    )
]
"""Commands that only decode one file, which is then read in their place."""
_NOT_LABELS = ("spk2utt", "utt2dur", "utt2num_frames", "utt2num_samples")


def decoded_file(command: str) -> dict[str, str] | None:
    """The `file` and `channel` of a command that only decodes. No command is ever run."""
    for decoder in _PLAIN_DECODERS:
        if found := decoder.fullmatch(" ".join(command.split())):
            channel = found.groupdict().get("channel")
            return {"file": found["file"].strip("'\""), **({"channel": str(int(channel) - 1)} if channel else {})}
    return None


def read_kaldi(folder: Path) -> Table:
    recordings = _recordings(folder / "wav.scp")
    utterances = _segments(folder / "segments", recordings) if (folder / "segments").is_file() else recordings
    records = {key: {"utterance": key, **record} for key, record in utterances.items()}
    for path in _files(folder, "utt2*") + _files(folder, "text"):
        column = "speaker" if path.name == "utt2spk" else path.name.removeprefix("utt2")
        values = _entries(path)
        if column == "speaker" and (lost := [key for key in values if key not in records]):
            raise ParabenchError(f"{path} names utterances that have no audio in wav.scp or segments:{listing(lost)}")
        for key, record in records.items():
            record[column] = values.get(key, "")
    for path in _files(folder, "spk2*"):
        values = _entries(path)
        for record in records.values():
            record.setdefault(path.name.removeprefix("spk2"), values.get(record.get("speaker", ""), ""))
    return table_of(folder, list(records.values()), [f"utterance {key}" for key in records])


def _files(folder: Path, pattern: str) -> list[Path]:
    """But for backups, such as `utt2spk.bak`."""
    paths = (path for path in sorted(folder.glob(pattern)) if path.is_file() and re.fullmatch(r"[\w-]+", path.name))
    return [path for path in paths if path.name not in _NOT_LABELS]


def _entries(path: Path) -> dict[str, str]:
    """Each line's first word, and the rest of it."""
    entries: dict[str, str] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", decode(path, read_bytes(path))), 1):
        if words := line.strip().split(maxsplit=1):
            key, value = words[0], "".join(words[1:])
            if entries.setdefault(key, value) != value:
                raise ParabenchError(f"{path}, line {number}: {key} is listed twice, with different values.")
    return entries


def _recordings(path: Path) -> dict[str, dict[str, str]]:
    entries = _entries(path)
    found = {key: decoded_file(entry) if entry.endswith("|") else {"file": entry} for key, entry in entries.items()}
    unread = [key for key, record in found.items() if record is None or re.search(r"\.ark:\d+", entries[key])]
    if unread:
        raise ParabenchError(
            f"{path} gets audio from commands or archives, and parabench never runs a command. "
            f"Write that audio to files, and list those:{listing(f'{key} {entries[key]}' for key in unread)}"
        )
    return {key: record for key, record in found.items() if record}


def _segments(path: Path, recordings: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    segments, wrong = {}, []
    for key, entry in _entries(path).items():
        match entry.split():
            case [recording, start, end, *channel] if recording in recordings and len(channel) < 2:
                # An end of -1 means the end of the recording.
                times = {"start": start, "end": "" if as_number(end) == -1 else end}
                segments[key] = recordings[recording] | times | ({"channel": channel[0]} if channel else {})
            case _:
                wrong.append(f"{key} {entry}")
    if wrong:
        problem = "each line must hold an utterance, a recording of wav.scp, a start and an end."
        raise ParabenchError(f"{path}: {problem}{listing(wrong)}")
    return segments
