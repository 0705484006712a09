"""Find result files, and read them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from parabench.results.result import LARGEST_FILE_BYTES, Result, load_result
from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk
from parabench.util.terminal import say

MOST_RESULTS = 20_000
SITE_MANIFEST = ".parabench-site"
"""In a site's folder, the JSON list of the files that the build wrote."""

_RESULT_NAME = re.compile(r"(result|.+_.+_[0-9a-f]{8,32})\.json")

type ResultSources = str | Path | Result | Iterable[str | Path | Result]


def find_results(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """Files are taken as given. A folder gives the results in and below it, but for the copies in a site."""
    given = [paths] if isinstance(paths, str | Path) else paths
    files = {file.resolve(): file for path in given for file in _files_under(Path(path))}
    if len(files) > MOST_RESULTS:
        raise ParabenchError(f"There are {len(files)} result files, and the limit is {MOST_RESULTS}.")
    return list(files.values())


def load_results(sources: ResultSources) -> list[Result]:
    """Give results, their files, or folders that hold them. One error names every file that cannot be read."""
    results, refusals = [], []
    for source in [sources] if isinstance(sources, str | Path | Result) else sources:
        if isinstance(source, Result):
            results.append(source)
            continue
        files = find_results(source)
        if not files:
            refusals.append(f"There is no result under {Path(source).resolve()}.")
        for file in files:
            try:
                results.append(load_result(file))
            except ParabenchError as error:
                refusals.append(str(error))
    if refusals:
        raise ParabenchError(refusals[0] if len(refusals) == 1 else f"These cannot be read:{listing(refusals)}")
    return results


def _files_under(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise ParabenchError(f"{path} does not exist.")
    if not path.is_dir():
        yield path
    of_sites: set[Path] = set()
    visited = set()
    for folder, name in walk(path):
        file = Path(folder, name)
        if folder not in visited:
            visited.add(folder)
            of_sites |= {Path(folder, written) for written in site_files(Path(folder))}
        if file.is_symlink() and not file.exists():
            say(f"Skipped {file}: it is a link that leads nowhere.", "yellow")
        elif file.suffix != ".json" or file in of_sites:
            continue
        elif _RESULT_NAME.fullmatch(name):
            yield file
        elif file.with_name("result.json").exists():
            # A run's folder holds other JSON files of its own.
            continue
        elif file.stat().st_size <= LARGEST_FILE_BYTES and b'"format_version"' in file.read_bytes():
            yield file
        else:
            say(f"Skipped {file}: it is not a parabench result.", "yellow")


def site_files(folder: Path) -> set[str]:
    """What the builds of a site wrote into `folder`, as relative paths."""
    try:
        return set(map(str, json.loads((folder / SITE_MANIFEST).read_bytes())))
    except FileNotFoundError:
        return set()
    except ValueError, TypeError:
        raise ParabenchError(f"{folder / SITE_MANIFEST} is damaged. Build the site into an empty folder.") from None
