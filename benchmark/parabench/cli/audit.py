"""`parabench audit`."""

from pathlib import Path
from typing import Any

import click

from parabench.cli import options
lazy from parabench.analysis.audit.steps import audit
lazy from parabench.analysis.printing import print_audit


@click.command("audit")
@click.option("--task", required=True, help=options.TASK_HELP)
@options.corpus_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a page with plots to this folder, and the shortcut method's result.",
)
@options.json_option
def audit_command(task: str, as_json: bool, **settings: Any) -> None:
    """Ask whether a corpus can be trusted.

    It scores duration, level, silence, recording channel and each metadata column alone, under the task's
    own folds. It also lists unreadable clips and copies. It downloads no model.
    """
    found = audit(task, **settings)
    if as_json:
        click.echo(found.to_json())
    else:
        print_audit(found)
