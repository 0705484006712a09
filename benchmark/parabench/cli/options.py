"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

type Decorator = Callable[[Any], Any]


def _settings(ctx: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> dict[str, str | None]:
    settings: dict[str, str | None] = {}
    for word in words:
        key, equals, value = (piece.strip() for piece in word.partition("="))
        if not (key and equals):
            raise click.BadParameter(f"'{word}' is not of the form KEY=VALUE.")
        key = key.replace("-", "_")
        if key in settings:
            raise click.BadParameter(f"{key} is given twice. Give it once; an option of several values takes a,b,c.")
        settings[key] = value
    return settings


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def settings_option(flag: str, name: str, help: str) -> Decorator:
    """A repeatable KEY=VALUE option, which arrives as a dict."""
    return click.option(flag, name, multiple=True, callback=_settings, metavar="KEY=VALUE", help=help)


TASK_HELP = "A task's name, or your own corpus: a table, a manifest, a folder or a corpus file."
SEED_HELP = "The same seed gives the same predictions."
data_option = click.option("--data", type=click.Path(path_type=Path), metavar="DIR", help="The corpus's folder.")
corpus_options = _together(
    data_option,
    click.option("--target", metavar="COLUMN", help="The label column, where the task is your own corpus."),
    settings_option("--task-set", "task_options", "An option of the task; see `parabench list TASK`."),
)
method_options = settings_option("--set", "options", "An option of the method; see `parabench list METHOD`.")
runtime_options = _together(
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N, mps or xpu."),
    click.option(
        "--precision",
        type=click.Choice(["auto", "fp32", "bf16", "int8"]),
        default="auto",
        show_default=True,
        help="auto takes bf16 where the hardware has it. int8 is faster still on a CPU with VNNI.",
    ),
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="Each run gets a folder under this one.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
