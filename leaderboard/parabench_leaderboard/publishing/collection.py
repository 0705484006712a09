"""Find result files, read them, and refuse those that do not add up."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import parabench as pb
from parabench_leaderboard.publishing import verification
from parabench_leaderboard.publishing.cards import installed_cards, with_installed_card

type Paths = str | os.PathLike[str] | pb.Result | Iterable[str | os.PathLike[str] | pb.Result]


def slug(name: str) -> str:
    """A name as part of a file name or an address. Different names stay different, on any file system."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return name if plain == name else f"{plain}-{pb.digest(name)[:8]}".lstrip("-")


def stem(result: pb.Result) -> str:
    """Names a run's published file and its page."""
    return f"{slug(result.task)}_{slug(result.method)}_{result.run_id}"


def load_verified(path: Path) -> pb.Result:
    result = pb.load_result(path)
    if found := verification.problems(result):
        raise pb.ParabenchError(f"{result.path} does not add up: {'; '.join(found)}.")
    return with_installed_card(result)


def load_all(paths: Paths) -> list[pb.Result]:
    """The results under `paths`. One error names every file that is refused."""
    given = [paths] if isinstance(paths, str | os.PathLike | pb.Result) else paths
    files, results, refusals = pb.find_results(map(_path_of, given)), [], []
    with pb.progress("Checking results", len(files)) as advance:
        for file in files:
            try:
                results.append(load_verified(file))
            except pb.ParabenchError as error:
                refusals.append(str(error))
            advance(1)
    refuse([*refusals, *contradictions(results)])
    return _with_shared_restrictions(results)


def load_runs(paths: Paths) -> list[pb.Result]:
    """One result per run. A run is often given twice: as it was made, and as it was published."""
    results = load_all(paths)
    kept = {stem(result): result for result in pb.distinct_runs(results)}
    for result in results:
        other = kept.get(stem(result), result)
        if other.totals != result.totals:
            pb.say(f"{result.path} is left out: {other.path} is a newer run with the very same settings.", "yellow")
    return list(kept.values())


def _with_shared_restrictions(results: Sequence[pb.Result]) -> list[pb.Result]:
    """Where results disagree on whether a task that is not installed is restricted, it is."""
    installed = installed_cards()
    unknown = [result for result in results if result.task not in installed]
    # A cross-corpus result may be restricted for the sake of the corpus that it was trained on.
    strict = [result for result in unknown if result.card.restricted and not result.trained_on]
    tasks, fingerprints = {result.task for result in strict}, {result.fingerprint for result in strict}

    def restricted(result: pb.Result) -> pb.Result:
        if result.task in installed or not (result.task in tasks or result.fingerprint in fingerprints):
            return result
        return result.model_copy(update={"card": result.card.model_copy(update={"restricted": True})})

    return list(map(restricted, results))


def _path_of(given: str | os.PathLike[str] | pb.Result) -> Path:
    if not isinstance(given, pb.Result):
        return Path(given)
    if given.path is None:
        raise pb.ParabenchError(f"The result of {given.method} on {given.task} is in no file. Give its run's folder.")
    return given.path


def contradictions(results: Iterable[pb.Result]) -> Iterator[str]:
    first: dict[str, pb.Result] = {}
    for result in results:
        if result.score is not None:
            other = first.setdefault(result.fingerprint, result)
            if not verification.same_test_set(other, result):
                yield f"{result.path} has the fingerprint of {other.path}, but other test clips, labels or speakers."


def refuse(reasons: Sequence[str]) -> None:
    if reasons:
        raise pb.ParabenchError(reasons[0] if len(reasons) == 1 else f"These are refused:{pb.listing(reasons, 50)}")
