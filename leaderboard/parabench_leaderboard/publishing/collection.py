"""Find result files, read them, and refuse those that do not add up."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import parabench as pb
from parabench_leaderboard.folder import written_files
from parabench_leaderboard.publishing import verification
from parabench_leaderboard.publishing.cards import with_installed_card

type Paths = str | os.PathLike[str] | pb.Result | Iterable[str | os.PathLike[str] | pb.Result]

MOST_RESULTS = 20_000
_RESULT_NAME = re.compile(r"(result|.+_.+_[0-9a-f]{8,32})\.json")


def slug(name: str) -> str:
    """A name as part of a file name or an address. Different names stay different, on any file system."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return name if plain == name else f"{plain}-{pb.digest(name)[:8]}".lstrip("-")


def stem(result: pb.Result) -> str:
    """Names a run's published file and its page."""
    return f"{slug(result.task)}_{slug(result.method)}_{result.run_id}"


def entry_name(result: pb.Result) -> str:
    return f"{result.method} {result.variant}".strip()


def precedence(result: pb.Result) -> tuple:
    """Of several results for one entry the greatest counts: parabench's own run, then the newest. Never the best."""
    has_umap = bool(result.details and result.details.embedding)
    return not result.self_reported, result.provenance.created, result.run_id, has_umap


def result_files(paths: Iterable[Path]) -> list[Path]:
    """Files are taken as given. A folder gives the JSON files in and below it, but for those of a site."""
    files = list({file.resolve(): file for path in paths for file in _files_under(Path(path))}.values())
    if len(files) > MOST_RESULTS:
        raise pb.ParabenchError(f"There are {len(files)} result files, and the limit is {MOST_RESULTS}.")
    return files


def _files_under(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise pb.ParabenchError(f"{path} does not exist.")
    if not path.is_dir():
        yield path
    of_sites: set[Path] = set()
    for parent, folders, names in os.walk(path):
        of_sites |= {Path(parent, name) for name in written_files(Path(parent))}
        if "result.json" in names:
            # A task may write JSON of its own into a run's folder.
            names = list(filter(_RESULT_NAME.fullmatch, names))
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if name.endswith(".json") and name[0] != ".")
        yield from (file for file in files if file not in of_sites)


def load_verified(path: Path) -> pb.Result:
    result = pb.load_result(path)
    if found := verification.problems(result):
        raise pb.ParabenchError(f"{result.path} does not add up: {'; '.join(found)}.")
    return with_installed_card(result)


def load_all(paths: Paths) -> list[pb.Result]:
    """The results under `paths`. One error names every file that is refused."""
    given = [paths] if isinstance(paths, str | os.PathLike | pb.Result) else paths
    files, results, refusals = result_files(map(_path_of, given)), [], []
    with pb.progress("Checking results", len(files)) as advance:
        for file in files:
            try:
                results.append(load_verified(file))
            except pb.ParabenchError as error:
                refusals.append(str(error))
            advance(1)
    refuse([*refusals, *contradictions(results)])
    # Where results disagree on whether an unknown task is restricted, it is.
    restricted = {result.task for result in results if result.card.restricted}
    return [
        result.model_copy(update={"card": result.card.model_copy(update={"restricted": result.task in restricted})})
        for result in results
    ]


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


def distinct_runs(results: Iterable[pb.Result]) -> list[pb.Result]:
    """One result per run, since a run is often given twice: as it was made, and as it was published."""
    return list({stem(result): result for result in sorted(results, key=precedence)}.values())
