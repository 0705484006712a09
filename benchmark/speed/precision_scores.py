"""A method's scores and extraction times on the open corpora, in fp32 and in the faster precisions.

A precision may be the default only if every score stays within 0.5 of fp32's. The exit status says whether it does.
"""

import sys
from pathlib import Path
from typing import Any

import click

import parabench as pb

LARGEST_CHANGE = 0.5
FOLDERS = {
    "emodb": "emodb",
    "als": "als",
    "ravdess": "ravdess",
    "ravdess-intensity": "ravdess",
    "speechocean-age": "speechocean762",
}


def _task(name: str, folder: Path) -> Any:
    if name != "als":
        return name
    settings: dict = {"unit": "speaker", "speaker_column": "diagnosis,speaker", "task_name": "als"}
    return pb.TableTask(table=folder / "labels.csv", target="diagnosis", **settings)


@click.command()
@click.argument("tasks", nargs=-1, type=click.Choice(list(FOLDERS)))
@click.option("--method", default="layer-fusion", show_default=True)
@click.option("--precision", "precisions", multiple=True, default=["bf16", "int8"], show_default=True)
@click.option("--corpora", envvar="PARABENCH_TEST_CORPORA", show_envvar=True, required=True, type=Path)
def main(tasks: tuple[str, ...], method: str, precisions: tuple[str, ...], corpora: Path) -> None:
    """Run TASKS, or all of them. Features stay in the usual cache, so a second call resumes."""
    click.echo("| Task | Precision | Score | Change | Extraction |\n| --- | --- | --- | --- | --- |")
    holds = True
    for name in tasks or FOLDERS:
        folder, scores = corpora / FOLDERS[name], {}
        for precision in ("fp32", *precisions):
            result = pb.run(_task(name, folder), method, data=folder, device="cpu", precision=precision)
            assert result.score is not None
            scores[precision] = result.score
            change, seconds = result.score - scores["fp32"], result.provenance.seconds["extraction"]
            holds = holds and abs(change) <= LARGEST_CHANGE
            click.echo(f"| {name} | {precision} | {result.score:.2f} | {change:+.2f} | {seconds:.0f} s |")
    sys.exit(0 if holds else 1)


main()
