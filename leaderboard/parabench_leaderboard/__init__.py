"""Checks and publishes results, and turns them into a static site. These are its public names."""

import click

import parabench as pb
from parabench_leaderboard import commands
lazy from parabench_leaderboard.demo import run_demo
lazy from parabench_leaderboard.embedding import add_umap
lazy from parabench_leaderboard.publishing.submissions import check, publish
lazy from parabench_leaderboard.site.pages import build_site

__all__ = ["add_umap", "build_site", "check", "publish", "run_demo"]


@pb.hookimpl
def parabench_commands() -> list[click.Command]:
    return [commands.leaderboard, commands.demo]
