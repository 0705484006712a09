"""The command line. Each command parses, calls the library and prints."""

from typing import Any

import click

from parabench.cli import catalogue, run
from parabench.errors import ParabenchError
from parabench.plugins import registry


class Main(click.Group):
    """Adds the plugins' commands, and shows users' mistakes without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *registry().all("command")})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or registry().all("command").get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ParabenchError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from None


@click.group(cls=Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="parabench")
def main() -> None:
    """Benchmark paralinguistic methods under each task's own protocol.

    Start with `parabench demo`, which needs no download.
    """


for command in (catalogue.list_command, run.run_command):
    main.add_command(command)
