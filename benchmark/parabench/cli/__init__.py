"""The command line. Each command parses, calls the library and prints."""

import atexit
import gc
import shlex
import sys
from collections.abc import Sequence
from itertools import batched
from typing import Any

import click

from parabench.cli import audit, cache, catalogue, compare, data, models, plugin, report, run, score, table
from parabench.plugins.registry import load_plugin, registry
from parabench.util.errors import ParabenchError
from parabench.util.terminal import say


class Main(click.Group):
    """Adds the plugins' commands, and shows users' mistakes without a traceback."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--plugin` may stand anywhere. It moves to the front, since a plugin can add the very command."""
        ctx.meta["typed"] = list(args)
        plugins, others, words = [], [], iter(args)
        for word in words:
            if word == "--":
                others += [word, *words]
            elif word == "--plugin":
                plugins += [word, next(words, "")]
            else:
                (plugins if word.startswith("--plugin=") else others).append(word)
        return super().parse_args(ctx, plugins + others)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *registry().all("command")})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        offered = registry().entries["command"].get(cmd_name)
        if offered and cmd_name in self.commands:
            say(
                f"Warning: The command '{cmd_name}' of {offered.package} is ignored: parabench has that name.", "yellow"
            )
        return self.commands.get(cmd_name) or (offered.provided if offered else None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ParabenchError as error:
            advice = f"\nTry: {_mended_command(ctx.meta['typed'], error.fix)}" if error.fix else ""
            raise click.ClickException(f"{error}{advice}") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from None


def _mended_command(typed: Sequence[str], fix: Sequence[str]) -> str:
    """The command with the flags of `fix`, each in place of an earlier one that sets the same thing."""

    def subject(flag: str, value: str) -> str:
        return value.partition("=")[0].replace("-", "_") if flag == "--task-set" else ""

    words = [piece for word in typed for piece in (word.split("=", 1) if word.startswith("--") else [word])]
    for flag, value in batched(fix, 2, strict=True):
        for place in reversed(range(len(words) - 1)):
            if words[place] == flag and subject(flag, words[place + 1]) == subject(flag, value):
                del words[place : place + 2]
    return shlex.join(["parabench", *words, *fix])


def _load_plugins(ctx: click.Context, parameter: click.Parameter, files: tuple[str, ...]) -> None:
    for file in files:
        load_plugin(file)


@click.group(cls=Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="parabench")
@click.option(
    "--plugin",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE.py",
    callback=_load_plugins,
    expose_value=False,
    is_eager=True,
    help="Load the tasks, methods and extractors of one file. Works with every command.",
)
def main() -> None:
    """Benchmark paralinguistic methods under each task's own protocol.

    Start with `parabench demo`, which needs no download.
    """
    # Importing torch and its like makes a million lasting objects. Sweeping them over and over, and
    # again at exit, takes seconds.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_sweep)


def _skip_last_sweep() -> None:
    # triton, which torch may import, reports each of its objects that is never collected as a leak.
    if "triton" not in sys.modules:
        gc.freeze()


for command in (
    audit.audit_command,
    cache.cache_group,
    catalogue.list_command,
    compare.compare_command,
    data.data_group,
    models.predict_command,
    models.train_command,
    plugin.plugin_group,
    report.report_command,
    run.run_command,
    score.score_command,
    table.table_command,
):
    main.add_command(command)
