"""Whisper learnt from clips that were padded to 30 s, and much of its attention rests on that silence."""

from typing import Literal, NamedTuple

import numpy as np

from parabench_methods.encoders.layout import WHISPER_HOP, whisper_frames

type Padding = bool | Literal["sparse"]

_EDGE_FRAMES = 2
"""So many frames after a clip still hear its end."""
_FEWEST_SAMPLED = 8
_STEP_FRAMES = 8
"""Each new length costs new kernels, so more silence is sampled until the frames are a multiple of this."""


class Heard(NamedTuple):
    """What Whisper is given of one clip."""

    samples: np.ndarray
    places: np.ndarray
    """Each frame's row in the table of positions."""
    bias: np.ndarray
    """Added to the attention logits: the logarithm of how many frames each one stands for."""


def pad_for_whisper(waveform: np.ndarray, padded: Padding, positions: int) -> Heard:
    """Silent frames differ only in their position, so with `sparse` a few that are spread evenly stand for all."""
    count = whisper_frames(len(waveform))
    exact = count + _EDGE_FRAMES
    if padded:
        # The last frame is kept too, since the convolutions see the end of the window in it.
        sparse = -(-(exact + _FEWEST_SAMPLED + 1) // _STEP_FRAMES) * _STEP_FRAMES
        count = min(sparse, positions) if padded == "sparse" else positions
        waveform = np.pad(waveform, (0, 2 * WHISPER_HOP * count - len(waveform)))
    places, bias = np.arange(count), np.zeros(count, np.float32)
    if padded and count < positions:
        sampled = count - exact - 1
        stride = (positions - exact - 1) / sampled
        places[exact:] = [*(exact + stride * (np.arange(sampled) + 0.5)), positions - 1]
        bias[exact:-1] = np.log(stride)
    return Heard(waveform, places, bias)
