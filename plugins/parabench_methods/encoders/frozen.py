"""A frozen encoder's pass, in the fastest form that the model and the hardware allow."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

import parabench as pb
from parabench_methods.encoders import load_encoder
from parabench_methods.encoders.compiled import can_compile, compile_encoder
from parabench_methods.encoders.layout import Part
from parabench_methods.encoders.pooling import PoolingPass
from parabench_methods.encoders.whisper_padding import Padding
lazy from parabench_methods.encoders.base import Encoder
lazy from parabench_methods.encoders.devices import TRIAL_SAMPLES, dtype_of, on_device, require_agreement
lazy from parabench_methods.encoders.kernels import freeze


def encode_frozen(
    checkpoint: pb.Checkpoint,
    runtime: pb.Runtime,
    waveforms: Iterable[np.ndarray],
    parts: Sequence[Part],
    *,
    padded: Padding,
    window_seconds: float,
) -> Iterator[dict[Part, np.ndarray]]:
    """Each waveform's parts in turn. The pass stops at the deepest layer that they need."""
    deepest = max(part.layer for part in parts)
    if can_compile(checkpoint, runtime):
        yield from PoolingPass(compile_encoder(checkpoint, runtime, deepest, padded), parts, window_seconds)(waveforms)
        return
    with on_device(runtime):
        encoder = load_encoder(checkpoint, "cpu", dtype_of(pb.Runtime()), deepest, padded)
        if runtime.on_gpu:
            waveforms, ahead = itertools.tee(waveforms)
            _move_and_check(encoder, runtime, next(ahead, np.zeros(TRIAL_SAMPLES, np.float32)), deepest)
            del ahead  # Or every waveform would be kept for it.
        freeze(encoder.in_precision(dtype_of(runtime)))
        yield from PoolingPass(encoder, parts, window_seconds)(waveforms)


def _move_and_check(encoder: Encoder, runtime: pb.Runtime, waveform: np.ndarray, layer: int) -> None:
    """Two lengths make a padded batch on the accelerator, as real work will."""
    trial = [np.resize(waveform, TRIAL_SAMPLES), np.resize(waveform, TRIAL_SAMPLES // 2)]
    part = Part(layer, "mean")

    def features() -> np.ndarray:
        return np.stack([pooled[part] for pooled in PoolingPass(encoder, [part])(trial)])

    on_cpu = features()
    encoder.to(runtime.device).in_precision(dtype_of(runtime))
    require_agreement("a clip's features", runtime, features(), on_cpu)
