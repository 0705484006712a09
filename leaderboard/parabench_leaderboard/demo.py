"""A first look: a few methods on synthetic audio, ending with a site."""

from pathlib import Path

from rich.table import Table

import parabench as pb
from parabench_leaderboard.drawing.wording import duration, score_of, span
from parabench_leaderboard.publishing.collection import entry_name
from parabench_leaderboard.ranking.standings import Board, rank_board
from parabench_leaderboard.site.pages import build_site

TASK = "synthetic"
RUNS: tuple[tuple[str, dict[str, str]], ...] = (
    ("chance", {}),
    ("spectrogram-svm", {"input": "mel"}),
    ("spectrogram-svm", {"input": "mfcc"}),
    ("resnet34", {"preset": "demo"}),
)
NEXT_COMMAND = "parabench run --task emodb --method aggregation-svm"


def run_demo(out: Path) -> None:
    pb.say("The demo runs on synthetic voices that are made here, so it downloads nothing.")
    results = []
    for number, (method, options) in enumerate(RUNS, 1):
        pb.say(" ".join([f"[{number}/{len(RUNS)}]", method, *map("=".join, options.items())]), "dim")
        results.append(pb.run(TASK, method, options=options, out=out / "results"))
    index = build_site([result.path for result in results if result.path], out / "site")
    output = pb.console()
    output.print(f"\n{results[0].card.title} (synthetic audio, not speech)", style="bold")
    output.print(_table(rank_board(results)))
    output.print(f"\nSite: {index}", soft_wrap=True)
    output.print("\nNext, real speech. This fetches an open corpus and a pretrained model:")
    output.print(f"  {NEXT_COMMAND}", style="bold", soft_wrap=True)


def _table(board: Board) -> Table:
    metric, table = board.metric, Table(box=None, pad_edge=False, header_style="dim")
    for title in ("Method", metric.label, "95% interval", "Verdict", "Time"):
        table.add_column(title, justify="right" if title in (metric.label, "Time") else "left")
    for standing in board.standings:
        result = standing.result
        score, cost = metric.format(score_of(result)), duration(result.provenance.cost_seconds)
        cells = (entry_name(result), score, span(result.interval, metric), standing.verdict, cost)
        table.add_row(*cells, style="bold green" if standing.rank == 1 else None)
    return table
