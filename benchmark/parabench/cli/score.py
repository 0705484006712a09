"""`parabench score`."""

from pathlib import Path
from typing import Any

import click

from parabench.cli import options
lazy from parabench.results.summary import print_summary
lazy from parabench.run.outside_predictions import score


@click.command("score")
@click.argument("predictions", type=click.Path(path_type=Path))
@click.option("--task", required=True, help=options.TASK_HELP)
@options.corpus_options
@click.option("--name", help="The system's name in results. By default the file's, or its folder's.")
@click.option(
    "--track",
    type=click.Choice(["clip-by-clip", "whole-test-set"]),
    help="whole-test-set if any prediction drew on other test clips. Without it, the result is ranked apart.",
)
@click.option("--description", default="", help="One line on the system.")
@click.option("--url", default="", help="A link to its paper or code.")
@options.out_option
@options.json_option
def score_command(task: str, predictions: Path, as_json: bool, **settings: Any) -> None:
    """Score PREDICTIONS that another tool made.

    It is a table with the columns file and prediction, or a challenge's submission file.
    The result is marked as self-reported.
    """
    result = score(task, predictions, **settings)
    if as_json:
        click.echo(result.to_json(), nl=False)
    else:
        print_summary(result)
