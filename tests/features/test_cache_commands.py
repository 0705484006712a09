import json
import os
import time

import pytest
from filelock import FileLock

import parabench as pb
from toys import Bands, Centroid, tone_clips, toy_task


@pytest.fixture
def task(tmp_path):
    task = toy_task(tone_clips(tmp_path / "audio", speakers=3, takes=1))
    for bands in (4, 8):
        pb.extract(task, Bands(bands=bands))
    return task


def features():
    return {entry.settings: entry for entry in pb.cache_entries() if entry.name == "toy-bands"}


def test_show_lists_each_setting_with_its_size(cli, task):
    listed = json.loads(cli("cache", "show", "--json").stdout)["entries"]
    assert {entry["settings"] for entry in listed if entry["name"] == "toy-bands"} == {"bands=4", "bands=8"}
    files = [path for path in pb.cache_root().rglob("*") if path.is_file()]
    assert sum(entry["size"] for entry in listed) == sum(path.stat().st_size for path in files)
    assert "bands=4" in cli("cache", "show").stdout


def test_prune_takes_only_what_has_been_idle(cli, task):
    for file in features()["bands=4"].files:
        os.utime(file, (time.time() - 40 * 86_400,) * 2)
    assert "bands=4" in cli("cache", "prune", "--dry-run").stdout
    cli("cache", "prune", "--older-than", 50)
    assert len(features()) == 2
    cli("cache", "prune")
    assert list(features()) == ["bands=8"]


def test_a_run_after_pruning_predicts_the_same(cli, task):
    before = pb.run(task, Centroid(), out="before")
    cli("cache", "prune", "toy-bands")
    assert features() == {}
    after = pb.run(task, Centroid(), out="after")
    assert len({result.path.with_name("predictions.csv").read_text() for result in (before, after)}) == 1


def test_prune_spares_what_parabench_did_not_write(cli, task, tmp_path):
    folder, root = features()["bands=4"].folder, pb.cache_root()
    mine = [root / "a.txt", root / "features" / "mine" / "a.npz", root / "runs" / "monday" / "a.csv", folder / "b.npz"]
    for file in mine:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    (root / "runs" / ("a" * 12)).symlink_to(tmp_path / "audio")
    cli("cache", "prune", "--all")
    assert pb.cache_entries() == []
    assert all(file.exists() for file in mine)
    assert len(os.listdir(tmp_path / "audio")) == 6


def test_prune_spares_the_checkpoints_of_a_live_run():
    live, killed = (pb.cache_root() / "runs" / (digit * 12) for digit in "ab")
    for folder in (live, killed):
        pb.save_state(folder / "fold-0.npz", [1])
    with FileLock(live.with_suffix(".lock")):
        assert [entry.folder for entry in pb.prune_cache(idle_days=0)] == [killed]
    assert (live.exists(), killed.exists()) == (True, False)
