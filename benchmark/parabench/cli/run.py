"""`parabench run`."""

from typing import Any

import click

from parabench.cli import options


@click.command("run")
@click.option("--task", required=True, help="A task's name, or your own table of clips (CSV, TSV, xlsx).")
@click.option("--method", required=True, help="A method's name.")
@options.corpus_options
@options.method_options
@options.runtime_options
@options.out_option
@click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers.")
@options.json_option
def run_command(task: str, method: str, as_json: bool, **settings: Any) -> None:
    """Run a method on a task, and score it."""
    from parabench.harness import run
    from parabench.summary import print_summary

    result = run(task, method, **settings)
    if as_json:
        click.echo(result.to_json(), nl=False)
    else:
        print_summary(result)
