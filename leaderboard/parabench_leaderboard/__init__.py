"""Turns results into a static site."""

import click

import parabench as pb
from parabench_leaderboard import commands


@pb.hookimpl
def parabench_commands() -> list[click.Command]:
    return [commands.leaderboard, commands.compare, commands.demo]
