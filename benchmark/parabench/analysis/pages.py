"""Write an audit's or a report's page. The leaderboard's package draws them, since they share its style."""

from importlib.metadata import entry_points
from pathlib import Path


def write_page(kind: str, subject: object, file: Path) -> None:
    entry_points(group="parabench.pages")[kind].load()(subject, file)
