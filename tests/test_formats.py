"""Files of every released format version go on opening. See fixtures/README.md."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import parabench as pb

FIXTURES = Path(__file__).parent / "fixtures"
RESULTS = sorted(FIXTURES.glob("v*/results/*/result.json"))
MODELS = sorted(FIXTURES.glob("v*/models/*.npz"))


def assert_holds(loaded, stored, place="result"):
    """All that was stored is still there. A later format may add to it."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(loaded[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        for found, value in zip(loaded, stored, strict=True):
            assert_holds(found, value, place)
    else:
        assert loaded == stored, place


@pytest.mark.parametrize("file", RESULTS, ids=lambda file: f"{file.parents[2].name}-{file.parent.name}")
def test_a_stored_result_opens_whole(file):
    stored = json.loads(file.read_text("utf-8"))
    del stored["format_version"]
    assert_holds(pb.load_result(file).model_dump(mode="json"), stored)


def test_stored_results_reach_the_site(cli):
    scored = [result for result in map(pb.load_result, RESULTS) if result.score is not None]
    assert len(scored) == 12
    for number, result in enumerate(scored):
        assert cli("leaderboard", "publish", result.path, "--to", f"public{number}").exit_code == 0
        assert cli("leaderboard", "build", f"public{number}", "--out", f"site{number}").exit_code == 0
        assert pb.metric_of(result).format(result.score) in Path(f"site{number}/index.html").read_text("utf-8")


def test_each_method_of_format_1_has_a_stored_model():
    methods = {pb.load_state(file)["info"]["method"] for file in FIXTURES.glob("v1/models/*.npz")}
    assert methods == {
        *("aggregation-svm", "chance", "feature-fusion", "layer-fusion"),
        *("resnet34", "resnet101", "spectrogram-svm", "transformer-svm"),
    }


@pytest.mark.parametrize("file", MODELS, ids=lambda file: f"{file.parents[1].name}-{file.stem}")
def test_a_stored_model_predicts_as_it_did(cli, monkeypatch, file):
    monkeypatch.chdir(file.parents[1])
    done = cli("predict", file, "audio")
    assert done.exit_code == 0, done.stderr
    assert "Warning" not in done.stderr
    found, stored = pd.read_csv(io.StringIO(done.stdout)), pd.read_csv(file.with_suffix(".csv"))
    pd.testing.assert_frame_equal(found, stored, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "newer format 99"), ({"format_version": None}, "no format"), ({"score": "a"}, "score: ")],
)
def test_a_newer_or_altered_result_is_refused(change, message):
    Path("result.json").write_text(json.dumps(json.loads(RESULTS[0].read_bytes()) | change))
    with pytest.raises(pb.ParabenchError, match=message):
        pb.load_result("result.json")
