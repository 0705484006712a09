"""After each kind of change, the right features are computed again, and only those."""

import json
import shutil
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pytest
import soundfile

import parabench as pb
from parabench.audio.decoding import Source
from parabench.corpus import audio_facts
from parabench.corpus.loading import load_dataset
from parabench.features import shards, store
from toys import Bands, Centroid, outputs_of, run_toy, tone_clips, toy_task, write_tone


class Counted(Bands):
    model: str = ""

    def models(self):
        return (self.model,) if self.model else ()

    def extract(self, waveform):
        CALLS.append(waveform)
        return super().extract(waveform)


CALLS = []


@pytest.fixture
def clips(tmp_path, monkeypatch):
    """The files count as settled at once, so that facts about them are remembered as a real corpus's are."""
    monkeypatch.setattr(audio_facts, "_SETTLED_NS", 0)
    return tone_clips(tmp_path / "audio")


def extracted(clips, card=None, **options):
    """How many clips a run had to extract, and its outputs."""
    CALLS.clear()
    result = run_toy(clips, Centroid(extractor=Counted(**options)), card=card)
    return len(CALLS), outputs_of(result)


def cold(clips, **options):
    shutil.rmtree(pb.cache_root())
    return extracted(clips, **options)[1]


def shard_files():
    return sorted((pb.cache_root() / "features").glob("toy-bands-*/*.npz"))


def test_folds_tasks_and_repeated_clips_share_one_pass(clips):
    twice = [*clips, replace(clips[0], name="again.wav")]
    count, outputs = extracted(twice)
    assert count == 24
    assert outputs["again.wav"] == outputs[clips[0].name]
    assert extracted(twice) == (0, outputs)
    assert extracted(clips[4:], {"metric": "accuracy"})[0] == 0


def test_a_changed_option_is_extracted_anew_and_the_old_features_stay(clips):
    _, first = extracted(clips)
    count, changed = extracted(clips, bands=4)
    assert count == 24
    assert changed != first
    assert extracted(clips, {"normalise_amplitude": True})[0] == 24
    assert extracted(clips) == (0, first)
    assert extracted(clips, aggregations="std")[0] == 0
    assert extracted(clips, aggregations="mean,max") == (24, cold(clips, aggregations="mean,max"))


def test_a_file_overwritten_in_place_is_the_only_one_extracted(clips):
    _, before = extracted(clips)
    shutil.copystat(clips[0].path, write_tone(clips[0].path.with_name("new.wav"), 900))
    shutil.copy2(clips[0].path.with_name("new.wav"), clips[0].path)  # same size, inode and modification time
    count, after = extracted(clips)
    assert count == 1
    assert before != after == cold(clips)


def test_a_finished_run_is_returned_only_while_each_name_has_its_audio(clips):
    first = run_toy(clips, out="results")
    written = first.path.stat().st_mtime_ns
    assert run_toy(clips, out="results").path.stat().st_mtime_ns == written
    swapped = run_toy(
        [replace(clips[0], path=clips[2].path), clips[1], replace(clips[2], path=clips[0].path), *clips[3:]],
        out="results",
    )
    assert swapped.score < first.score == pb.load_result(first.path).score


def test_a_moved_or_re_encoded_corpus_needs_no_extraction(clips, tmp_path):
    _, outputs = extracted(clips)
    folder = (tmp_path / "audio").rename(tmp_path / "moved")
    moved = [replace(clip, path=folder / clip.name) for clip in clips]
    assert extracted(moved) == (0, outputs)
    for clip in moved:
        soundfile.write(clip.path, *soundfile.read(clip.path, dtype="int16"), format="FLAC")
    assert extracted(moved) == (0, outputs)


def test_an_updated_model_is_extracted_anew(clips, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text(json.dumps({}))
    counts = []
    for weights in (b"old", b"old", b"new"):
        (tmp_path / "model" / "model.safetensors").write_bytes(weights)
        counts.append(extracted(clips, model="./model")[0])
    assert counts == [24, 0, 24]


def test_precision_enters_the_key_of_an_extractor_that_gets_the_runtime(clips):
    class Batched(Counted):
        def extract_all(self, waveforms, parts, runtime):
            return super().extract_all(waveforms, parts, runtime)

    CALLS.clear()
    for precision in ("fp32", "bf16", "fp32"):
        pb.extract(toy_task(clips), Batched(), precision=precision)
    assert len(CALLS) == 48


def test_an_extractor_within_an_extractor_enters_the_key(clips):
    class Joined(pb.FrameExtractor):
        name = "joined"
        members: tuple[pb.Extractor, ...]

        def extract(self, waveform):
            return np.hstack([member.extract(waveform) for member in self.members])

    widths = [pb.extract(toy_task(clips), Joined(members=[Bands(bands=bands)])).shape[1] for bands in (4, 8)]
    assert widths == [8, 16]


def test_an_option_that_cannot_enter_the_key_is_refused(clips):
    class Wrapper(Bands):
        network: Any

    with pytest.raises(pb.ParabenchError, match=r"^An option of toy-bands is a function, which cannot enter"):
        pb.extract(toy_task(clips), Wrapper(network=lambda frames: frames))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-30], lambda data: data.replace(b"<f4", b"<i4"), bytes.swapcase]
)
def test_a_damaged_entry_is_the_only_one_extracted(clips, damage, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 0)
    _, outputs = extracted(clips)
    for path in (shard_files()[0], min((pb.cache_root() / "surveys").glob("*/*.npz"))):
        path.write_bytes(damage(path.read_bytes()))
    assert extracted(clips) == (1, outputs)
    assert extracted(clips) == (0, outputs)


def test_no_altered_byte_gives_wrong_features_or_a_crash(tmp_path):
    values = np.arange(4, dtype=np.float32)
    shards.write_shards(tmp_path, [("key", {"mean": values})])
    [path] = tmp_path.glob("*.npz")
    sound, caught = path.read_bytes(), 0
    for place, flip in enumerate(np.random.default_rng(0).integers(1, 256, len(sound))):
        altered = tmp_path / str(place) / path.name
        altered.parent.mkdir()
        altered.write_bytes(sound[:place] + bytes([sound[place] ^ flip]) + sound[place + 1 :])
        found = shards.ShardFolder(altered.parent, ["key"]).read("mean")
        assert found is None or found.tolist() == [values.tolist()]
        caught += found is None
    assert caught > len(sound) / 2


@pytest.mark.parametrize(("parts_that_fit", "reads"), [(3, 3), (2, 4), (0, 6)])
def test_features_that_do_not_fit_in_memory_are_read_again(clips, monkeypatch, parts_that_fit, reads):
    dataset, extractor = load_dataset(toy_task(clips), None), Bands(aggregations="mean,std,max")
    expected = dataset.view(store.FeatureStore(dataset.sources, pb.Runtime()), np.arange(24)).features(extractor)
    monkeypatch.setattr(store, "MEMORY_BYTES", parts_that_fit * expected.nbytes // 3)
    view = dataset.view(store.FeatureStore(dataset.sources, pb.Runtime()), np.arange(24))
    with patch.object(shards.ShardFolder, "read", autospec=True, side_effect=shards.ShardFolder.read) as read:
        for _ in range(2):
            for (_, values), wanted in zip(view.parts(extractor), np.hsplit(expected, 3), strict=True):
                np.testing.assert_array_equal(values, wanted)
                values[:] = 0  # A method may change what it is given.
    assert read.call_count == reads


def test_parts_that_are_read_one_by_one_share_the_pass_of_an_expected_extractor(clips):
    dataset, unread = load_dataset(toy_task(clips), None), Counted(bands=4)
    lazy = store.FeatureStore(dataset.sources, pb.Runtime(), expected=[Counted(aggregations="mean,max"), unread])
    CALLS.clear()
    for aggregation in ("mean", "max"):
        dataset.view(lazy, np.arange(24)).features(Counted(aggregations=aggregation))
    assert len(CALLS) == 24


def test_an_extractor_is_spared_the_clips_that_it_does_not_run_on(clips):
    class Choosy(Counted):
        def runs_on(self, clip_id):
            return clip_id < "8"

    dataset = load_dataset(toy_task(clips), None)
    features = store.FeatureStore(dataset.sources, pb.Runtime())
    view = dataset.view(features, np.arange(24))
    rows = np.flatnonzero([Choosy().runs_on(clip) for clip in view.ids])
    CALLS.clear()
    features.prepare([Choosy()])
    found = view.subset(rows).features(Choosy())
    assert 0 < len(CALLS) == len(rows) < 24
    np.testing.assert_array_equal(found, view.features(Counted())[rows])
    assert len(view.subset(rows).frames(Choosy())) == len(rows)
    for read in (view.features, view.frames):
        with pytest.raises(pb.ParabenchError, match="`runs_on` leaves out"):
            read(Choosy())


def test_a_second_run_opens_no_audio(clips):
    _, outputs = extracted(clips)
    decoders = patch("soundfile.SoundFile", side_effect=AssertionError), patch("av.open", side_effect=AssertionError)
    with decoders[0], decoders[1]:
        assert extracted(clips) == (0, outputs)
        with pytest.raises(AssertionError):
            extracted(clips, bands=4)


def test_a_source_of_another_kind_is_loaded_its_own_way(clips):
    class Doubled(Source):
        def load(self):
            return 2 * super().load()

    sources = [Doubled(clips[0].path, None, None, seconds, str(seconds)) for seconds in (0.2, 100)]
    CALLS.clear()
    store.FeatureStore(sources, pb.Runtime()).prepare([Counted()])
    np.testing.assert_array_equal(CALLS, [2 * pb.read_waveform(clips[0].path)] * 2)


def test_chunks_reach_the_end_of_a_long_clip_and_know_their_owner(clips):
    found = []

    class Chunking(Centroid):
        def predict(self, state, clips):
            chunks, owners = clips.chunks(seconds=1, hop=0.5, shortest=0.25)
            for row in np.flatnonzero(clips.seconds[owners] > 1):
                found.append(chunks.waveform(row))
            assert set(owners) == set(range(len(clips)))
            return super().predict(state, clips)

    whole = pb.read_waveform(write_tone(clips[0].path, 300, seconds=2.25))
    run_toy(clips, Chunking())
    for chunk, start in zip(found, (0, 8000, 16_000, 24_000), strict=True):
        np.testing.assert_array_equal(chunk, whole[start : start + 16_000])
