import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from plugin_kit import own_registry
from toys import tone_clips, toy_task

PLUGIN = """
import numpy as np
import parabench as pb

class MedianError(pb.Metric):
    "The median absolute error."
    name = "median-error"
    higher_is_better = False
    bounds = (0, np.inf)

    def value(self, truth, outputs):
        return np.median(np.abs(truth - outputs))
"""


class Shifted(pb.Method):
    """Tunes a constant."""

    name = "shifted"

    def fit(self, train):
        count, candidates = sum(len(split.dev) for split in train.tuning), [25.0, 1.0, 100.0]
        scores = [train.tuning_score(np.full(count, value)) for value in candidates]
        return pb.Model(candidates[train.best(scores)])

    def predict(self, state, clips):
        return np.full(len(clips), state)


@pytest.fixture
def task(tmp_path):
    """One value in four is far out, so that the mean is 26 and the median near 1."""
    clips = tone_clips(tmp_path / "audio")
    valued = [replace(clip, label=row / 20 + (0 if row % 4 else 100)) for row, clip in enumerate(clips)]
    return toy_task(valued, pb.SpeakerFolds(3, repeats=1), classes=(), metric="rmse")


def run_with(plugin, task, **options):
    Path("metric.py").write_text(plugin)
    with own_registry():
        pb.load_plugin("metric.py")
        try:
            return pb.run(task, Shifted(), task_options={"metric": "median-error"}, **options)
        finally:
            del pb.METRICS["median-error"]


def test_a_plugins_metric_tunes_scores_and_is_shown_without_the_plugin(task, cli):
    result = run_with(PLUGIN, task)
    rows = pb.load_outputs(result)
    assert (set(rows.prediction), set(pb.load_outputs(pb.run(task, Shifted(), out="other")).prediction)) == ({1}, {25})
    assert result.score == pytest.approx((rows.truth - rows.prediction).abs().median())
    assert 0 <= result.interval[0] < result.score < result.interval[1]
    assert "--plugin metric.py" in result.provenance.command

    shown = f"{result.score:.3f}"
    assert "median-error ↓" in cli("table", "results").stdout
    assert shown in cli("compare", result.path, result.path).stdout
    assert cli("leaderboard", "build", "results", "--out", "site").exit_code == 0
    assert shown in Path("site/index.html").read_text("utf-8")
    with pytest.raises(pb.ParabenchError, match="needs the plugin"):
        pb.outputs_from(result, rows).scored(pb.metric_of(result))


def test_an_edited_metric_gives_a_new_result(task):
    first, second = (run_with(source, task) for source in (PLUGIN, PLUGIN.replace("return ", "return 2 * ")))
    assert second.score == pytest.approx(2 * first.score)


def test_a_metric_may_be_undefined_on_a_speaker_but_not_on_the_test_set(task):
    needs_five = PLUGIN.replace("        return", "        if len(truth) < 5: raise ValueError\n        return")
    assert run_with(needs_five, task).details.speaker_scores == {}
    with pytest.raises(pb.ParabenchError, match="median-error gave NaN"):
        run_with(PLUGIN.replace("return ", "return np.nan * "), task)


def test_metrics_are_listed_and_a_built_ins_name_cannot_be_taken(cli):
    Path("metric.py").write_text(PLUGIN.replace("median-error", "rmse"))
    with own_registry():
        done = cli("--plugin", "metric.py", "list", "--json")
    assert "The metric 'rmse' of metric.py is ignored" in done.stderr
    assert {"ccc", "mae", "spearman"} <= {metric["name"] for metric in json.loads(done.stdout)["metrics"]}
    assert pb.METRICS["rmse"].label == "RMSE"
