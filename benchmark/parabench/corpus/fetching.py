"""Download an open corpus. Its folder appears only when it is whole.

pooch would not do: it neither resumes a download, which matters at 10 GB, nor heeds Retry-After, nor
limits what an archive unpacks to.
"""

import shutil
import time
from pathlib import Path
from urllib.parse import urlsplit

lazy import requests
lazy import urllib3
lazy from filelock import FileLock

from parabench.compute.versions import versions
from parabench.contracts.task import Download, Task
from parabench.corpus.archives import unpack
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.util.errors import ParabenchError
from parabench.util.files import checksum, file_name
from parabench.util.terminal import progress, say

ATTEMPTS = 3
"""In a row that bring no new bytes."""
PAUSE_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
"""If the server asks for a longer pause, the user is told instead."""
LARGEST_EXCESS = 10
"""A download is stopped at this many times the size that its task estimates."""
FETCHED_UNASKED_BYTES = 1_000_000_000
_TIMEOUT_SECONDS = 30


def corpus_folder(task: Task, data: Path | None) -> Path:
    """The folder that the task reads. A small open corpus that is missing is fetched first."""
    size = sum(download.size for download in task.downloads)
    if not data and 0 < size <= FETCHED_UNASKED_BYTES and not task.default_folder().exists():
        fetch(task)
    return task.locate(data)


def fetch(task: TaskLike, *, data: str | Path | None = None) -> Path:
    """Download and unpack the task's corpus into `data`, or its folder under PARABENCH_DATA, and return that."""
    chosen = find_task(task)
    if not chosen.downloads:
        raise ParabenchError(f"{chosen.name} cannot be downloaded. {chosen.card.obtain}".strip())
    folder = Path(data).expanduser().resolve() if data else chosen.default_folder().resolve()
    # Beside the folder, so that the last step is a rename within one disk.
    staging = folder.with_name(f".{folder.name}.fetching")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists() and any(folder.iterdir()):
            say(f"{folder} already holds files, so nothing is fetched. `parabench data check` says if it is whole.")
            return folder
        say(f"Fetching {chosen.card.title} into {folder}. Licence: {chosen.card.licence or 'not stated'}.")
        unpacked = staging / "unpacked"
        shutil.rmtree(unpacked, ignore_errors=True)
        unpacked.mkdir(parents=True)
        try:
            for number, download in enumerate(chosen.downloads):
                archive = staging / str(number) / (file_name(Path(urlsplit(download.url).path).name) or "archive")
                _download(download, archive)
                _verify_and_unpack(download, archive, unpacked)
            if folder.exists():
                folder.rmdir()
            unpacked.rename(folder)
        finally:
            shutil.rmtree(unpacked, ignore_errors=True)
        shutil.rmtree(staging)
    return folder


def _verify_and_unpack(download: Download, archive: Path, folder: Path) -> None:
    try:
        if download.checksum:
            algorithm, _, wanted = download.checksum.partition(":")
            found = checksum(archive, algorithm)
            if found != wanted.lower():
                raise ParabenchError(f"{download.url} has the {algorithm} checksum {found} instead of {wanted}.")
        else:
            say(f"No checksum is known for {archive.name}, so only the archive's own CRCs are checked.")
        unpack(archive, folder)
    except ParabenchError as error:
        archive.unlink()
        raise ParabenchError(f"{error} The download was deleted, and the next fetch starts afresh.") from None


def _download(download: Download, archive: Path) -> None:
    archive.parent.mkdir(exist_ok=True)
    archive.touch()
    furthest, failures = archive.stat().st_size, 0
    while True:
        try:
            return _continue_download(download, archive)
        except requests.RequestException as error:
            size = archive.stat().st_size
            furthest, failures = max(size, furthest), 0 if size > furthest else failures + 1
            wait = _asked_wait(error.response)
            if failures == ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                raise ParabenchError(
                    f"Cannot download {download.url}: {_cause(error, wait)}. The same command resumes it. "
                    "Or download and unpack it yourself, and give its folder with --data."
                ) from None
            if wait:
                say(f"The server asks for a pause of {wait:.0f} s.")
            time.sleep(max(wait, PAUSE_SECONDS * failures))


def _asked_wait(response: requests.Response | None) -> float:
    """The seconds of a Retry-After header, which holds a number or a date."""
    if response is None or "Retry-After" not in response.headers:
        return 0
    try:
        return urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    except urllib3.exceptions.InvalidHeader:
        return 0


def _cause(error: requests.RequestException, wait: float) -> str:
    if wait > LONGEST_WAIT_SECONDS:
        return f"the server asks for a pause of {wait / 60:.0f} minutes"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    return "the connection failed or broke off"


def _continue_download(download: Download, archive: Path) -> None:
    have, limit = archive.stat().st_size, LARGEST_EXCESS * download.size
    # Zenodo has turned away the user agent that requests sends by default.
    headers = {"User-Agent": f"parabench/{versions().get('parabench', '0')}", "Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
    with requests.get(download.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        # Nothing lies past what we have. Whether it is the right file is checked next.
        if have and response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        stated = response.headers.get("Content-Length", "")
        left = int(stated) if stated.isdecimal() else 0
        title = f"{'Resuming' if resumed else 'Downloading'} {archive.name}"
        if left > 1e6:
            title += f" ({left / 1e6:,.0f} MB)"
        with archive.open("ab" if resumed else "wb") as file, progress(title, left or download.size) as advance:
            for block in response.iter_content(1 << 16):
                if max(left, file.tell() + len(block)) > limit:
                    file.truncate(0)
                    raise ParabenchError(f"{download.url} is over {LARGEST_EXCESS} times as large as expected.")
                advance(file.write(block))
