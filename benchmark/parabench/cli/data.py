"""`parabench data fetch`, `check` and `splits`."""

import json
from pathlib import Path
from typing import Any

import click
lazy from rich.table import Table

from parabench.cli import options
from parabench.util.errors import ParabenchError, cut_listings, listing
from parabench.util.terminal import console
lazy from parabench.corpus.data_check import DataReport, check_data
lazy from parabench.corpus.fetching import fetch
lazy from parabench.corpus.splits import list_splits, splits_csv

_NAMES_SHOWN = 10
"""With --json, all are."""


@click.group("data")
def data_group() -> None:
    """Fetch a corpus, check your copy, or list its splits."""


@data_group.command("fetch")
@click.argument("task")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder to make. By default the corpus's folder under PARABENCH_DATA.",
)
@options.json_option
def fetch_command(task: str, data: Path | None, as_json: bool) -> None:
    """Download the open corpus of TASK, or say how to apply for it."""
    folder = fetch(task, data=data)
    click.echo(json.dumps({"folder": str(folder)}) if as_json else folder)


@data_group.command("check")
@click.argument("task")
@options.corpus_options
@options.json_option
def check_command(task: str, as_json: bool, **settings: Any) -> None:
    """Compare your copy with what TASK expects, and show what looks wrong. Fails if a run would refuse it."""
    report = check_data(task, **settings)
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    elif report.counts[0].found:
        _print_report(report)
    if not report.usable:
        raise ParabenchError(cut_listings(report.problem), fix=report.fix)


@data_group.command("splits")
@click.argument("task")
@options.corpus_options
@options.json_option
def splits_command(task: str, as_json: bool, **settings: Any) -> None:
    """Print TASK's clips as CSV, each with its label and its split or fold."""
    rows = list_splits(task, **settings)
    click.echo(json.dumps(rows, indent=2) if as_json else splits_csv(rows), nl=as_json)


def _print_report(report: DataReport) -> None:
    table, output = Table("", "Found", "Expected", box=None, pad_edge=False), console()
    for count in report.counts:
        style = None if count.expected in (None, count.found) else "yellow"
        table.add_row(count.what, str(count.found), "" if count.expected is None else str(count.expected), style=style)
    table.add_row("hours", f"{report.hours:.2f}", f"about {report.expected_hours:g}" if report.expected_hours else "")
    rates = ", ".join(f"{rate} ({clips} clips)" for rate, clips in report.sample_rates.items())
    table.add_row("sample rates", rates, ", ".join(map(str, report.expected_sample_rates)))
    table.add_row("clips without a label", str(report.unlabelled))
    table.add_row("unreadable files", str(len(report.unreadable)), "0", style="red" if report.unreadable else None)
    output.print(f"{report.task} in {report.folder}\n", style="bold", soft_wrap=True)
    output.print(table, "")
    for note in report.notes:
        output.print(f"{note.text}{listing(note.names, _NAMES_SHOWN)}", soft_wrap=True)
    if report.complete:
        output.print("Complete, and ready to run.", style="bold green")
    elif report.usable:
        output.print("It runs, but its results are marked incomplete.", style="bold yellow")
