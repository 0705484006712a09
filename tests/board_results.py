"""Real results of tiny runs, for the tests of the leaderboard."""

import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from toys import Centroid, tone_clips, toy_task

SPEAKERS = 12


class Noisy(Centroid):
    """Gets worse with more noise."""

    name = "noisy"
    noise: float = 0

    def fit(self, train):
        scores = {"tuning score": (50, 70, 60)}
        figures = [
            pb.Figure(title=title, kind=kind, x_label="layer", y_label="UAR", x=("0", "1", "2"), series=scores)
            for title, kind in (("Score per layer", "bars"), ("Learning curve", "line"))
        ]
        return pb.Model(super().fit(train).state, {"depth": 7}, 70.0, figures)

    def predict(self, state, clips):
        outputs = super().predict(state, clips)
        return outputs + np.random.default_rng(0).normal(0, self.noise * outputs.std(), outputs.shape)


def patients(folder):
    """Every name of a clip or a speaker holds the word `patient`."""
    clips = tone_clips(folder, speakers=SPEAKERS)
    return [replace(clip, name=f"patient-{clip.name}", speaker=f"patient-{clip.speaker}") for clip in clips]


def corpus(name, folder):
    clips = patients(folder)
    valued = [replace(clip, label=10.0 * (clip.label == "high") + place % 3) for place, clip in enumerate(clips)]
    return {
        "tones": lambda: toy_task(clips, title="Tones"),
        "pitch": lambda: toy_task(valued, title="Pitch", classes=(), metric="rmse"),
        "clinic": lambda: toy_task(clips, pb.LeaveOneSpeakerOut(), title="Clinic", restricted=True),
        "severity": lambda: toy_task(valued, title="Severity", classes=(), metric="rmse", restricted=True),
    }[name]()


@cache
def _run(task, noise):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARABENCH_CACHE", f"{folder}/cache")
        return pb.run(corpus(task, Path(folder)), Noisy(noise=noise), out=Path(folder, "out")).to_json()


def fields(task="tones", noise=0, /, **changes):
    """A result as JSON values. `changes` replace fields; `card__title` names a nested one."""
    result = json.loads(_run(task, noise)) | {"task": task, "run_id": pb.digest(task, noise, changes)[:12]}
    for key, value in changes.items():
        *parents, last = key.split("__")
        (result[parents[0]] if parents else result)[last] = value
    return result


def save(*results, folder="runs"):
    """Write each result as a run's folder. Returns their files."""
    files = [Path(folder, result["run_id"], "result.json") for result in results]
    for file, result in zip(files, results, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(result))
    return files


def build(cli, *results):
    """Build `site` from these results. Returns the text of each of its files."""
    save(*results)
    Path("runs").mkdir(exist_ok=True)
    done = cli("leaderboard", "build", "runs", "--out", "site")
    assert done.exit_code == 0, done.output
    return {path.relative_to("site").as_posix(): path.read_text("utf-8") for path in Path("site").rglob("*.*")}


def page_of(site, result):
    [text] = [text for name, text in site.items() if name.endswith(f"{result['run_id']}.html")]
    return text
