"""Write the published form of runs, and check a folder of them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import parabench as pb
from parabench_leaderboard.publishing.collection import Paths, load_all, load_runs, load_verified, refuse, stem
from parabench_leaderboard.publishing.privacy import public_form
from parabench_leaderboard.publishing.restricted import without_individuals

PUBLISHED = Path("leaderboard/results")


def publish(runs: Paths, to: str | os.PathLike[str] = PUBLISHED) -> list[Path]:
    """Write each run, in the form that may be made public, as one file in the folder `to`. Returns the files.

    `runs` are result files, runs' folders, folders that hold them, or results. Nothing is uploaded. A file that
    is there already is only ever added to. If any run is refused, nothing is written.
    """
    results = load_runs(runs)
    if not results:
        raise pb.ParabenchError("There is no result to publish in the given folders.")
    files = {Path(to, f"{stem(result)}.json"): published_form(result) for result in results}
    earlier = {file: published_form(load_verified(file)) for file in files if file.exists()}
    taken = [
        f"{file} holds a run with these settings but other predictions. Remove it to replace it."
        for file, result in earlier.items()
        if result.totals != files[file].totals
    ]
    refuse([*_unfit(results), *taken])
    for file, result in files.items():
        content = result.to_json().encode()
        if file in earlier:
            if file.read_bytes() == content:
                pb.say(f"{file} is published already.")
                continue
            if lost := _differences(earlier[file], result):
                pb.say(
                    f"{file} is kept as it is: {result.path} would replace its {', '.join(lost[:5])}. "
                    "Remove it to replace it.",
                    "yellow",
                )
                continue
            pb.say(f"{file} is brought up to date with {result.path}.")
        with pb.atomic_write(file) as stream:
            stream.write(content)
    return list(files)


def check(results: Paths = PUBLISHED) -> list[Path]:
    """Raise a ParabenchError that names each result that does not add up, or holds something private.

    Returns the files that were checked.
    """
    loaded = load_all(results)
    advice = "Submit only what `parabench leaderboard publish` writes."
    leaks = [f"{result.path} {leak}. {advice}" for result in loaded for leak in _leaks(result)]
    refuse([*_unfit(loaded), *leaks])
    return [result.path for result in loaded if result.path]


def published_form(result: pb.Result) -> pb.Result:
    """What may be public, less the clips' names: they are half of the file, and no check or page uses them."""
    result = public_form(result)
    return result.model_copy(update={"details": result.details and result.details.model_copy(update={"names": ()})})


def obstacle(result: pb.Result) -> str | None:
    """Why no form of the result can be published, if so."""
    if result.score is None:
        return "it ran without test labels, so it has no score"
    if result.card.restricted and not result.bootstrap:
        return "its corpus is restricted, and its totals are those of a single test speaker"
    return None


def _unfit(results: Iterable[pb.Result]) -> list[str]:
    return [f"{result.path} cannot be published: {reason}." for result in results if (reason := obstacle(result))]


def _leaks(result: pb.Result) -> Iterator[str]:
    if result.path is None:
        return
    # The file's own card is what gets committed, and not the installed task's that `result` has.
    stored = pb.load_result(result.path)
    stored = stored.model_copy(update={"card": stored.card.model_copy(update={"restricted": result.card.restricted})})
    impersonal = without_individuals(stored)
    if fields := _differences(stored, impersonal):
        yield f"tells of single clips or speakers of {result.task}, which is restricted, in {', '.join(fields[:5])}"
    elif stored.card.restricted and result.path.with_name("predictions.csv").exists():
        yield f"lies beside the predictions.csv of {result.task}, which is restricted"
    if fields := _differences(impersonal, public_form(impersonal)):
        yield f"holds a local path or something else that is private, in {', '.join(fields[:5])}"


def _differences(old: pb.Result, new: pb.Result) -> list[str]:
    """The fields that hold something in `old`, and something else or nothing in `new`."""

    def places(before: Any, after: Any, name: str) -> Iterator[str]:
        if before == after or before in (None, "", (), {}):
            return
        if isinstance(before, dict) and isinstance(after, dict) and before.keys() <= after.keys():
            for key, value in before.items():
                yield from places(value, after[key], f"{name}.{key}")
        else:
            yield name.removeprefix(".")

    return list(places(old.model_dump(), new.model_dump(), ""))
