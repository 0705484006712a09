"""The commands `leaderboard` and `demo`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

import parabench as pb
lazy from parabench_leaderboard.demo import print_demo, run_demo
lazy from parabench_leaderboard.embedding import add_umap
lazy from parabench_leaderboard.publishing.submissions import check, publish
lazy from parabench_leaderboard.site.pages import build_site

PUBLISHED = Path("leaderboard/results")
_EXISTING = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def leaderboard() -> None:
    """Check and publish results, and build their site."""


@leaderboard.command("build")
@click.argument("results", nargs=-1, required=True, type=_EXISTING)
@click.option("--out", type=_FOLDER, default="site", show_default=True, help="The site's folder.")
@click.option(
    "--source",
    metavar="URL",
    envvar="PARABENCH_SOURCE",
    show_envvar=True,
    help="The repository that the pages link to, for installing parabench and submitting results.",
)
@_json_option
def build_command(results: tuple[Path, ...], out: Path, source: str | None, as_json: bool) -> None:
    """Build the static site, and print its first page's path.

    RESULTS are result files, runs, or folders that hold them.
    """
    _print_files([build_site(results, out, source=source)], as_json)


@leaderboard.command("publish")
@click.argument("runs", nargs=-1, required=True, type=_EXISTING)
@click.option("--to", type=_FOLDER, default=PUBLISHED, show_default=True, help="The folder of published results.")
@_json_option
def publish_command(runs: tuple[Path, ...], to: Path, as_json: bool) -> None:
    """Write RUNS in the form that may be made public.

    Nothing is uploaded. Local paths go, and for a restricted corpus so does all that tells of a clip or a speaker.
    """
    _print_files(publish(runs, to), as_json)


@leaderboard.command("check")
@click.argument("results", nargs=-1, type=_EXISTING)
@_json_option
def check_command(results: tuple[Path, ...], as_json: bool) -> None:
    """Check that RESULTS add up and may be made public.

    Without RESULTS it checks leaderboard/results.
    """
    files = check(results or PUBLISHED)
    if as_json:
        _print_files(files, as_json)
    pb.say(f"Checked: {len(files)}. Each agrees with its totals and replicates, and holds nothing that is private.")
    pb.say("This cannot show that a run took place as described, or that test labels played no part in it.", "dim")


@leaderboard.command("umap")
@click.argument("run", type=_EXISTING)
@click.option("--data", type=click.Path(path_type=Path), metavar="DIR", help="The corpus's folder, if it has moved.")
@_json_option
def umap_command(run: Path, data: Path | None, as_json: bool) -> None:
    """Add a UMAP of the method's features to RUN, for its page."""
    _print_files([add_umap(run, data)], as_json)


@click.command("demo")
@click.option("--out", type=_FOLDER, default="parabench-demo", show_default=True, help="For the runs and the site.")
@_json_option
def demo(out: Path, as_json: bool) -> None:
    """Run a few methods on synthetic audio, and build their site."""
    results, index = run_demo(out)
    if as_json:
        _print_files([*(result.path for result in results if result.path), index], as_json)
    else:
        print_demo(results, index)


def _print_files(files: Sequence[Path], as_json: bool) -> None:
    names = list(map(str, files))
    click.echo(json.dumps({"files": names}, indent=2) if as_json else "\n".join(names))
