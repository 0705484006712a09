"""Run the speed benchmarks, and print each as a ratio from this one run."""

import importlib
import os
import tempfile
from pathlib import Path

import click
from measure import Bench

import parabench as pb

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--corpora",
    envvar="PARABENCH_TEST_CORPORA",
    show_envvar=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of real audio.",
)
@click.option("--device", default="cpu", show_default=True)
def main(names: tuple[str, ...], corpora: Path, device: str) -> None:
    """Run the benchmarks in NAMES, or all of them. Nothing else should run meanwhile."""
    runtime = pb.Runtime.detect(device)
    click.echo(f"{runtime.hardware}; {runtime.precision}\n")
    click.echo("| Work | parabench | Against | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- |")
    for name in names or NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PARABENCH_CACHE"] = str(Path(scratch, "cache"))
            for row in importlib.import_module(f"bench_{name}").compare(Bench(corpora, Path(scratch), device)):
                ours, other = (f"{value:.3g} {row.unit}" for value in (row.ours, row.other))
                ratio = f"{row.other / row.ours:.2f}"
                click.echo(f"| {row.work} | {ours} | {row.against}: {other} | {ratio} | {row.target} | {row.remark} |")


main()
