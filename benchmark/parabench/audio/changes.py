"""Changes to a waveform that leave what was said, and how, as it was: noise, a room, a telephone and the like."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
lazy import av
lazy from scipy import signal

from parabench.audio.decoding import SAMPLE_RATE
from parabench.util.errors import ParabenchError, unknown_name

CHANGES_VERSION = 3
"""Features of changed audio are cached under it, so raise it when a change comes to sound different."""
_REVERB_SECONDS = 0.5
"""The time in which the room's echo falls by 60 dB, as in a living room."""
_PHONE_BAND = (300, 3400)
_MU = 255
_MP3_BITS_PER_SECOND = 16_000


def _noise(waveform: np.ndarray, decibels: float) -> np.ndarray:
    """White noise, `decibels` below the whole clip's power. The samples seed it."""
    random = np.random.default_rng(zlib.crc32(waveform.tobytes()))
    return waveform + _rms(waveform) * 10 ** (-decibels / 20) * random.standard_normal(len(waveform), np.float32)


def _gain(waveform: np.ndarray, decibels: float) -> np.ndarray:
    return waveform * 10 ** (decibels / 20)


def _silence(waveform: np.ndarray, seconds: float) -> np.ndarray:
    """Digital silence, as much before the clip as after it."""
    return np.pad(waveform, round(seconds * SAMPLE_RATE))


def _reverb(waveform: np.ndarray) -> np.ndarray:
    """A room whose echo is decaying noise with as much energy as the direct sound. The level stays."""
    time = np.arange(round(_REVERB_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    response = np.random.default_rng(0).standard_normal(len(time)) * 10 ** (-3 * time / _REVERB_SECONDS)
    response /= np.linalg.norm(response)
    response[0] = 1
    echoed = signal.oaconvolve(waveform, response.astype(np.float32))[: len(waveform)]
    return echoed * (_rms(waveform) / (_rms(echoed) or 1))


def _phone(waveform: np.ndarray) -> np.ndarray:
    """A landline: 300 to 3,400 Hz, at 8 kHz, in 8 bits on the mu-law scale."""
    band = signal.butter(4, _PHONE_BAND, "bandpass", fs=SAMPLE_RATE, output="sos")
    narrow = signal.resample_poly(signal.sosfilt(band, waveform), 1, 2)
    peak = np.abs(narrow).max() or 1
    steps = np.round(127 * np.log1p(_MU * np.abs(narrow) / peak) / math.log1p(_MU))
    received = np.sign(narrow) * peak * np.expm1(steps / 127 * math.log1p(_MU)) / _MU
    return signal.resample_poly(received, 2, 1)[: len(waveform)]


def _mp3(waveform: np.ndarray) -> np.ndarray:
    """Encoded at 16 kbit/s and decoded again."""
    encoder = av.AudioCodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", "fltp"
    encoder.bit_rate = _MP3_BITS_PER_SECOND
    # The encoder expects samples within full scale, which a float file may exceed.
    scale = max(1.0, float(np.abs(waveform).max()))
    frame = av.AudioFrame.from_ndarray(waveform[None] / scale, format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    decoder = cast(av.AudioCodecContext, av.CodecContext.create("mp3float", "r"))
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoded = np.concatenate([block.to_ndarray()[0] for packet in packets for block in decoder.decode(packet)])
    return scale * decoded[: len(waveform)]


def _rms(waveform: np.ndarray) -> float:
    return math.sqrt(np.square(waveform).mean(dtype=float))


_PLAIN: dict[str, Callable[[np.ndarray], np.ndarray]] = {"reverb": _reverb, "phone": _phone, "mp3": _mp3}
_WITH_AMOUNT: dict[str, tuple[Callable[[np.ndarray, float], np.ndarray], str, float, float]] = {
    "noise": (_noise, "DB", -40, 100),
    "gain": (_gain, "DB", -100, 100),
    "silence": (_silence, "SECONDS", 0, 60),
}


@dataclass(frozen=True)
class Change:
    """One of `noise:DB`, `gain:DB`, `silence:SECONDS`, `reverb`, `phone` and `mp3`."""

    kind: str
    amount: float | None = None

    @classmethod
    def parse(cls, text: str) -> Change:
        kind, colon, written = (piece.strip() for piece in text.lower().partition(":"))
        if kind in _PLAIN:
            if colon:
                raise ParabenchError(f"The change '{kind}' takes no amount, so write {kind} in place of {text}.")
            return cls(kind)
        if kind not in _WITH_AMOUNT:
            raise unknown_name("change", kind, [*_WITH_AMOUNT, *_PLAIN])
        _, unit, least, most = _WITH_AMOUNT[kind]
        try:
            amount = float(written)
        except ValueError:
            amount = math.nan
        if not least <= amount <= most:
            raise ParabenchError(f"Write the change '{text}' as {kind}:{unit}, with a number from {least} to {most}.")
        return cls(kind, amount)

    def __str__(self) -> str:
        return self.kind if self.amount is None else f"{self.kind}:{self.amount:g}"

    @property
    def added_seconds(self) -> float:
        return 2 * self.amount if self.kind == "silence" and self.amount else 0.0

    def apply(self, waveform: np.ndarray) -> np.ndarray:
        """A changed float32 copy of a mono 16 kHz waveform. Equal samples always give an equal copy."""
        waveform = np.asarray(waveform, np.float32)
        if self.amount is None:
            return _PLAIN[self.kind](waveform).astype(np.float32)
        change, *_ = _WITH_AMOUNT[self.kind]
        return change(waveform, self.amount).astype(np.float32)
