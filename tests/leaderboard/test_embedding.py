"""`leaderboard umap`."""

import importlib.util
from pathlib import Path

import numpy as np

import parabench as pb
from board_results import build, page_of
from parabench_leaderboard import embedding
from toys import tone_clips


def own_table_run(restricted):
    rows = [f"{clip.name},{clip.speaker},{clip.label}" for clip in tone_clips(Path("corpus"))]
    Path("corpus/tones.csv").write_text("\n".join(["file,speaker,tone", *rows]))
    options = {"restricted": restricted, "repeats": 2, "folds": 2}
    return pb.run(
        "corpus/tones.csv", "spectrogram-svm", options={"C": 1}, target="tone", task_options=options, out="runs"
    )


def test_a_umap_is_shown_only_once_it_is_asked_for(cli, monkeypatch):
    # Compiling umap-learn is slow, so two principal components stand in for it.
    monkeypatch.setattr(
        embedding, "_project", lambda features, seed: np.linalg.svd(features - features.mean(0))[0][:, :2]
    )
    monkeypatch.setattr(
        embedding.importlib.util, "find_spec", lambda name, find=importlib.util.find_spec: name == "umap" or find(name)
    )
    result = own_table_run(restricted=False)
    assert "UMAP" not in page_of(build(), dict(result))
    done = cli("leaderboard", "umap", result.path.parent)
    assert done.exit_code == 0, done.output
    assert "UMAP" in page_of(build(), dict(result))
    details = pb.load_result(result.path).details
    sides = {(truth, point[0] > 0) for truth, point in zip(details.truth, details.embedding, strict=True)}
    assert len(sides) == 2


def test_a_restricted_corpus_gets_no_umap(cli):
    done = cli("leaderboard", "umap", own_table_run(restricted=True).path)
    assert done.exit_code == 1
    assert "is restricted" in done.stderr
