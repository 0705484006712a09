"""What a speech encoder's configuration says of its layers. Nothing here needs torch."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

import parabench as pb

CONV = -1
"""The number of the last convolutional layer: wav2vec 2.0's `extract_features`."""
SEGMENTS = 16
LONGEST_SECONDS = 600
"""The most that any encoder hears at once."""
WHISPER_FFT, WHISPER_HOP = 400, 160

type Pool = tuple[int, bool]
"""A layer, and whether only its speech frames count."""
type Summaries = dict[Pool, pb.FrameSummary]

_FAMILIES = {
    "wav2vec2": "wav2vec2",
    "hubert": "wav2vec2",
    "wavlm": "wav2vec2",
    "whisper": "whisper",
    "audio-spectrogram-transformer": "ast",
}
_DEPTH_KEYS = ("encoder_layers", "encoder_num_hidden_layers", "num_hidden_layers")


def family_of(checkpoint: pb.Checkpoint) -> str:
    """Which forward pass runs the model. `stock` is transformers' own."""
    kind = checkpoint.config.get("model_type")
    if kind in _FAMILIES:
        return _FAMILIES[kind]
    if "sampling_rate" not in preprocessing_of(checkpoint):
        raise pb.ParabenchError(
            f"The model {checkpoint.source} is no speech encoder: its type is {kind}, "
            "and it has no preprocessor_config.json with a sampling rate."
        )
    return "stock"


def blocks_of(checkpoint: pb.Checkpoint) -> int:
    family_of(checkpoint)
    config = checkpoint.config.get("encoder_config") or checkpoint.config
    for key in _DEPTH_KEYS:
        if isinstance(config.get(key), int):
            return config[key]
    raise pb.ParabenchError(f"The config.json of {checkpoint.source} does not say how many layers its encoder has.")


def depth_of(checkpoint: pb.Checkpoint) -> int:
    """The number of the last layer. An adapter on top of the blocks is one more layer."""
    return blocks_of(checkpoint) + (1 if checkpoint.config.get("add_adapter") else 0)


def conv_layer_of(checkpoint: pb.Checkpoint) -> int:
    """The convolutions of an encoder that takes spectra, such as Whisper, end in layer 0."""
    return CONV if "conv_dim" in checkpoint.config else 0


def preprocessing_of(checkpoint: pb.Checkpoint) -> dict[str, Any]:
    file = checkpoint.file("preprocessor_config.json")
    try:
        settings = dict(json.loads(file.read_bytes())) if file else {}
    except (ValueError, TypeError) as error:
        raise pb.ParabenchError(f"{file} is damaged: {error}") from None
    if settings.get("sampling_rate", pb.SAMPLE_RATE) != pb.SAMPLE_RATE:
        raise pb.ParabenchError(f"The model {checkpoint.source} does not take 16 kHz audio.")
    return settings


def standardised(waveform: np.ndarray, preprocessing: dict[str, Any]) -> np.ndarray:
    """The input of the wav2vec 2.0 family."""
    if not preprocessing.get("do_normalize", True):
        return waveform
    return (waveform - waveform.mean()) / np.sqrt(waveform.var() + 1e-7)


def whisper_frames(samples: int) -> int:
    return (samples // WHISPER_HOP + 1) // 2


def thread_count() -> int:
    """A thread per core, unless a Dask worker or the user has set OMP_NUM_THREADS lower."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit) or 1, pb.cpu_count()) if limit.isdecimal() else pb.cpu_count()


class Part(NamedTuple):
    """One array for each clip: a layer's frames, or only those of speech, pooled in one way."""

    layer: int
    aggregation: str
    speech: bool = False

    def __str__(self) -> str:
        name = f"{'conv' if self.layer == CONV else self.layer}.{self.aggregation}"
        return f"{name}.speech" if self.speech else name

    @classmethod
    def parse(cls, name: str) -> Part:
        layer, aggregation, *speech = name.split(".")
        return cls(CONV if layer == "conv" else int(layer), aggregation, bool(speech))
