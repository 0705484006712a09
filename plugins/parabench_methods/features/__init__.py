"""Feature extractors."""

import parabench as pb
from parabench_methods.features.spectrogram import Spectrogram


@pb.hookimpl
def parabench_extractors() -> list[type[pb.Extractor]]:
    return [Spectrogram]
