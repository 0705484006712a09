"""Built-in extractors are keyed by a version, not by their code. So an output must not change under its key.

After a key has changed on purpose, record again with: python tests/features/test_known_outputs.py
"""

import contextlib
import importlib.util
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import parabench as pb
from parabench.corpus.audio_facts import sound_facts, source_of
from parabench.features.store import FeatureStore
from parabench.run.shortcut import RecordingMeasures
from parabench_methods.features.pause import Pause
from parabench_methods.features.smile import Compare, Egemaps
from parabench_methods.features.spectrogram import Spectrogram
from parabench_methods.features.transformer import Transformer, TransformerOnAThird
from parabench_methods.networks.images import SpectrogramImage
from parabench_methods.speakers.voice import Voice

KNOWN = Path(__file__).with_name("known_outputs.json")
FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
WHISPER = "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
CASES = {
    "mel": Spectrogram(aggregations=pb.AGGREGATIONS),
    "mfcc": Spectrogram(input="mfcc", trim=True),
    "spectrogram": Spectrogram(input="spectrogram", normalise=False),
    "image": SpectrogramImage(size=32, trim=True),
    **{f"image-{kind}": SpectrogramImage(size=32, augmentation=kind) for kind in ("noise", "pitch", "mask")},
    "pause": Pause(),
    "voice": Voice(),
    "measures": RecordingMeasures(),
    "egemaps": Egemaps(),
    "compare": Compare(),
    "wav2vec2": Transformer(model="./wav2vec2", layers="conv,last", frames="all,speech"),
    "segments": Transformer(model="./wav2vec2", segments=True, trim=True, normalise=True),
    "augmented": Transformer(model="./wav2vec2", augment="pitch"),
    "whisper": Transformer(model=WHISPER, layers=1),
    "sparse": Transformer(model=WHISPER, layers=1, padded="sparse", augment="degrade"),
}
FRAMES = {"mel": Spectrogram(), "wav2vec2": Transformer(model="./wav2vec2")}
ADVICE = "Raise the extractor's output_version, or CORE_VERSION if decoding or pooling changed, and record again."


def sketch(values):
    """A few random projections, which any change of the values moves. Large values do not hide small ones."""
    values = np.arcsinh(np.asarray(values, float)).ravel()
    return (np.random.RandomState(0).normal(size=(4, len(values))) @ values).round(5).tolist()


def measure(case, folder):
    """The key, and a sketch of each part. The audio is in stereo at 22 kHz, so that decoding has work to do."""
    voice = np.concatenate([soundfile.read(FIXTURES / "audio" / name)[0] for name in ("soft.flac", "hum-200.flac")])
    voice = np.pad(voice, 4000)
    noise = np.random.RandomState(0).normal(0, 1e-4, len(voice))
    soundfile.write(folder / "voice.wav", np.column_stack([voice, voice / 2 + noise]), 22_050)
    clip = pb.Clip("voice", folder / "voice.wav")
    store = FeatureStore([source_of(clip, *sound_facts([clip]), normalise=False)], pb.Runtime())
    rows = np.arange(1)
    with contextlib.chdir(FIXTURES):
        if case.endswith(" frames"):
            extractor = FRAMES[case.removesuffix(" frames")]
            return store.folder(extractor, frames=True).name, {"frames": sketch(store.frames(extractor, rows)[0])}
        extractor = CASES[case]
        parts = {part: sketch(store.read(extractor, part, rows)) for part in extractor.parts(store.runtime)}
        return store.folder(extractor).name, parts


def changed_parts(found, known):
    """Rounding on another processor stays within the tolerance."""
    errors = {part: np.linalg.norm(np.subtract(found[part], known[part])) for part in found.keys() & known.keys()}
    return [part for part, error in errors.items() if error > 5e-3 * np.linalg.norm(known[part])]


NAMES = [*CASES, *(f"{name} frames" for name in FRAMES)]


@pytest.mark.parametrize("case", NAMES)
def test_an_output_does_not_change_under_its_key(case, tmp_path):
    if case in ("egemaps", "compare") and not importlib.util.find_spec("opensmile"):
        pytest.skip("needs the opensmile extra")
    known_key, known = json.loads(KNOWN.read_text())[case]
    key, found = measure(case, tmp_path)
    assert key == known_key, f"Users will lose these features. If that is meant, record again: python {__file__}"
    assert changed_parts(found, known) == [], ADVICE


def test_every_built_in_extractor_is_watched():
    def descendants(kind):
        return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}

    pb.registry()
    own = {
        kind for kind in descendants(pb.Extractor) if kind.__module__.startswith(("parabench.", "parabench_methods."))
    }
    own.remove(TransformerOnAThird)  # Its outputs are its parent's.
    assert {kind for kind in own if hasattr(kind, "name")} == {type(extractor) for extractor in CASES.values()}


def record():
    known = json.loads(KNOWN.read_text()) if KNOWN.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PARABENCH_CACHE"] = folder
        for case in NAMES:
            key, found = measure(case, Path(folder))
            if case not in known or known[case][0] != key:
                known[case] = [key, found]
            elif changed_parts(found, known[case][1]):
                raise SystemExit(f"{case} gives other values under the same key. {ADVICE}")
    KNOWN.write_text("{\n" + ",\n".join(f"{json.dumps(case)}: {json.dumps(known[case])}" for case in NAMES) + "\n}\n")


if __name__ == "__main__":
    record()
