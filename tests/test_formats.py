"""Files of every format version go on opening. See fixtures/README.md."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import parabench as pb
from parabench import model_file, result

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("version", range(1, result.FORMAT_VERSION + 1))
def test_a_stored_result_opens_and_reaches_the_site(cli, version):
    file = FIXTURES / f"result-v{version}.json"
    stored, loaded = json.loads(file.read_text("utf-8")), pb.load_result(file)
    assert stored["format_version"] == version
    assert (loaded.score, list(loaded.interval)) == (stored["score"], stored["interval"])
    assert cli("leaderboard", "publish", file, "--to", "public").exit_code == 0
    assert cli("leaderboard", "build", "public", "--out", "site").exit_code == 0
    assert f"{stored['score']:.1f}" in Path("site/index.html").read_text("utf-8")


@pytest.mark.parametrize("version", range(1, model_file.FORMAT_VERSION + 1))
def test_a_stored_model_predicts_as_it_did(cli, monkeypatch, version):
    monkeypatch.chdir(FIXTURES)
    assert pb.load_state(Path(f"model-v{version}.npz"))["format_version"] == version
    done = cli("predict", f"model-v{version}.npz", "audio")
    assert done.stderr == ""
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(done.stdout)), pd.read_csv(f"model-v{version}.csv"), atol=1e-3
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "newer format 99"), ({"format_version": None}, "no format"), ({"score": "a"}, "score: ")],
)
def test_a_newer_or_altered_result_is_refused(change, message):
    Path("result.json").write_text(json.dumps(json.loads((FIXTURES / "result-v1.json").read_bytes()) | change))
    with pytest.raises(pb.ParabenchError, match=message):
        pb.load_result("result.json")
