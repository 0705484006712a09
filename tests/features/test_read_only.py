"""A cache that cannot be written to is still read, and stops nothing."""

import errno
import os
import sys
from contextlib import contextmanager

import pytest

import parabench as pb
from toys import Bands, Centroid, outputs_of, run_toy, tone_clips, toy_task, write_tone

LOCKED = []
CALLS = []


def refuse_writing(event, args):
    """Permissions do not bind root, so Python's audit events stand in for them."""
    if LOCKED and event in ("open", "os.mkdir", "os.remove", "os.rename") and str(args[0]).startswith(LOCKED[0]):
        if event == "os.mkdir" and os.path.isdir(args[0]):
            return
        if event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), args[0])


@pytest.fixture(scope="module", autouse=True)
def _audited():
    sys.addaudithook(refuse_writing)


@contextmanager
def read_only_cache():
    access = os.access
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: not str(path).startswith(LOCKED[0]) and access(path, mode))
        LOCKED.append(str(pb.cache_root()))
        try:
            yield
        finally:
            LOCKED.clear()


class Counted(Bands):
    def extract(self, waveform):
        CALLS.append(waveform)
        return super().extract(waveform)


def test_runs_use_what_is_there_and_extract_the_rest(tmp_path):
    clips, method = tone_clips(tmp_path / "audio"), Centroid(extractor=Counted())
    finished = run_toy(clips[4:], method, out="results")
    CALLS.clear()
    with read_only_cache():
        assert run_toy(clips[4:], method, out="results").path == finished.path
        outputs = outputs_of(run_toy(clips, method))
    assert len(CALLS) == 4
    assert outputs == outputs_of(run_toy(clips))


def test_a_damaged_shard_that_cannot_be_deleted_is_passed_over(tmp_path):
    clips = tone_clips(tmp_path / "audio")
    outputs = outputs_of(run_toy(clips))
    for path in pb.cache_root().glob("features/*/*.npz"):
        path.write_bytes(path.read_bytes().replace(b"<f4", b"<i4"))
    with read_only_cache():
        assert outputs_of(run_toy(clips)) == outputs


def test_a_saved_model_predicts(tmp_path):
    model = pb.train(toy_task(tone_clips(tmp_path / "audio")), "spectrogram-svm", out="tones.model")
    files = [write_tone(tmp_path / "new" / f"{hertz}.wav", hertz, seed=99) for hertz in (340, 1540)]
    with read_only_cache():
        assert model.predict(files).outputs.argmax(1).tolist() == [0, 1]
