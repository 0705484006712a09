"""Real results of tiny runs, for the tests of the leaderboard."""

import html
import json
import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from parabench_leaderboard import build_site, publish
from toys import Centroid, tone_clips, toy_task

SPEAKERS = 12
SEXES = {"women": 81.0, "men": 61.0}
PUBLISHED = Path("leaderboard/results")
OTHER_FINGERPRINT = "0" * 16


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
        # A clip's noise must not depend on its company, or the run would change track.
        seeds = [int(abs(row.sum()) * 100) for row in clips.features(self.extractor)]
        noise = np.array([np.random.default_rng(seed).normal(size=outputs.shape[1:]) for seed in seeds])
        return outputs + self.noise * 2 * noise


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
        "dealt": lambda: toy_task(clips, pb.SpeakerFolds(3, repeats=3), title="Dealt"),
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


def build(*results, **options):
    """Build `site` from these results. Returns the text of each of its files."""
    save(*results)
    Path("runs").mkdir(exist_ok=True)
    build_site("runs", "site", **options)
    return {path.relative_to("site").as_posix(): path.read_text("utf-8") for path in Path("site").rglob("*.*")}


def text_of(page):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(re.sub("<.*?>", "", page)).split())


def refusal(cli, *words):
    done = cli(*words)
    assert done.exit_code == 1, done.output
    return done.stderr


def published(result):
    [file] = publish(save(result))
    return file


def findings(speakers=6):
    """Made-up findings of every kind."""

    def near(score, **more):
        return {"score": score, "interval": [score - 5, score + 5], **more}

    groups = [near(score, column="sex", value=sex, n_clips=24, n_speakers=speakers) for sex, score in SEXES.items()]
    shortcuts = [near(91.0, name="channel", flagged=True), near(52.0, name="column:site", flagged=False)]
    return {
        "metrics": {"sensitivity": near(66.0), "recall:low": near(44.0)},
        "groups": groups,
        "gaps": [near(20.0, column="sex", best="women", worst="men")],
        "permutation": {"p": 0.002, "count": 499, "shuffled": "within speakers", "score": 80, "null_mean": 50}
        | {"null_interval": [40, 60]},
        "robustness": [near(33.0, change="noise:10", difference=near(-41.0))],
        "learning_curve": [near(57.0, fraction=0.25, n_clips=8)],
        "importances": [{"score": 0.125, "feature": "jitter"}],
        "audit": {"shortcuts": shortcuts, "chance": 50, "copy_groups": 7, "conflicting_groups": 2},
    }


def page_of(site, result):
    [text] = [text for name, text in site.items() if name.endswith(f"{result['run_id']}.html")]
    return text
