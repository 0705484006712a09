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
from typing import Any, NamedTuple

import parabench as pb

WAV2VEC2 = "facebook/wav2vec2-base-960h"
_WATCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - started, usage.ru_maxrss / 2**20, file=file)
sys.exit(bool(status))
"""
"""A child's peak memory starts from its parent's, so a small process has to be the parent."""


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
        words, usage = [str(word) for word in command], self.folder() / "usage"
        watched = [sys.executable, "-S", "-c", _WATCHER, str(usage), *words]
        done = subprocess.run(watched, capture_output=True, text=True, env={**os.environ, **(env or {})})
        if done.returncode:
            raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr[-3000:]}")
        seconds, peak_gb = map(float, usage.read_text().split())
        return Finished(seconds, peak_gb, done.stdout)

    def parabench(self, *words: object, cache: Path | None = None) -> Finished:
        """Time the command line; with an empty cache unless one is given."""
        env = {"PARABENCH_CACHE": str(cache or self.folder())}
        return self.process(sys.executable, "-m", "parabench", *words, env=env)

    def run(self, task: object, method: str, *words: object, cache: Path | None = None) -> Finished:
        """Time `parabench run`, whose `json()` is the result."""
        common = ("--device", self.device, "--out", self.folder(), "--json")
        return self.parabench("run", "--task", task, "--method", method, *common, *words, cache=cache)


def fetched(model: str) -> str:
    """Download the model now, so that no side's time includes that."""
    pb.Runtime().checkpoint(model).file("model.safetensors")
    return model


def timed[Output](work: Callable[[], Output]) -> tuple[float, Output]:
    started = time.perf_counter()
    output = work()
    return time.perf_counter() - started, output
