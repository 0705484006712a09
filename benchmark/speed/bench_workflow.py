"""Each step from a corpus to a site, by command and from Python: does ten times the corpus take ten times as long?

The command's time includes starting Python. The function's is that in a process that has used it before.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measure import Bench, Comparison, timed
from stand_ins import write_m4a_copy, write_noise_corpus, write_other_forms

import parabench as pb
import parabench_leaderboard as leaderboard


class Step(NamedTuple):
    name: str
    command: Sequence[object]
    function: Callable[[], object]


def _check(name: str, task: Path) -> Step:
    return Step(name, ["data", "check", task, "--target", "label"], partial(pb.check_data, task, target="label"))


def _run(name: str, table: Path, method: str) -> Step:
    command = ["run", "--task", table, "--target", "label", "--method", method]
    return Step(name, command, partial(pb.run, table, method, target="label"))


def _steps(folder: Path, clips: int) -> list[Step]:
    """In order, since each finds what the earlier ones left in the cache and the working folder."""
    table = write_noise_corpus(folder, clips)
    train = ["train", "--task", table, "--target", "label", "--method", "shortcut", "--out", "model.npz"]
    return [
        _check("Check a CSV table of WAV files, cold", table),
        _check("Check a ninth of them as M4A, cold", write_m4a_copy(table, 9)),
        _check("Check the CSV table, warm", table),
        *(_check(f"Check it as {form}, warm", task) for form, task in write_other_forms(table).items()),
        _run("Run `shortcut`, with its features cold", table, "shortcut"),
        _run("Run `chance`, warm", table, "chance"),
        Step("Compare the two", ["compare", "chance", "shortcut"], partial(pb.compare, "chance", "shortcut")),
        Step("Make their table", ["table", "results"], partial(pb.table, "results")),
        Step(
            "Publish them",
            ["leaderboard", "publish", "results", "--to", "public"],
            partial(leaderboard.publish, "results", to="public"),
        ),
        Step("Build their site", ["leaderboard", "build", "public"], partial(leaderboard.build_site, "public", "site")),
        Step("Train `shortcut`", train, partial(pb.train, table, "shortcut", target="label", out="model.npz")),
        Step("Predict the table", ["predict", "model.npz", table], partial(pb.predict, "model.npz", table)),
    ]


def _by_command(bench: Bench, steps: list[Step]) -> list[float]:
    with chdir(bench.folder()):
        cache = bench.folder()
        return [bench.parabench(*step.command, cache=cache).seconds for step in steps]


def _from_python(bench: Bench, steps: list[Step]) -> list[float]:
    with chdir(bench.folder()):
        os.environ["PARABENCH_CACHE"] = str(bench.folder())
        return [timed(step.function)[0] for step in steps]


def compare(bench: Bench, clips: int = 20_000) -> Iterator[Comparison]:
    small, large = (_steps(bench.folder(), count) for count in (clips // 10, clips))
    _from_python(bench, small)  # For the imports.
    for interface, seconds_of in {"by command": _by_command, "from Python": _from_python}.items():
        for step, few, many in zip(small, seconds_of(bench, small), seconds_of(bench, large), strict=True):
            work = f"{step.name}: {clips:,} clips, {interface}"
            yield Comparison(work, many, 10 * few, "ten times a tenth of them", "1", remark=f"a tenth: {few:.2f} s")
