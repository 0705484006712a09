"""What both pages are made of: figures that can be saved for a paper, and tables that can be saved as CSV."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import parabench as pb
from parabench_leaderboard.drawing.environment import environment
from parabench_leaderboard.drawing.geometry import Chart, Strips


@dataclass(frozen=True)
class Figure:
    title: str
    plot: Chart | Strips
    caption: str
    data: pd.DataFrame
    """The numbers behind it."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    data: pd.DataFrame
    caption: str = ""
    text_columns: int = 1
    """The columns after these hold numbers."""


def address(content: bytes, media_type: str) -> str:
    """A link that holds the content itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _csv_address(frame: pd.DataFrame) -> str:
    def harmless(cell: Any) -> Any:
        cell = "; ".join(map(str, cell)) if isinstance(cell, list) else cell
        return pb.spreadsheet_text(cell) if isinstance(cell, str) else cell

    return address(frame.map(harmless).rename(columns=harmless).to_csv(index=False).encode(), "text/csv")


def write(template: str, file: Path, **context: Any) -> None:
    jinja = environment(Path(__file__).with_name("templates"))
    paper = jinja.get_template("paper.svg")
    jinja.filters["svg_address"] = lambda figure: address(paper.render(figure=figure).encode(), "image/svg+xml")
    jinja.filters["csv_address"] = _csv_address
    jinja.filters["file_name"] = lambda title: pb.file_name(title.lower())
    html = jinja.get_template(template).render(**context)
    with pb.atomic_write(file) as stream:
        stream.write(html.encode(errors="backslashreplace"))
