"""`parabench plugin`."""

import shlex
from pathlib import Path
from typing import Any

import click

from parabench.cli import options
from parabench.cli.catalogue import KINDS
from parabench.util.terminal import say
lazy from parabench.authoring.conformance import check_plugin
lazy from parabench.authoring.scaffold import new_plugin


@click.group("plugin")
def plugin_group() -> None:
    """Start or check a task, method, extractor or metric of your own."""


@plugin_group.command("new")
@click.argument("name")
@click.option("--kind", required=True, type=click.Choice(KINDS))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="Where to make the folder NAME."
)
def new_command(name: str, kind: str, out: Path) -> None:
    """Write a small package that runs as it is, with a test."""
    source = new_plugin(name, kind, out)
    # A bare name would send pip to PyPI.
    folder = shlex.quote(str((out / name).resolve()))
    say(f"Wrote {source}. Next:\n  pip install --editable {folder}\n  parabench plugin check {name}")


@plugin_group.command("check")
@click.argument("name")
@options.settings_option("--set", "options", "An option of NAME, such as a small model to check it with.")
@options.data_option
@options.runtime_options
def check_command(name: str, **settings: Any) -> None:
    """Check that the task, method, extractor or metric NAME can be trusted.

    NAME may also be a .py file. Here `--precision auto` is fp32, in which small faults show.
    """
    passed = check_plugin(name, **settings)
    for check in passed:
        click.echo(f"ok  {check}")
    click.echo(f"{name} passed all {len(passed)} checks.")
