"""The commands `leaderboard`, `compare` and `demo`. Each imports its work only when it runs."""

import json
from pathlib import Path

import click

import parabench as pb

PUBLISHED = Path("leaderboard/results")
_EXISTING = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group()
def leaderboard() -> None:
    """Check and publish results, and build their site."""


@leaderboard.command()
@click.argument("results", nargs=-1, required=True, type=_EXISTING)
@click.option("--out", type=_FOLDER, default="site", show_default=True, help="The site's folder.")
def build(results: tuple[Path, ...], out: Path) -> None:
    """Build the static site, and print its first page's path.

    RESULTS are result files, runs, or folders that hold them.
    """
    from parabench_leaderboard.site.pages import build_site

    click.echo(build_site(results, out))


@leaderboard.command()
@click.argument("runs", nargs=-1, required=True, type=_EXISTING)
@click.option("--to", type=_FOLDER, default=PUBLISHED, show_default=True, help="The folder of published results.")
def publish(runs: tuple[Path, ...], to: Path) -> None:
    """Write RUNS in the form that may be made public.

    Nothing is uploaded. Local paths go, and for a restricted corpus so does all that tells of a clip or a speaker.
    """
    from parabench_leaderboard.publishing.submissions import publish as publish_runs

    for file in publish_runs(runs, to):
        click.echo(file)


@leaderboard.command()
@click.argument("results", nargs=-1, type=_EXISTING)
def check(results: tuple[Path, ...]) -> None:
    """Check that RESULTS add up and may be made public.

    Without RESULTS it checks leaderboard/results.
    """
    from parabench_leaderboard.publishing.submissions import check as check_published

    count = len(check_published(results or [PUBLISHED]))
    pb.say(f"Checked: {count}. Each agrees with its totals and replicates, and holds nothing that must stay private.")
    pb.say("This cannot show that a run took place as described, or that test labels played no part in it.", "dim")


@leaderboard.command()
@click.argument("run", type=_EXISTING)
@click.option("--data", type=click.Path(path_type=Path), metavar="DIR", help="The corpus's folder.")
@click.option("--table", type=_EXISTING, help="The table, for a run on your own corpus.")
def umap(run: Path, data: Path | None, table: Path | None) -> None:
    """Add a UMAP of the method's features to RUN, for its page."""
    from parabench_leaderboard.embedding import add_umap

    click.echo(add_umap(run, data, table))


@click.command()
@click.argument("first", type=_EXISTING)
@click.argument("second", type=_EXISTING)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def compare(first: Path, second: Path, as_json: bool) -> None:
    """Say whether two results really differ, by a paired bootstrap."""
    from parabench_leaderboard.ranking.comparison import compare_runs

    comparison = compare_runs(first, second)
    click.echo(json.dumps(comparison.fields(), indent=2) if as_json else comparison.text())


@click.command()
@click.option("--out", type=_FOLDER, default="parabench-demo", show_default=True, help="For the runs and the site.")
def demo(out: Path) -> None:
    """Run a few methods on synthetic audio, and build their site."""
    from parabench_leaderboard.demo import run_demo

    run_demo(out)
