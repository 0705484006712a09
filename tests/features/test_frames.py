import mmap
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import parabench as pb
from parabench.contracts import frames as frames_module
from parabench.corpus.loading import load_dataset
from parabench.features import shards
from parabench.features.store import FeatureStore
from toys import Bands, tone_clips, toy_task, write_tone

CALLS = []


class Counted(Bands):
    def extract(self, waveform):
        CALLS.append(waveform)
        return super().extract(waveform)


@pytest.fixture
def dataset(tmp_path):
    clips = tone_clips(tmp_path / "audio", speakers=3)
    for number, clip in enumerate(clips):
        write_tone(clip.path, 200 + 100 * number, number, seconds=0.2 + 0.05 * number)
    CALLS.clear()
    return load_dataset(toy_task(clips), None)


def clips_of(dataset):
    """With a new store, as in a new run."""
    return dataset.view(FeatureStore(dataset.sources, pb.Runtime()), np.arange(len(dataset.clips)))


def assert_right(frames, clips):
    for row, found in zip(range(len(clips)), frames, strict=True):
        np.testing.assert_array_equal(found, Bands().extract(clips.waveform(row)).astype(np.float32))


def test_frames_are_extracted_once_and_stay_on_the_disk(dataset):
    some = clips_of(dataset).subset(np.array([5, 0, 5]))
    assert_right(some.frames(Counted()), some)
    frames = clips_of(dataset).frames(Counted(aggregations="max"))
    assert_right(frames, clips_of(dataset))
    assert len(CALLS) == 12
    memory = frames[0]
    while isinstance(memory, np.ndarray):
        memory = memory.base
    assert isinstance(memory.obj, mmap.mmap)
    assert not frames[0].flags.writeable


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts Linux's descriptors")
def test_many_shards_keep_no_file_open(dataset, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 0)
    before = len(os.listdir("/proc/self/fd"))
    frames = clips_of(dataset).frames(Bands())
    assert len(os.listdir("/proc/self/fd")) < before + len(frames)


def test_batches_hold_each_clip_once_under_a_mask(dataset, monkeypatch):
    frames = clips_of(dataset).frames(Bands())
    batches = list(frames.batches(5))
    assert [len(rows) for rows, _, _ in batches] == [5, 5, 2]
    assert sorted(np.concatenate([rows for rows, _, _ in batches])) == list(range(12))
    for rows, values, mask in batches:
        np.testing.assert_array_equal(values[mask], np.concatenate([frames[row] for row in rows]))
        assert mask.all(1).any()
        assert not values[~mask].any()
    monkeypatch.setattr(frames_module, "_BATCH_VALUES", 300)
    assert all(len(rows) == 1 or values.size <= 300 for rows, values, _ in frames.batches(5))


def test_the_room_is_said_beforehand_and_a_small_disk_is_refused(dataset, capsys, monkeypatch):
    size = sum(clip.nbytes for clip in clips_of(dataset).frames(Bands()))
    said = capsys.readouterr().err.partition("will take about ")[2]
    assert float(said.partition(" kB")[0]) * 1000 == pytest.approx(size, rel=0.05)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=size // 4))
    with pytest.raises(pb.ParabenchError, match=r"need about .* only .* are free(?s:.*)cache prune"):
        clips_of(dataset).frames(Counted(bands=4))
    assert len(CALLS) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data[:1000] + b"wrong" + data[1005:]])
def test_a_damaged_shard_is_the_only_one_extracted(dataset, damage, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 0)
    clips_of(dataset).frames(Counted())
    path = max(pb.cache_root().glob("frames/*/*.npz"), key=lambda path: path.stat().st_size)
    path.write_bytes(damage(path.read_bytes()))
    assert_right(clips_of(dataset).frames(Counted()), clips_of(dataset))
    assert len(CALLS) == 13


def test_frames_are_listed_and_pruned_apart_from_features(dataset, cli):
    clips_of(dataset).frames(Bands())
    clips_of(dataset).features(Bands())
    assert {entry.kind for entry in pb.cache_entries() if entry.name == "toy-bands"} == {"features", "frames"}
    assert "frames" in cli("cache", "prune", "frames").stdout
    assert {entry.kind for entry in pb.cache_entries() if entry.name == "toy-bands"} == {"features"}


def test_extractors_without_proper_frames_are_refused(dataset):
    class Sideways(Bands):
        def extract(self, waveform):
            return super().extract(waveform).T

    with pytest.raises(pb.ParabenchError, match="pause gives one vector per clip, and no frames"):
        clips_of(dataset).frames(pb.find_extractor("pause"))
    with pytest.raises(pb.ParabenchError, match=r"Frames must be \(time, dimensions\)"):
        clips_of(dataset).frames(Sideways())


def test_a_state_may_hold_tensors(tmp_path):
    state = {"network": torch.nn.BatchNorm1d(3).state_dict(), "more": [torch.randn(2, 3).bfloat16().T]}
    pb.save_state(tmp_path / "state.npz", state | {"learnt": torch.nn.Parameter(torch.ones(2))})
    torch.testing.assert_close(pb.load_state(tmp_path / "state.npz"), state | {"learnt": torch.ones(2)}, rtol=0, atol=0)


def test_a_state_without_tensors_needs_no_torch():
    script = "import sys, pathlib, numpy, parabench as pb; file = pathlib.Path('a.npz');"
    script += "pb.save_state(file, [numpy.ones(2)]); print(pb.load_state(file)[0].sum(), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2.0", "False"]
