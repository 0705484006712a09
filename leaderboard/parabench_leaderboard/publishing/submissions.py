"""The published form of a run, and the check of a folder of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import parabench as pb
from parabench_leaderboard.publishing import privacy
from parabench_leaderboard.publishing.collection import distinct_runs, load_all, refuse, stem


def published_form(result: pb.Result) -> pb.Result:
    """What may be public, less the clips' names: they are half of the file, and no check or page uses them."""
    result = privacy.public_form(result)
    return result.model_copy(update={"details": result.details and result.details.model_copy(update={"names": ()})})


def obstacle(result: pb.Result) -> str | None:
    """Why no form of the result can be published, if so."""
    if result.score is None:
        return "it ran without test labels, so it has no score"
    if result.card.restricted and not result.bootstrap:
        return "its corpus is restricted, and its totals are those of a single test speaker"
    return None


def publish_runs(runs: Iterable[Path], folder: Path) -> list[Path]:
    """Write one file per run into `folder`. If any run is refused, nothing is written."""
    results = load_all(runs)
    if not results:
        raise pb.ParabenchError("There is no result to publish in the given folders.")
    files = {folder / f"{stem(result)}.json": result for result in distinct_runs(map(published_form, results))}
    taken = [
        f"{file} holds a run with these settings but other predictions. Remove it to replace it."
        for file, result in files.items()
        if file.exists() and pb.load_result(file).totals != result.totals
    ]
    refuse([*_unfit(results), *taken])
    for file, result in files.items():
        with pb.atomic_write(file) as stream:
            stream.write(result.to_json().encode())
    return list(files)


def check_published(paths: Iterable[Path]) -> int:
    """Refuse results that do not add up or hold something private. Returns how many there are."""
    results = load_all(paths)
    advice = "Submit only what `parabench leaderboard publish` writes."
    leaks = [f"{result.path} {leak}. {advice}" for result in results for leak in _leaks(result)]
    refuse([*_unfit(results), *leaks])
    return len(results)


def _unfit(results: Iterable[pb.Result]) -> list[str]:
    return [f"{result.path} cannot be published: {reason}." for result in results if (reason := obstacle(result))]


def _leaks(result: pb.Result) -> Iterator[str]:
    if privacy.without_individuals(result) != result:
        yield f"tells of single clips or speakers of {result.task}, which is restricted"
    elif result.card.restricted and result.path and result.path.with_name("predictions.csv").exists():
        yield f"lies beside the predictions.csv of {result.task}, which is restricted"
    if privacy.without_local_paths(result) != result:
        yield "holds a local path"
