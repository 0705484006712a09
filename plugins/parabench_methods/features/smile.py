"""openSMILE's standard feature sets. Its licence is non-commercial, so it is an optional extra."""

import importlib.util
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, ClassVar

import numpy as np
lazy import opensmile

import parabench as pb
from parabench_methods.features.waveforms import peak_normalise

_FULL_SCALE = 32767 / 32768
"""opensmile multiplies by 32768 and casts to int16, which would turn a sample of 1 into -1."""
_LONG_SAMPLES = 600 * pb.SAMPLE_RATE
MOST_MINUTES = 80
"""Where ComParE nears 4 GB."""
_starting, _one_long_clip = threading.Lock(), threading.Lock()


class _Functionals(pb.Extractor):
    # Each call runs an openSMILE instance of its own, outside the GIL.
    thread_safe = True
    libraries = ("opensmile",)
    feature_set: ClassVar[str]

    def parts(self, runtime: pb.Runtime) -> Sequence[str]:
        if importlib.util.find_spec("opensmile") is None:
            raise pb.ParabenchError(
                f"The {self.name} features need openSMILE, which is free for non-commercial use only. "
                "In the checkout, run: pip install '.[opensmile]'"
            )
        return super().parts(runtime)

    def value_names(self, part: str) -> Sequence[str]:
        with _starting:
            return _smile(self.feature_set).feature_names

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        if len(waveform) > MOST_MINUTES * 60 * pb.SAMPLE_RATE:
            raise pb.ParabenchError(
                f"{self.name} takes clips of up to {MOST_MINUTES} minutes, and one has "
                f"{len(waveform) / pb.SAMPLE_RATE / 60:.0f}. Use chunks=true, or start and end columns."
            )
        with _starting:
            smile = _smile(self.feature_set)
        # Functionals need all of a clip's frames at once, so long clips take turns.
        with _one_long_clip if len(waveform) > _LONG_SAMPLES else nullcontext():
            return smile(np.minimum(peak_normalise(waveform), _FULL_SCALE), pb.SAMPLE_RATE).ravel()


class Compare(_Functionals):
    """openSMILE's 6,373 ComParE 2016 functionals. Needs the opensmile extra."""

    name = "compare"
    feature_set = "ComParE_2016"


class Egemaps(_Functionals):
    """openSMILE's 88 eGeMAPS v02 functionals. Needs the opensmile extra."""

    name = "egemaps"
    feature_set = "eGeMAPSv02"


@cache
def _smile(feature_set: str) -> Any:
    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals)
