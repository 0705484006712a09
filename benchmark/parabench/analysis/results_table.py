"""Results as a pandas DataFrame."""

lazy import pandas as pd

from parabench.results.result_files import ResultSources, load_results

_RESULT_COLUMNS = (
    *("task", "method", "variant", "metric", "score", "low", "high", "tuning_score", "n_clips", "complete"),
    *("protocol", "track", "synthetic", "self_reported", "fingerprint", "seed", "cost_seconds", "path"),
    *("trained_on", "speaker_check", "seen_task"),
)


def results_table(results: ResultSources = "results") -> pd.DataFrame:
    """A row per run. Give results, their files, or folders that hold them at any depth."""
    rows = []
    for result in load_results(results):
        low, high = result.interval or (None, None)
        row = {**dict(result.provenance), **dict(result), "low": low, "high": high, "path": result.path}
        rows.append([row[column] for column in _RESULT_COLUMNS])
    return pd.DataFrame(rows, columns=_RESULT_COLUMNS)
