"""A first look: a few methods on synthetic audio, ending with a site."""

import os
from collections.abc import Sequence
from pathlib import Path

from rich.table import Table

import parabench as pb
from parabench_leaderboard.drawing.wording import duration
from parabench_leaderboard.site.pages import build_site

TASK = "synthetic"
RUNS: tuple[tuple[str, dict[str, str]], ...] = (
    ("chance", {}),
    ("spectrogram-svm", {"input": "mel"}),
    ("spectrogram-svm", {"input": "mfcc"}),
    ("resnet34", {"preset": "demo"}),
)
NEXT_COMMAND = "parabench run --task emodb --method aggregation-svm"


def run_demo(out: str | os.PathLike[str] = "parabench-demo") -> tuple[list[pb.Result], Path]:
    """Run a few methods on synthetic voices, and build their site. Returns the results and the site's first page."""
    pb.say("The demo runs on synthetic voices that are made here, so it downloads nothing.")
    results = []
    for number, (method, options) in enumerate(RUNS, 1):
        pb.say(" ".join([f"[{number}/{len(RUNS)}]", method, *map("=".join, options.items())]), "dim")
        results.append(pb.run(TASK, method, options=options, out=Path(out, "results")))
    return results, build_site(results, Path(out, "site"))


def print_demo(results: Sequence[pb.Result], index: Path) -> None:
    output, [board] = pb.console(), pb.boards(results)
    output.print(f"\n{board.result.card.title} (synthetic audio, not speech)", style="bold")
    output.print(_table(board))
    if shortcut := board.result.shortcut:
        output.print(f"\nDuration, level, silence and channel alone score {shortcut.text(board.metric.format)}.")
    output.print(f"\nSite: {index}", soft_wrap=True)
    output.print("\nNext, real speech. This fetches an open corpus and a pretrained model:")
    output.print(f"  {NEXT_COMMAND}", style="bold", soft_wrap=True)


def _table(board: pb.Board) -> Table:
    metric, table = board.metric, Table(box=None, pad_edge=False, header_style="dim")
    for title in ("Method", metric.label, "95% interval", "Verdict", "Time"):
        table.add_column(title, justify="right" if title in (metric.label, "Time") else "left")
    for standing in board.standings:
        entry = standing.entry
        cost = duration(entry.result.provenance.cost_seconds)
        cells = (entry.name, entry.score_text, pb.span(entry.interval, metric), standing.verdict, cost)
        table.add_row(*cells, style="bold green" if standing.rank == 1 else None)
    return table
