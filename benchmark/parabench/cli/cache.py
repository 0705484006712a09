"""`parabench cache`."""

import json

import click
lazy from rich.filesize import decimal

from parabench.cli import options
from parabench.features.pruning import CacheEntry, cache_entries, prune_cache
from parabench.util.locations import cache_root
from parabench.util.terminal import print_table


@click.group("cache")
def cache_group() -> None:
    """Show or prune the cached features and checkpoints."""


@cache_group.command("show")
@options.json_option
def show_command(as_json: bool) -> None:
    """List what the cache holds."""
    entries = cache_entries()
    if as_json:
        listed = [{key: value for key, value in vars(entry).items() if key != "files"} for entry in entries]
        click.echo(json.dumps({"folder": cache_root(), "entries": listed}, indent=2, default=str))
    else:
        _print(entries, "The cache holds")


@cache_group.command("prune")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--older-than", type=click.FloatRange(0), metavar="DAYS", help="Only what was last used this long ago.")
@click.option("--all", "everything", is_flag=True, help="Whatever its age.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
def prune_command(names: tuple[str, ...], older_than: float | None, everything: bool, dry_run: bool) -> None:
    """Delete what has not been used for 30 days, or else all under each NAME that `show` lists."""
    if older_than is None:
        older_than = 0 if names or everything else 30
    _print(prune_cache(names, idle_days=older_than, dry_run=dry_run), "Would free" if dry_run else "Freed")


def _print(entries: list[CacheEntry], verb: str) -> None:
    if entries:
        rows = [
            (entry.name, entry.kind, decimal(entry.size), f"{entry.idle_days:.0f}", entry.settings) for entry in entries
        ]
        print_table(["Name", "Kind", "Size", "Days idle", "Settings"], rows)
    click.echo(f"{verb} {decimal(sum(entry.size for entry in entries))} in {cache_root()}")
