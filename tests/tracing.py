"""Runs of the `traced` plugin on a small table, and what their log says."""

import tempfile
import time
from pathlib import Path

import pytest

import parabench as pb
import traced
from toys import outputs_of, tone_clips

CLIPS, FOLDS = 24, 5


class Trace:
    def __init__(self, folder, monkeypatch):
        self.table, self.log = folder / "labels.csv", folder / "trace.log"
        rows = (f"{clip.name},{clip.speaker},{clip.label}\n" for clip in tone_clips(folder))
        self.table.write_text("file,speaker,pitch\n" + "".join(rows))
        self.words = ["run", "--task", self.table, "--target", "pitch", "--method", "traced"]
        self.words += ["--plugin", traced.__file__, "--task-set", "repeats=1"]
        monkeypatch.setenv("TRACE", str(self.log))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PARABENCH_CACHE", tempfile.mkdtemp(dir=folder))
            self.undisturbed = self.run(out=folder / "undisturbed")
        self.log.write_text("")

    def run(self, out="results"):
        """In this process."""
        return outputs_of(pb.run(self.table, traced.Traced(), target="pitch", task_options={"repeats": 1}, out=out))

    def written(self, out="results"):
        [path] = Path(out).glob("*/result.json")
        return outputs_of(pb.load_result(path))

    def steps(self, kind):
        """The process id of each step of this kind."""
        return [int(line.split()[1]) for line in self.log.read_text().splitlines() if line.startswith(kind)]

    def wait_for(self, kind, number, process):
        wait_until(lambda: len(self.steps(kind)) >= number or process.poll() is not None)
        assert len(self.steps(kind)) >= number, process.communicate()[1]

    def hold(self, kind, number):
        path = self.log.with_name(f"hold-{kind}-{number}")
        path.touch()
        return path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
