"""What the pretrained models behind the built-in methods have heard, as far as their makers say."""

from collections.abc import Iterable

import parabench as pb
from parabench_methods.features.smile import Compare, Egemaps
from parabench_methods.features.spectrogram import Spectrogram
from parabench_methods.features.transformer import Transformer

_XLSR_53 = ("BABEL", "Common Voice", "Multilingual LibriSpeech")
_CORPORA_OF = {
    "facebook/wav2vec2-base": ("LibriSpeech",),
    "facebook/wav2vec2-base-960h": ("LibriSpeech",),
    "facebook/wav2vec2-large-xlsr-53": _XLSR_53,
    "jonatasgrosman/wav2vec2-large-xlsr-53-english": _XLSR_53,
    "jonatasgrosman/wav2vec2-large-xlsr-53-german": _XLSR_53,
}
"""Whisper is absent: it learnt from audio on the web that its makers do not list."""


def corpora_seen_by(extractors: Iterable[pb.Extractor]) -> tuple[str, ...] | None:
    """None if that is unknown for any one of the extractors."""
    corpora: set[str] = set()
    for extractor in extractors:
        if type(extractor) is Transformer and extractor.model in _CORPORA_OF:
            corpora.update(_CORPORA_OF[extractor.model])
        elif type(extractor) not in (Compare, Egemaps, Spectrogram):
            return None
    return tuple(sorted(corpora))
