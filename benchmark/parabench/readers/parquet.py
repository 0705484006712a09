"""Parquet tables, including Hugging Face's, which hold the audio itself and number their classes."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.table_formats import MOST_CELLS, MOST_ROWS, too_large
from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write, file_name
from parabench.util.locations import data_root

_ROWS_AT_ONCE = 64
"""Few, since a row may hold minutes of audio."""


def parquet_rows(path: Path) -> list[dict[str, Any]]:
    try:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            count = file.metadata.num_rows
            if count > MOST_ROWS or count * file.metadata.num_columns > MOST_CELLS:
                raise too_large(path)
            classes = _class_names(file.schema_arrow)
            batches = (batch.to_pylist() for batch in file.iter_batches(_ROWS_AT_ONCE))
            return [
                {key: _value(value, classes.get(key)) for key, value in row.items()} for rows in batches for row in rows
            ]
    except pyarrow.ArrowException as error:
        raise ParabenchError(f"{path} is not a readable Parquet file ({error}).") from None
    except OSError as error:
        raise ParabenchError(f"{error.filename or path}: {error.strerror or error}") from None


def _class_names(schema: pyarrow.Schema) -> dict[str, dict[int, str]]:
    about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = about.get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _value(value: Any, classes: dict[int, str] | None) -> Any:
    match value:
        case {"bytes": bytes() as audio, "path": name}:
            return str(_unpack(audio, Path(name or "clip.wav").name))
        case {"bytes": None, "path": name}:
            return name
        case bytes():
            return None
        case int() if classes:
            # A withheld label is -1.
            return classes.get(value)
    return value


def _unpack(audio: bytes, name: str) -> Path:
    """Write the audio under its hash, once. It is a corpus's audio, so it lies with the corpora, not in the cache."""
    stem = without_audio_suffix(name)
    path = data_root() / "unpacked" / hashlib.sha256(audio).hexdigest()[:16] / f"{file_name(stem)}{name[len(stem) :]}"
    if not path.is_file():
        with atomic_write(path) as file:
            file.write(audio)
    return path
