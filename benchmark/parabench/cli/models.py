"""`parabench train` and `parabench predict`."""

import json
from pathlib import Path
from typing import Any

import click

from parabench.cli import options
from parabench.cli.run import WithPluginHelp
from parabench.contracts.task_metric import metric_for
from parabench.util.terminal import say
lazy from parabench.run.saved_model import predict
lazy from parabench.run.train_and_save import train


@click.command("train", cls=WithPluginHelp)
@click.option("--task", required=True, help=options.TASK_HELP)
@click.option("--method", required=True, help="A method's name.")
@options.corpus_options
@options.method_options
@click.option("--seed", default=0, show_default=True, help=options.SEED_HELP)
@options.runtime_options
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="MODEL", help="The file to write.")
def train_command(**settings: Any) -> None:
    """Fit a method on all labelled clips, and save the model."""
    info = train(**settings).info
    say(f"Saved {info.method}, trained on {info.n_clips} clips of {info.task}, as {settings['out']}.")
    if info.tuning_score is not None:
        metric = metric_for(info.card)
        say(f"Tuning {metric.label} {metric.format(info.tuning_score)}, which is optimistic; `run` gives a fair score.")


@click.command("predict")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("audio", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--window", type=float, metavar="SECONDS", help="Label each stretch of this length.")
@click.option(
    "--hop", type=float, metavar="SECONDS", help="From one window's start to the next. By default its length."
)
@options.runtime_options
@options.json_option
def predict_command(model: Path, audio: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Label AUDIO with a saved MODEL, as CSV.

    AUDIO are files, folders, or tables with the column file and perhaps start, end and speaker.

    Here `--precision auto` is the precision that the model was trained in.
    """
    predictions = predict(model, audio, **settings)
    if as_json:
        columns = predictions.columns()
        click.echo(json.dumps([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]))
    else:
        click.echo(predictions.to_csv(), nl=False)
