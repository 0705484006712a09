"""What a speech encoder's configuration says of its layers. Nothing here needs torch."""

from typing import NamedTuple

import parabench as pb

CONV = -1
"""The number of the last convolutional layer: wav2vec 2.0's `extract_features`."""
SEGMENTS = 16

_FAMILIES = {
    "wav2vec2": "wav2vec2",
    "hubert": "wav2vec2",
    "wavlm": "wav2vec2",
    "whisper": "whisper",
    "audio-spectrogram-transformer": "ast",
}


def family_of(checkpoint: pb.Checkpoint) -> str:
    kind = checkpoint.config.get("model_type")
    if kind not in _FAMILIES:
        raise pb.ParabenchError(
            f"The model {checkpoint.source} is no speech encoder that parabench can run: "
            f"its type is {kind}, not one of {', '.join(_FAMILIES)}."
        )
    return _FAMILIES[kind]


def depth_of(checkpoint: pb.Checkpoint) -> int:
    return checkpoint.config["encoder_layers" if family_of(checkpoint) == "whisper" else "num_hidden_layers"]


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
