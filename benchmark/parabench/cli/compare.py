"""`parabench compare`."""

import json
from pathlib import Path

import click

from parabench.cli import options
lazy from parabench.analysis.compare import compare


@click.command("compare")
@click.argument("first")
@click.argument("second")
@click.option(
    "--results",
    type=click.Path(path_type=Path),
    default="results",
    show_default=True,
    help="The folder in which methods' names are looked up.",
)
@click.option("--task", help="The task, where the methods ran on several.")
@options.json_option
def compare_command(first: str, second: str, results: Path, task: str | None, as_json: bool) -> None:
    """Say whether two results really differ, by a paired bootstrap.

    FIRST and SECOND are runs' folders, result files, or methods' names. A name stands for all of the method's
    seeds, and may be followed by options: "spectrogram-svm input=mfcc".
    """
    comparison = compare(first, second, results=results, task=task)
    click.echo(json.dumps(comparison.fields(), indent=2) if as_json else comparison.text())
