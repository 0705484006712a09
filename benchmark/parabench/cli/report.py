"""`parabench report`."""

from pathlib import Path
from typing import Any

import click

from parabench.cli import options
lazy from parabench.analysis.printing import print_report
lazy from parabench.analysis.report.steps import report


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN,...",
    help="Score each group of these columns. By default sex, age and any column that tells the label.",
)
@click.option("--positive", metavar="CLASS", help="Of two classes, the one that sensitivity is about.")
@click.option("--permutations", type=int, default=0, metavar="N", help="Fit again on N shuffles of the labels.")
@click.option(
    "--test-with",
    multiple=True,
    metavar="CHANGE,...",
    help="Test on changed audio: noise:DB, gain:DB, silence:SECONDS, reverb, phone or mp3.",
)
@click.option("--train-fraction", multiple=True, metavar="F,...", help="Fit again on shares of the training speakers.")
@click.option("--importances", is_flag=True, help="Find the named features that the method relies on.")
@click.option("--data", type=click.Path(path_type=Path), metavar="DIR", help="The corpus's folder, if it has moved.")
@click.option("--device", default="auto", show_default=True, help="Where to fit again, as for `parabench run`.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write a page with plots to this folder.")
@options.json_option
def report_command(run: Path, as_json: bool, **settings: Any) -> None:
    """Ask whether the result in the folder RUN holds.

    From the stored outputs it gives scores by group, clinical figures, calibration and the worst mistakes.
    --permutations, --test-with, --train-fraction and --importances fit the method again, and need the audio.
    """
    found = report(run, **settings)
    if as_json:
        click.echo(found.to_json())
    else:
        print_report(found)
