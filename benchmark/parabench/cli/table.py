"""`parabench table`."""

import json
from pathlib import Path

import click

from parabench.cli import options
lazy from parabench.analysis.table import table


@click.command("table")
@click.argument("results", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "latex", "csv"]),
    default="text",
    show_default=True,
    help="LaTeX needs the package booktabs.",
)
@options.json_option
def table_command(results: tuple[Path, ...], form: str, as_json: bool) -> None:
    """Print a paper's tables from RESULTS, with seeds averaged and ties marked.

    RESULTS are result files, runs, or folders that hold them. The default is the folder `results`.
    """
    found = table(results or "results")
    if as_json:
        click.echo(json.dumps(found.fields(), indent=2))
    else:
        click.echo(getattr(found, form)(), nl=False)
