"""`parabench run`."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from parabench.cli import catalogue, options
from parabench.plugins.registry import registry
from parabench.util.errors import ParabenchError, listing
lazy import parabench as pb
lazy from parabench.results.summary import print_overview
lazy from parabench.run.batch import Batch

_FILE_OVERRIDES = {"out", "device", "precision", "scheduler"}


class WithPluginHelp(click.Command):
    """Its help ends with the options of the tasks and methods that the command line names."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = [word for arg in args for word in arg.split("=", 1)]
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        kinds = {"--task": ("task", "--task-set"), "--method": ("method", "--set")}
        for flag, name in pairwise(ctx.meta.get("words", ())):
            if flag not in kinds:
                continue
            entry = registry().entries[kinds[flag][0]].get(name)
            if described := catalogue.describe(entry) if entry else catalogue.describe_table(name):
                rows = [
                    (f"{kinds[flag][1]} {key}=...", "{} [{}]".format(about["help"], catalogue.option_help(about)[-1]))
                    for key, about in described["options"].items()
                ]
                with formatter.section(f"Options of {name}"):
                    formatter.write_dl(rows or [("(none)", "")])


@click.command("run", cls=WithPluginHelp)
@click.option("--task", "tasks", multiple=True, help=f"{options.TASK_HELP} May be repeated.")
@click.option(
    "--train-on", multiple=True, metavar="TASK", help="Train on this task, and test on all of --task. May be repeated."
)
@click.option("--method", "methods", multiple=True, help="A method's name. May be repeated.")
@click.option("--file", type=click.Path(path_type=Path), metavar="RUNS.toml", help="Do the runs that this file lists.")
@options.corpus_options
@options.method_options
@click.option("--seed", multiple=True, default=[0], show_default=True, help=f"{options.SEED_HELP} May be repeated.")
@options.runtime_options
@options.out_option
@click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers.")
@options.json_option
def run_command(tasks: list[str], methods: list[str], file: Path | None, as_json: bool, **settings: Any) -> None:
    """Run each method on each task, and score it.

    With --method NAME, --help also shows that method's options.
    """
    if file:
        source = click.get_current_context().get_parameter_source
        given = {key: value for key, value in settings.items() if source(key) != click.core.ParameterSource.DEFAULT}
        if tasks or methods or given.keys() - _FILE_OVERRIDES:
            raise click.UsageError("With --file, the tasks, methods and their options go in the file.")
        _report(pb.run_file(file, **given), as_json)
    elif not (tasks and methods):
        raise click.UsageError("Give --task and --method, or --file. `parabench list` shows the names.")
    elif len(tasks) > 1 or len(methods) > 1 or len(settings["seed"]) > 1:
        _report(pb.run_many(tasks, methods, **settings), as_json)
    else:
        result = pb.run(tasks[0], methods[0], **settings | {"seed": settings["seed"][0]})
        if as_json:
            click.echo(result.to_json(), nl=False)
        else:
            pb.print_summary(result)


def _report(batch: Batch, as_json: bool) -> None:
    if as_json:
        results = [result.model_dump(mode="json") for result in batch.results]
        click.echo(json.dumps({"results": results, "failures": [failure._asdict() for failure in batch.failures]}))
    elif batch.results:
        print_overview(batch.results)
    if batch.failures:
        reasons = (f"{method} on {task}: {reason.splitlines()[0]}" for task, method, reason in batch.failures)
        total = len(batch.results) + len(batch.failures)
        raise ParabenchError(f"{len(batch.failures)} of {total} runs failed:{listing(reasons, None)}")
