"""Findings as DataFrames, and DataFrames as JSON and in notebooks."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import pandas as pd

from parabench.results.findings import Estimate


def estimates_frame[Kind: Estimate](estimates: Iterable[Kind], kind: type[Kind]) -> pd.DataFrame:
    """A row each. An estimate takes three columns: `score`, `low` and `high`, with a prefix if it is nested."""
    fields = {name: field.annotation for name, field in kind.model_fields.items() if name not in Estimate.model_fields}
    nested = [name for name, annotation in fields.items() if annotation is Estimate]
    plain = [name for name in fields if name not in nested]
    header = [*plain, "score", "low", "high", *(name + end for name in nested for end in ("", "_low", "_high"))]
    rows = []
    for estimate in estimates:
        row = [getattr(estimate, name) for name in plain]
        for each in (estimate, *(getattr(estimate, name) for name in nested)):
            row += [each.score, *(each.interval or (float("nan"), float("nan")))]
        rows.append(row)
    return pd.DataFrame(rows, columns=header)


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows as JSON objects."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def summary_html(title: str, sentences: Sequence[str], frame: pd.DataFrame) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return f"<p><b>{escape(title)}</b></p><ul>{items}</ul>{frame.to_html(index=False, float_format='{:.4g}'.format)}"
