"""The result of a run, and its file `result.json`."""

import json
from pathlib import Path

from pydantic import ValidationError

from parabench.results.fields import FORMAT_VERSION, ResultFields, Track, metric_of
from parabench.results.parts import Details, FoldReport, Provenance
from parabench.results.summary import headline, summary_html, title
from parabench.util.errors import ParabenchError, listing
from parabench.util.files import atomic_write

__all__ = ["Details", "FoldReport", "Provenance", "Result", "Track", "load_result", "metric_of", "save_result"]

LARGEST_FILE_BYTES = 200 << 20


class Result(ResultFields):
    """A run's score, with all that is needed to judge it and to run it again."""

    def __repr__(self) -> str:
        return f"<{title(self)}: {headline(self)}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return summary_html(self)

    def to_json(self) -> str:
        """One line per field, so that the headline figures can be read at the top."""
        fields = self.model_dump(mode="json").items()
        return "{\n" + ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in fields) + "\n}\n"


def save_result(result: Result, file: Path) -> Result:
    """Write the file whole or not at all, and return the result as it reads from there."""
    with atomic_write(file) as stream:
        stream.write(result.to_json().encode())
    return load_result(file)


def load_result(path: str | Path) -> Result:
    """Read a result file, or the `result.json` in a folder."""
    file = Path(path) / "result.json" if Path(path).is_dir() else Path(path)
    try:
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise ParabenchError(f"{file} is larger than the limit of {LARGEST_FILE_BYTES >> 20} MB for a result.")
        fields = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ParabenchError(f"{file} is not a readable result: {getattr(error, 'strerror', error)}") from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise ParabenchError(f"{file} is not a parabench result: it has no format_version.")
    if version > FORMAT_VERSION:
        raise ParabenchError(
            f"{file} has the newer format {version}; this parabench reads up to {FORMAT_VERSION}. Upgrade it."
        )
    try:
        # Each format only adds fields to the one before it.
        result = Result.model_validate(fields | {"format_version": FORMAT_VERSION})
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        raise ParabenchError(f"{file} is malformed:{listing(problems, 5)}") from None
    result._path = file
    return result
