"""Feature extractors."""

import parabench as pb
from parabench_methods.features.pause import Pause
from parabench_methods.features.smile import Compare, Egemaps
from parabench_methods.features.spectrogram import Spectrogram


@pb.hookimpl
def parabench_extractors() -> list[type[pb.Extractor]]:
    return [Compare, Egemaps, Pause, Spectrogram]
