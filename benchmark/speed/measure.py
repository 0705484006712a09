"""What every benchmark shares. A benchmark is a module with `compare(bench) -> Iterator[Comparison]`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Output = TypeVar("Output")


@dataclass(frozen=True)
class Comparison:
    """Two measurements from one run. The ratio is `other / ours`."""

    work: str
    ours: float
    other: float
    against: str
    target: str
    unit: str = "s"
    remark: str = ""
    """Both sides' scores, peak memory and the like."""


class Finished(NamedTuple):
    seconds: float
    peak_gb: float
    stdout: str

    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass(frozen=True)
class Bench:
    corpora: Path
    """Holds emodb/, ravdess/, speechocean762/ and als/."""
    scratch: Path
    device: str = "cpu"

    def folder(self) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def process(self, *command: object, env: Mapping[str, str] | None = None) -> Finished:
        """Time a whole process, start-up included."""
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            started = time.perf_counter()
            words = [str(word) for word in command]
            child = subprocess.Popen(words, stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})})
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - started, status
            stdout.seek(0)
            stderr.seek(0)
            if status:
                raise RuntimeError(f"{' '.join(words)} failed:\n{stderr.read()[-3000:]}")
            return Finished(seconds, usage.ru_maxrss / 2**20, stdout.read())

    def parabench(self, *words: object, cache: Path | None = None) -> Finished:
        """Time the command line; with an empty cache unless one is given."""
        env = {"PARABENCH_CACHE": str(cache or self.folder())}
        return self.process(sys.executable, "-m", "parabench", *words, env=env)

    def run(self, task: object, method: str, *words: object, cache: Path | None = None) -> Finished:
        """Time `parabench run`, whose `json()` is the result."""
        common = ("--device", self.device, "--out", self.folder(), "--json")
        return self.parabench("run", "--task", task, "--method", method, *common, *words, cache=cache)


def timed(work: Callable[[], Output]) -> tuple[float, Output]:
    started = time.perf_counter()
    output = work()
    return time.perf_counter() - started, output
