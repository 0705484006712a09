"""Results as a pandas DataFrame."""

from collections.abc import Iterable
from pathlib import Path

lazy import pandas as pd

from parabench.results.result import Result, load_result
from parabench.util.errors import ParabenchError
from parabench.util.folders import walk

_RESULT_COLUMNS = (
    *("task", "method", "variant", "metric", "score", "low", "high", "tuning_score", "n_clips", "complete"),
    *("protocol", "track", "synthetic", "self_reported", "fingerprint", "seed", "cost_seconds", "path"),
)


def results_table(results: str | Path | Iterable[str | Path | Result] = "results") -> pd.DataFrame:
    """A row per result. Give results, their files, or folders that hold them at any depth."""
    rows = []
    for source in [results] if isinstance(results, str | Path | Result) else results:
        for result in [source] if isinstance(source, Result) else map(load_result, _result_files(Path(source))):
            low, high = result.interval or (None, None)
            rows.append({**dict(result.provenance), **dict(result), "low": low, "high": high, "path": result.path})
    return pd.DataFrame([[row[column] for column in _RESULT_COLUMNS] for row in rows], columns=_RESULT_COLUMNS)


def _result_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [Path(folder, name) for folder, name in walk(path) if name.endswith(".json")]
    if not files:
        raise ParabenchError(f"There is no result under {path.resolve()}.")
    return files
